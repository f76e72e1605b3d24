"""Post files: CSV, XLSX or JSON Lines with a row a post."""

from collections.abc import Iterator
from hashlib import blake2b
from typing import BinaryIO

from newsroom.sources.records import ImageRecord, PostRecord
from newsroom.tables import read_table
from ranking.errors import Refusal

NAMES = {
    "images": ("image", "image urls", "image url", "pictures", "picture", "photos", "photo", "media urls", "media url"),
    "id": ("post id", "tweet id", "status id"),
    "created_at": ("created", "posted at", "published at", "timestamp", "datetime", "date"),
    "author": ("username", "handle", "screen name", "user", "account"),
    "text": ("full text", "tweet text", "content", "caption", "message"),
    "reposts": ("repost count", "retweets", "retweet count", "shares", "boosts"),
    "followers": ("follower count", "followers count"),
    "url": ("post url", "link", "permalink"),
}
MAX_IMAGES = 100  # in one post


def read_posts(stream: BinaryIO, name: str) -> Iterator[PostRecord | Refusal]:
    """Each row as a post, or as a Refusal that names it. Raises Refusal if this is no post file."""
    table = read_table(stream, name, NAMES, required=["images"], strict=False)
    if not table:
        raise Refusal(f"{name} has a header but no posts.")
    rows = zip(
        table.texts("id"),
        table.dates("created_at"),
        table.texts("author"),
        table.texts("text"),
        table.texts("images"),
        table.counts("reposts"),
        table.counts("followers"),
        table.texts("url"),
        strict=True,
    )
    for index, (post_id, created_at, author, text, images, reposts, followers, url) in enumerate(rows):
        locations = list(dict.fromkeys(filter(None, map(str.strip, images.split("|")))))
        if index in table.faults:
            yield table.faults[index]
        elif not locations:
            yield table.refusal(index, "it names no image")
        elif len(locations) > MAX_IMAGES:
            yield table.refusal(index, f"it names more than {MAX_IMAGES} images")
        else:
            # Unrelated files both count 1, 2, 3, so an id alone is no identity. Counts are left out, since they grow,
            # and so is the text, which can be edited, wherever the rest is enough to tell posts apart.
            wording = "" if post_id and author and created_at else text
            identity = "\0".join([post_id, author, str(created_at and created_at.timestamp()), wording, *locations])
            digest = blake2b(identity.encode(), digest_size=12).hexdigest()
            yield PostRecord(
                network="file",
                key=f"{post_id[:64]}:{digest}" if post_id else digest,
                images=tuple(map(ImageRecord, locations)),
                text=text,
                author=author,
                author_key=author.casefold().removeprefix("@"),
                url=url,
                created_at=created_at,
                reposts=reposts,
                followers=followers,
            )
