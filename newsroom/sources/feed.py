"""Media RSS and Atom feeds. A feed has no cursor of its own: an entry that is read again adds nothing."""

import io
import re
from calendar import timegm
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urljoin, urlsplit
from xml.etree import ElementTree

from newsroom.core import fetcher
from newsroom.sources import service
from newsroom.sources.fields import Json, objects, text
from newsroom.sources.markup import Markup
from newsroom.sources.records import ImageRecord, PostRecord
from newsroom.sources.service import Page, Query
from ranking.errors import Refusal

INTERVAL = 120
PICTURE = re.compile(r"\.(jpe?g|png|webp|gif|avif|heic|tiff?)($|\?)", re.IGNORECASE)
VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


def poll(query: Query, cursor: Json) -> Iterator[Page]:
    # With other words, the entries already seen must be read again.
    words = [list(map(str, keywords)) for keywords in (query.keywords, query.excluded)]
    reply = service.call(query.address, cursor.get("validators") if cursor.get("words") == words else None)
    if reply.status == 304:
        return
    title, records = read(reply.check().body, query.address)
    validators = {ask: reply.headers[name] for name, ask in VALIDATORS.items() if name in reply.headers}
    yield Page(records, {"title": title, "validators": validators, "words": words})


def read(body: bytes, address: str) -> tuple[str, list[PostRecord]]:
    """The feed's title, and its entries that have pictures."""
    import feedparser

    target = fetcher.parse(address)
    # Entities can make a small file expand without limit.
    if b"<!ENTITY" in body.replace(b"\0", b""):
        raise Refusal(f"The feed at {target.host} declares XML entities, which are not read.")
    parsed = feedparser.parse(io.BytesIO(body))  # bare bytes could be taken for a file name
    if not parsed.get("version"):
        raise Refusal(f"The address at {target.host} is not an RSS or Atom feed.")
    base = target._replace(auth=None, query=None).url
    lesser = _lesser_versions(body)
    records = [_from_entry(entry, base, lesser) for entry in parsed.entries]
    return Markup(text(parsed.feed, "title")).text[:100], [record for record in records if record.images]


def _lesser_versions(body: bytes) -> set[str]:
    """A media:group holds sizes of one picture, which feedparser would pass off as several pictures."""
    try:
        groups = ElementTree.fromstring(body).iterfind(".//{*}group")
    except (ElementTree.ParseError, ValueError, LookupError):
        return set()

    def size(version: dict[str, str]) -> list[int]:
        return [int(version[name]) if version.get(name, "").isdecimal() else 0 for name in ("width", "fileSize")]

    lesser = set()
    for group in groups:
        versions = [item.attrib for item in group.iterfind("{*}content") if _is_picture(item.attrib, "url")]
        if versions:
            lesser |= {version["url"] for version in versions} - {max(versions, key=size)["url"]}
    return lesser


def _is_picture(item: Json, name: str) -> bool:
    kind = text(item, "medium") or text(item, "type")
    return bool(text(item, name)) and (kind.startswith("image") if kind else bool(PICTURE.search(item[name])))


def _from_entry(entry: Any, base: str, lesser: set[str]) -> PostRecord:
    bodies = [text(content, "value") for content in objects(entry, "content")] or [text(entry, "summary")]
    content = Markup(" ".join(bodies))
    # In order of how likely each is to be the full-size picture. A media:thumbnail never is.
    addresses = (
        [item["url"] for item in objects(entry, "media_content") if _is_picture(item, "url")]
        or [item["href"] for item in objects(entry, "enclosures") if _is_picture(item, "href")]
        or [item["href"] for item in content.anchors if _is_picture(item, "href")]
        or [item["src"] for item in content.images if item.get("src") and item.get("width") not in ("0", "1")]
    )
    addresses = [joined for address in addresses if address not in lesser and (joined := _absolute(base, address))]
    link = _absolute(base, text(entry, "link"))
    credit = next((text(item, "content") for item in objects(entry, "media_credit")), "")
    when = entry.get("published_parsed") or dict.get(entry, "updated_parsed")
    identity = text(entry, "id") or link or "".join(addresses[:1])
    return PostRecord(
        network="feed",
        # Ids such as "1" are unique to one site only.
        key=f"{urlsplit(base).hostname} {identity}",
        images=tuple(map(ImageRecord, dict.fromkeys(addresses))),
        text="\n".join(dict.fromkeys(filter(None, (Markup(text(entry, "title")).text, content.text)))),
        author=credit or text(entry, "author_detail", "name") or text(entry, "author"),
        url=link,
        created_at=datetime.fromtimestamp(timegm(when), UTC) if when else None,
        sensitive=text(entry, "media_rating", "content").lower() == "adult",
        tags=tuple(text(tag, "term") for tag in objects(entry, "tags")),
    )


def _absolute(base: str, address: str) -> str:
    try:
        return urljoin(base, address) if address else ""
    except ValueError:
        return ""
