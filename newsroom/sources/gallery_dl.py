"""The .json that `gallery-dl --write-metadata` puts beside each file. Its fields are each site's own."""

from collections.abc import Iterator
from typing import Any

from newsroom.sources.fields import Json, count, moment, text
from newsroom.sources.markup import Markup, is_picture, is_video
from newsroom.sources.records import ImageRecord, PostRecord

# Where the sites keep each thing, the likeliest first.
IDS = ("retweet_id", "tweet_id", "post_shortcode", "post_id", "id")
AUTHORS = (
    "author.handle",
    "author.name",
    "account.acct",
    "owner.username",
    "username",
    "author",
    "blog_name",
    "user.username",
    "user.name",
    "user",
    "uploader",
)
TEXTS = ("content", "text", "caption", "title", "description")
REPOSTS = ("retweet_count", "repostCount", "reblogs_count")
FOLLOWERS = ("author.followers_count", "account.followers_count")
WARNINGS = ("sensitive", "sensitive_flags", "possibly_sensitive", "over_18", "is_mature")


def is_sidecar(document: Any) -> bool:
    named = text(document, "category") and text(document, "extension") and "filename" in document
    return bool(named) and "images" not in document


def records(document: Json, name: str) -> Iterator[PostRecord]:
    """`name` is the sidecar's own: the file's with ".json" after it, or in place of its extension."""
    file, extension = name.rpartition(".")[0], f".{text(document, 'extension')}"
    if not (is_picture(file) or is_video(file) or file.endswith(extension)):
        file += extension
    site, key = text(document, "category"), _first(document, IDS)
    author, words = _first(document, AUTHORS), _first(document, TEXTS)
    from_x = site == "twitter" and bool(key)
    alt = text(document, "description") if site in ("twitter", "bluesky") else text(document, "media", "description")
    links = {
        "twitter": f"https://x.com/{author or 'i'}/status/{key}",
        "bluesky": f"https://bsky.app/profile/{author}/post/{key}",
        "reddit": f"https://www.reddit.com/comments/{key}",
    }
    yield PostRecord(
        network="x" if from_x else "file",
        key=key if from_x else f"{site}:{author}:{key or file}",
        # A name with a colon would pass for an address.
        images=(ImageRecord(f"./{file}", alt),),
        text=Markup(words).text if words.startswith("<p>") else words,
        author=author,
        author_key=text(document, "author", "id") if from_x else author.casefold(),
        url=text(document, "post_url") or (links.get(site, text(document, "uri")) if key else ""),
        created_at=moment(document, "date"),
        reposts=count(_first(document, REPOSTS, zero=True)),
        followers=count(_first(document, FOLLOWERS, zero=True)),
        sensitive=any(document.get(warning) for warning in WARNINGS),
    )


def _first(document: Json, paths: tuple[str, ...], zero: bool = False) -> str:
    """gallery-dl writes 0 for an id that a post lacks, so that counts only if `zero`."""
    found = (text(document, *path.split(".")) for path in paths)
    return next((value for value in found if value and (zero or value != "0")), "")
