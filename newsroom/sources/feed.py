"""Media RSS and Atom feeds. A feed has no cursor of its own: an entry that is read again adds nothing.

Each picture of an entry is a post of its own, so that no credit or caption can reach another picture.
"""

import io
import re
from calendar import timegm
from collections.abc import Iterator
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any, NamedTuple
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
# The grown-up values of the simple, MPAA and V-chip schemes.
ADULT = {"adult", "r", "nc-17", "x", "tv-ma"}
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
    """The feed's title, and a post for each picture of its entries."""
    import feedparser

    target = fetcher.parse(address)
    # Entities can make a small file expand without limit.
    if b"<!ENTITY" in body.replace(b"\0", b""):
        raise Refusal(f"The feed at {target.host} declares XML entities, which are not read.")
    parsed = feedparser.parse(io.BytesIO(body))  # bare bytes could be taken for a file name
    if not parsed.get("version"):
        raise Refusal(f"The address at {target.host} is not an RSS or Atom feed.")
    base = target._replace(auth=None, query=None).url
    media, rating = _media(body), text(parsed.feed, "media_rating", "content")
    records = [record for entry in parsed.entries for record in _from_entry(entry, base, media, rating)]
    return Markup(text(parsed.feed, "title")).text[:100], records


class Media(NamedTuple):
    """What Media RSS says of one picture, on its own element or else on the nearest around it."""

    credit: str
    captions: list[str]  # its description, and then its title
    lesser: bool  # a smaller size of another


def _media(body: bytes) -> dict[str, Media]:
    """By address. feedparser passes a group's sizes off as several pictures, and pools all their credits."""
    try:
        root = ElementTree.fromstring(body)
    except (ElementTree.ParseError, ValueError, LookupError):
        return {}
    parents = {child: parent for parent in root.iter() for child in parent}

    def size(version: ElementTree.Element) -> list[int]:
        return [int(value) if (value := version.get(name, "")).isdecimal() else 0 for name in ("width", "fileSize")]

    def texts(elements: list[ElementTree.Element], *names: str) -> list[str]:
        found = (element.findtext(f"{{*}}{name}", "") for element in elements for name in names)
        return [plain for markup in found if (plain := Markup(markup).text)]

    found = {}
    for parent in {parents[item] for item in root.iterfind(".//{*}content")}:
        versions = [item for item in parent.iterfind("{*}content") if _is_picture(item.attrib, "url")]
        group = [parent] if parent.tag.endswith("}group") else []
        entry = parents.get(parent, parent) if group else parent
        largest = max(versions, key=size).get("url") if group and versions else None
        for item in versions:
            credit = next(iter(texts([item, *group, entry], "credit")), "")
            captions = texts([item, *group], "description", "title")
            found[item.attrib["url"]] = Media(credit, captions, largest not in (None, item.attrib["url"]))
    return found


def _is_picture(item: Json, name: str) -> bool:
    kind = text(item, "medium") or text(item, "type")
    return bool(text(item, name)) and (kind.startswith("image") if kind else bool(PICTURE.search(item[name])))


def _from_entry(entry: Any, base: str, media: dict[str, Media], rating: str) -> Iterator[PostRecord]:
    """`rating` is the channel's, which holds for an entry that has none."""
    bodies = [text(content, "value") for content in objects(entry, "content")] or [text(entry, "summary")]
    content = Markup(" ".join(bodies))
    # In order of how likely each is to be the full-size picture. A media:thumbnail never is.
    addresses = (
        [item["url"] for item in objects(entry, "media_content") if _is_picture(item, "url")]
        or [item["href"] for item in objects(entry, "enclosures") if _is_picture(item, "href")]
        or [item["href"] for item in content.anchors if _is_picture(item, "href")]
        or [item["src"] for item in content.images if item.get("src") and item.get("width") not in ("0", "1")]
    )
    addresses = [address for address in dict.fromkeys(addresses) if not (address in media and media[address].lesser)]
    link = _absolute(base, text(entry, "link"))
    credits = [text(item, "content") for item in objects(entry, "media_credit")]
    poster = text(entry, "author_detail", "name") or text(entry, "author")
    when = entry.get("published_parsed") or dict.get(entry, "updated_parsed")
    # feedparser takes the pictures' own captions for the entry's words.
    captions = {caption for address in addresses if address in media for caption in media[address].captions}
    parts = [Markup(part).text for part in (text(entry, "title"), *bodies)]
    if len(addresses) > 1:
        parts = [part for part in parts if part not in captions]
    rating = text(entry, "media_rating", "content") or rating
    for address in addresses:
        if not (location := _absolute(base, address)):
            continue
        # Where the markup cannot say whose a credit is, it is used only if there is no doubt.
        own = media.get(address) or Media(credits[0] if len(addresses) == 1 and credits else "", [], False)
        yield PostRecord(
            network="feed",
            # Ids such as "1" are unique to one feed at best.
            key=f"{urlsplit(base).hostname} {text(entry, 'id') or link or location} {_digest(location)}",
            images=(ImageRecord(location, next(iter(own.captions), "")),),
            text="\n".join(dict.fromkeys(filter(None, parts))),
            author=own.credit if credits else poster,
            url=link,
            created_at=datetime.fromtimestamp(timegm(when), UTC) if when else None,
            sensitive=rating.lower() in ADULT or text(entry, "media_adult").lower() == "true",
            tags=tuple(text(tag, "term") for tag in objects(entry, "tags")),
        )


def _digest(location: str) -> str:
    return sha256(location.encode(errors="surrogatepass")).hexdigest()[:16]


def _absolute(base: str, address: str) -> str:
    try:
        return urljoin(base, address) if address else ""
    except ValueError:
        return ""
