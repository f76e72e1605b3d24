"""RSS, Atom and JSON feeds. A feed has no cursor of its own: an entry that is read again adds nothing.

Each picture of an entry is a post of its own, so that no credit or caption can reach another picture.
"""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from hashlib import sha256
from urllib.parse import urlsplit

from newsroom.core import fetcher
from newsroom.core.fetcher import TransientError
from newsroom.sources import feed_json, service
from newsroom.sources.feed_entry import Entry, Media
from newsroom.sources.fields import Json
from newsroom.sources.markup import absolute, is_decoration, is_picture, is_video
from newsroom.sources.records import ImageRecord, PostRecord
from newsroom.sources.service import Page, Query

INTERVAL = 120
MAX_FILES = 100  # of one entry
VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


def poll(query: Query, cursor: Json) -> Iterator[Page]:
    # With other words, the entries already seen must be read again.
    words = [list(map(str, keywords)) for keywords in (query.keywords, query.excluded)]
    reply = service.call(query.address, cursor.get("validators") if cursor.get("words") == words else None)
    if reply.status == 304:
        return
    content_type = reply.headers.get("Content-Type", "")
    if cursor and reply.status == 403 and "html" in content_type:
        raise TransientError(f"{reply.host} answered 403 (Forbidden) with a web page, as a check for robots does.")
    title, records = read(reply.check().body, query.address, content_type)
    validators = {ask: reply.headers[name] for name, ask in VALIDATORS.items() if name in reply.headers}
    yield Page(records, {"title": title, "validators": validators, "words": words})


def read(body: bytes, address: str, content_type: str = "") -> tuple[str, list[PostRecord]]:
    """The feed's title, and a post for each picture or video of its entries."""
    from newsroom.sources import feed_xml

    target = fetcher.parse(address)
    feed = feed_json.read(body) or feed_xml.read(body, content_type, str(target.host))
    if feed is None:
        # A site that is down for a moment answers with a page that says so.
        raise TransientError(f"The reply from {target.host} is not an RSS, Atom or JSON feed.")
    title, entries = feed
    base = target._replace(auth=None, query=None).url
    return title[:100], [record for entry in entries for record in _posts(entry, base)]


def _posts(entry: Entry, base: str) -> Iterator[PostRecord]:
    link = absolute(base, entry.link)
    files = _files(entry, base, link if link.startswith(("http://", "https://")) else base)
    about = entry.scope.texts("description", "title")
    words = "\n".join(dict.fromkeys(filter(None, [*entry.words, *about])))
    # Where some pictures are credited, the entry's author is a reporter who took none of them.
    credited = any(file.credit for file in files)
    for file in files:
        caption = file.caption or (next(iter(entry.scope.texts("description")), "") if len(files) == 1 else "")
        digest = sha256(file.address.encode(errors="surrogatepass")).hexdigest()[:16]
        yield PostRecord(
            network="feed",
            # Ids such as "1" are unique to one feed at best.
            key=f"{urlsplit(base).hostname} {entry.id or link or file.address} {digest}",
            images=(ImageRecord(file.address, caption),),
            text=words or caption,
            author=file.credit if credited else entry.author,
            # An address that is relative to the feed's path would repeat any secret in that.
            url=link if "//" in entry.link or entry.link.startswith("/") else "",
            created_at=entry.created_at,
            sensitive=file.adult,
            tags=entry.tags,
        )


def _files(entry: Entry, base: str, page: str) -> list[Media]:
    """The entry's pictures and videos, each from the first place that has any, or else its thumbnails."""
    listed = [replace(file, address=found) for file in entry.files if (found := absolute(base, file.address))]
    contents, enclosures, thumbnails = (
        [file for file in listed if file.kind == kind] for kind in ("content", "enclosure", "thumbnail")
    )
    shown, larger = _in_text(entry, base, page, {thumbnail.address for thumbnail in thumbnails})

    def first(wanted: Callable[[Media], bool]) -> list[Media]:
        return next(filter(None, (_largest(filter(wanted, place)) for place in (contents, enclosures, shown))), [])

    pictures = first(lambda f: is_picture(f.address, f.type) and not is_decoration(f.address, f.width, f.height))
    files = [replace(file, address=larger.get(file.address, file.address)) for file in pictures]
    files += first(lambda file: is_video(file.address, file.type))
    files = files or _largest(thumbnail for thumbnail in thumbnails if not is_decoration(thumbnail.address))
    unique: dict[str, Media] = {}
    for file in files:
        unique.setdefault(file.address, file)
    return list(unique.values())[:MAX_FILES]


def _largest(files: Iterable[Media]) -> list[Media]:
    """One of each set of sizes: a group, the thumbnails of one thing, or one path asked for at several widths."""
    sizes: dict[object, list[Media]] = {}
    for file in files:
        grouped = file.kind == "thumbnail" or (file.parent and file.parent.kind == "group")
        path = file.address.partition("?")[0]
        key = file.parent if grouped else path if file.width and is_picture(path) else file.address
        sizes.setdefault(key, []).append(file)
    return [max(versions, key=lambda file: (file.width, file.height, file.size)) for versions in sizes.values()]


def _in_text(entry: Entry, base: str, page: str, thumbnails: set[str]) -> tuple[list[Media], dict[str, str]]:
    """What the entry's text shows or links to, and for each size of a picture there the address of its largest."""
    for body, declared in entry.bodies:
        root = absolute(base, declared) or page
        pictures = body.pictures(root)
        larger = {version: shown.address for shown in pictures for version in shown.versions}
        links = [absolute(root, anchor.get("href", "")) for anchor in body.anchors]
        linked = [link for link in links if link not in larger and (is_picture(link) or is_video(link))]
        # Reddit shows a thumbnail, and links to the picture beside it.
        previews = {_file_name(address) for address in (*linked, *thumbnails)} if linked else set()
        files = [
            Media("content", entry.scope, shown.address, "image", notes={"description": [("", shown.alt)]})
            for shown in pictures
            if _file_name(shown.address) not in previews
        ]
        files += [Media("content", entry.scope, link) for link in linked]
        files += [Media("content", entry.scope, address, "video/mp4") for address in body.videos(root)]
        if files:
            return files, larger
    return [], {}


def _file_name(address: str) -> str:
    return posixpath.basename(address.partition("?")[0])
