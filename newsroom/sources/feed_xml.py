"""RSS and Atom, read by feedparser with other handlers for Media RSS.

Its own pass a group's sizes off as several pictures, pool their credits, and put a caption in place of the text.
"""

import io
from calendar import timegm
from contextlib import suppress
from datetime import UTC, datetime
from functools import partialmethod
from typing import Any
from xml import sax

from feedparser.api import LooseFeedParser, StrictFeedParser
from feedparser.encodings import convert_to_utf8
from feedparser.sanitizer import replace_doctype

from newsroom.sources.feed_entry import Entry, Media
from newsroom.sources.fields import objects, text
from newsroom.sources.markup import Markup, absolute, pixels
from ranking.errors import Refusal

MAX_DEPTH = 4  # a thumbnail, in a file, in a group


class MediaHandlers:
    """feedparser calls `_start_NAME` and `_end_NAME` for each element."""

    # The HTML is never shown, and cleaning it would drop the addresses of lazy images.
    sanitize_html = resolve_relative_uris = False

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.channel = Media("channel")
        self.role = ""

    def scopes(self: Any) -> list[Media]:
        """The open elements, from the entry inwards."""
        if not self.inentry:
            return [self.channel]
        return self.entries[-1].setdefault("scopes", [Media("entry", self.channel)])

    def open(self: Any, kind: str, attributes: dict[str, str]) -> None:
        scopes = self.scopes()
        width, height, size, rate = (pixels(attributes.get(n, "")) for n in ("width", "height", "filesize", "bitrate"))
        address = absolute(self.baseuri, attributes.get("url", ""))
        media_type = attributes.get("type", "").removeprefix("application/octet-stream") or attributes.get("medium", "")
        scopes.append(Media(kind, scopes[:MAX_DEPTH][-1], address, media_type, width, height, size or rate))
        if self.inentry and address:
            self.entries[-1].setdefault("files", []).append(scopes[-1])

    def shut(self) -> None:
        if len(scopes := self.scopes()) > 1:
            scopes.pop()

    def begin_note(self: Any, attributes: dict[str, str]) -> None:
        self.role = attributes.get("role", "").strip().lower()
        self.push("media_note", 1)

    def end_note(self: Any, element: str) -> None:
        if words := Markup(text(self.pop("media_note"))).text:
            self.scopes()[-1].notes.setdefault(element, []).append((self.role, words))

    def handle_charref(self, reference: str) -> None:
        with suppress(ValueError, OverflowError):  # such as half of an emoji
            super().handle_charref(reference)  # type: ignore[misc]

    _start_media_group = partialmethod(open, "group")
    _start_media_content = partialmethod(open, "content")
    _start_media_thumbnail = partialmethod(open, "thumbnail")
    _end_media_group = _end_media_content = _end_media_thumbnail = shut
    _start_media_title = _start_media_description = _start_media_credit = begin_note
    _start_media_rating = _start_media_adult = begin_note
    _end_media_title = partialmethod(end_note, "title")
    _end_media_description = partialmethod(end_note, "description")
    _end_media_credit = partialmethod(end_note, "credit")
    _end_media_rating = partialmethod(end_note, "rating")
    _end_media_adult = partialmethod(end_note, "adult")


class StrictParser(MediaHandlers, StrictFeedParser):
    pass


class LooseParser(MediaHandlers, LooseFeedParser):
    pass


def read(body: bytes, content_type: str, host: str) -> tuple[str, list[Entry]] | None:
    """The feed's title and entries, or None if this is no feed."""
    data = convert_to_utf8({"content-type": content_type}, body, {})
    # Entities can make a small file expand without limit.
    if b"<!ENTITY" in data.replace(b"\0", b""):
        raise Refusal(f"The feed at {host} declares XML entities, which are not read.")
    parser = _parse(replace_doctype(data)[1])
    if not parser.version:
        return None
    return Markup(text(parser.feeddata, "title")).text, [_entry(entry, parser.channel) for entry in parser.entries]


def _parse(data: bytes) -> Any:
    strict, reader = StrictParser("", None, "utf-8"), sax.make_parser()
    reader.setFeature(sax.handler.feature_namespaces, True)
    reader.setContentHandler(strict)
    with suppress(sax.SAXException):
        reader.parse(io.BytesIO(data))
        return strict
    loose = LooseParser("", None, "utf-8", {})
    loose.feed(data.decode(errors="replace"))
    return loose


def _entry(entry: Any, channel: Media) -> Entry:
    scope = entry.get("scopes", [Media("entry", channel)])[0]
    contents = [content for content in objects(entry, "content") if text(content, "value")]
    summaries = objects(entry, "summary_detail")
    bodies = [(Markup(text(body, "value")), text(body, "base")) for body in contents + summaries]
    enclosures = [
        Media("enclosure", scope, text(item, "href"), text(item, "type").removeprefix("application/octet-stream"))
        for item in objects(entry, "enclosures")
    ]
    return Entry(
        id=text(entry, "id"),
        link=text(entry, "link"),
        words=[Markup(text(entry, "title")).text, *(body.text for body, _ in bodies[: len(contents) or 1])],
        bodies=bodies,
        author=text(entry, "author_detail", "name") or text(entry, "author"),
        created_at=_moment(entry.get("published_parsed")) or _moment(dict.get(entry, "updated_parsed")),
        tags=tuple(text(tag, "term") for tag in objects(entry, "tags")),
        scope=scope,
        files=[*entry.get("files", []), *enclosures],
    )


def _moment(parsed: Any) -> datetime | None:
    with suppress(TypeError, ValueError, OverflowError, OSError):
        # Publishing systems write the year 1 or 1970 for a date that they lack.
        return datetime.fromtimestamp(timegm(parsed), UTC) if parsed[0] > 1970 else None
    return None
