"""Post files: CSV, XLSX or JSON Lines with a row a post, as typed or as 4CAT and twarc export them."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from hashlib import blake2b
from html import unescape
from typing import Any, BinaryIO

from newsroom.sources import tweets
from newsroom.sources.fields import text as text_of
from newsroom.sources.markup import is_picture, is_video
from newsroom.sources.records import ImageRecord, PostRecord
from newsroom.tables import read_table
from newsroom.tables.header import fold
from ranking.errors import Refusal

VIDEOS = ("video", "video urls", "video url")
NAMES = {
    "images": (
        *("image", "image urls", "image url", "pictures", "picture", "photos", "photo", "media urls", "media url"),
        *("attachments.media", "media", "videos", *VIDEOS),
    ),
    "videos": VIDEOS,
    "id": ("post id", "tweet id", "status id"),
    "created_at": ("created", "posted at", "published at", "unix timestamp", "timestamp", "datetime", "date"),
    "author": ("username", "handle", "screen name", "user", "account", "author.username", "user screen name"),
    "text": ("full text", "tweet text", "content", "caption", "message", "body"),
    "reposts": ("repost count", "retweets", "retweet count", "shares", "boosts", "public_metrics.retweet_count"),
    "followers": (
        *("follower count", "followers count", "author followers", "user followers count"),
        "author.public_metrics.followers_count",
    ),
    "url": ("post url", "link", "permalink", "tweet url"),
    "sensitive": ("possibly sensitive", "is sensitive", "nsfw"),
    "is_repost": ("is retweet", "referenced_tweets.retweeted.id", "retweet id"),
}
# Headings that only a collecting tool writes. Its files also hold every post that has no picture.
COLLECTED = {fold(name) for name in ("thread_id", "conversation_id", "attachments.media", "parsed_created_at")}
SEPARATOR = re.compile(r"[|,;\s]")
BEFORE_ADDRESS = re.compile(r"[|\n]|[,;\s](?=https?://)", re.IGNORECASE)
MAX_IMAGES = 100  # in one post


def read_posts(
    stream: BinaryIO, name: str, on_note: Callable[[str], object] = lambda note: None
) -> Iterator[PostRecord | Refusal]:
    """Each row as a post, or as a Refusal that names it. Raises Refusal if this is no post file."""
    table = read_table(stream, name, NAMES, required=["images"], strict=False)
    if not table:
        raise Refusal(f"{name} has a header but no posts.")
    headings = set(map(fold, table.header))
    collected, from_twarc = bool(COLLECTED & headings), fold("attachments.media") in headings
    rows = zip(
        table.texts("id"),
        table.dates("created_at"),
        table.texts("author"),
        table.texts("text"),
        zip(table.texts("images"), table.texts("videos"), strict=True),
        table.counts("reposts"),
        table.counts("followers"),
        table.texts("url"),
        table.flags("sensitive"),
        table.flags("is_repost"),
        strict=True,
    )
    bare = 0
    for index, (post_id, created_at, author, text, cells, reposts, followers, url, sensitive, repost) in enumerate(
        rows
    ):
        images = {image.location: image for image in _images(cells[0], collected)}
        # A column of that name may as well hold a count, a yes, or a link to a player.
        if cells[1]:
            images |= {clip.location: clip for clip in _images(cells[1], collected) if is_video(clip.location)}
        locations = list(images)
        if collected and not locations and table.rows[index]:
            bare += 1
        elif index in table.faults:
            yield table.faults[index]
        elif not locations:
            yield table.refusal(index, "it names no image")
        elif len(locations) > MAX_IMAGES:
            yield table.refusal(index, f"it names more than {MAX_IMAGES} images")
        else:
            if from_twarc and post_id.isdecimal():
                text, url = unescape(text), url or f"https://x.com/{author or 'i'}/status/{post_id}"
            # Unrelated files both count 1, 2, 3, so an id alone is no identity. Counts are left out, since they grow,
            # and so is the text, which can be edited, wherever the rest is enough to tell posts apart.
            wording = "" if post_id and author and created_at else text
            identity = "\0".join([post_id, author, str(created_at and created_at.timestamp()), wording, *locations])
            digest = blake2b(identity.encode(), digest_size=12).hexdigest()
            yield PostRecord(
                network="file",
                key=f"{post_id[:64]}:{digest}" if post_id else digest,
                images=tuple(images.values()),
                text=text,
                author=author,
                author_key=author.casefold().removeprefix("@"),
                url=url,
                created_at=created_at,
                reposts=reposts,
                followers=followers,
                sensitive=sensitive,
                is_repost=repost,
            )
    if bare == len(table):
        raise Refusal(f"{name} holds no post with the address of a picture.")
    on_note(f"{table.summary} Posts with no picture: {bare:,}." if bare else table.summary)


def _images(cell: str, collected: bool) -> list[ImageRecord]:
    items = _items(cell) if cell else []
    if collected:
        items = [{"type": "photo", "url": item} if isinstance(item, str) else item for item in items]
    images: list[ImageRecord] = []
    for item in items:
        if isinstance(item, dict) and (collected or "media_key" in item):
            # X's own description of a file, from which its reader knows the way to the full size.
            images += next(tweets.records({"id": "0", "attachments": {"media": [item]}})).images
        elif location := text_of(item) or text_of(item, "url"):
            images.append(ImageRecord(location))
    return images


def _items(cell: str) -> list[Any]:
    """A JSON list, or addresses and paths with marks between them. Either may itself hold commas and spaces."""
    if cell.startswith("[") and cell.endswith("]"):
        for spelling in (cell, cell.replace("'", '"')):  # a data frame writes lists as Python does
            with suppress(ValueError, RecursionError):
                return list(json.loads(spelling))
    if not SEPARATOR.search(cell):
        return [cell]
    items = []
    for part in BEFORE_ADDRESS.split(cell):
        paths = [path.strip() for path in re.split("[,;]", part)]
        several = len(paths) > 1 and "://" not in part and all(is_picture(path) or is_video(path) for path in paths)
        items += paths if several else [part.strip().rstrip(",; ")]
    return list(filter(None, items))
