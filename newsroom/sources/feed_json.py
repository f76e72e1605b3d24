"""JSON Feed, versions 1 and 1.1."""

import json
from typing import Any

from newsroom.sources.feed_entry import Entry, Media
from newsroom.sources.fields import Json, moment, objects, strings, text
from newsroom.sources.markup import Markup


def read(body: bytes) -> tuple[str, list[Entry]] | None:
    """The feed's title and entries, or None if this is no JSON Feed."""
    try:
        feed = json.loads(body)
    except (ValueError, RecursionError):
        return None
    if "jsonfeed.org" not in text(feed, "version"):
        return None
    return text(feed, "title"), [_entry(item, _authors(feed)) for item in objects(feed, "items")]


def _authors(owner: Any) -> str:
    authors = objects(owner, "authors") or objects(owner, "author")
    return ", ".join(filter(None, (text(author, "name") for author in authors)))


def _entry(item: Json, feed_authors: str) -> Entry:
    scope, body = Media("entry"), Markup(text(item, "content_html"))
    files = [
        Media("content", scope, text(item, "image"), "image"),
        Media("thumbnail", scope, text(item, "banner_image")),
    ]
    for attachment in objects(item, "attachments"):
        notes = {"title": [("", text(attachment, "title"))]}
        files.append(Media("content", scope, text(attachment, "url"), text(attachment, "mime_type"), notes=notes))
    dates = (moment(item, name) for name in ("date_published", "date_modified"))
    return Entry(
        id=text(item, "id"),
        link=text(item, "url"),
        words=[text(item, "title"), text(item, "content_text") or body.text or text(item, "summary")],
        bodies=[(body, "")],
        author=_authors(item) or feed_authors,
        created_at=next((date for date in dates if date and date.year > 1970), None),
        tags=strings(item, "tags"),
        scope=scope,
        files=[file for file in files if file.address],
    )
