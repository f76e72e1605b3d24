"""Hashtag timelines on any Mastodon server. A post's ref is its server and its id there, with a space between."""

import io
import json
import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from mimetypes import guess_type
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs, quote, urlsplit

from newsroom.core.fetcher import TransientError
from newsroom.sources import service, timelines
from newsroom.sources.fields import Json, count, moment, objects, text
from newsroom.sources.keywords import Keyword
from newsroom.sources.markup import Markup
from newsroom.sources.records import ImageRecord, PostRecord
from newsroom.sources.service import Access, Lookup, Page, Query
from ranking.errors import Refusal

if TYPE_CHECKING:
    from mastodon import Mastodon

INTERVAL = timelines.INTERVAL
BATCH = 20
BATCH_VERSION = (4, 3)  # the first that looks several posts up at once
# Other sites have "/@name/" too, but follow it with a word.
LINK = re.compile(
    r"(https?://[^/@]+)/(?:deck/|web/)?(?:@[^/]+/(?=\d+\b)|(?:@|(?:ap/)?users/)[^/]+/statuses/)(\w+)(?:/embed)?/?(?:[?#]|$)"
)


class NotFound(Refusal):
    """The server's API, and not a proxy in front of it, says that there is no such thing."""


def poll(query: Query, cursor: Json) -> Iterator[Page]:
    service.need_keywords(query)
    server, client = query.address, _client(query.address, query.access)
    # A closed timeline answers like an empty one.
    if not client.timeline_is_available("hashtag", with_auth=bool(query.access.token)):
        client.clear_caches()  # so that trying again asks again
        raise Refusal(f"{urlsplit(server).hostname} does not show its hashtag timelines without an access token.")

    def read(tag: str, before: str | None) -> list[timelines.Item]:
        try:
            statuses = _ask(client.timeline_hashtag, quote(tag), only_media=True, limit=40, max_id=before)
        except NotFound:  # a hashtag that nobody there has used yet
            version()
            if text(cursor, tag, "newest"):
                raise TransientError(f"{urlsplit(server).hostname} no longer finds the hashtag #{tag}.") from None
            return []
        return [timelines.Item(text(status, "id"), too_old(status), from_status(server, status)) for status in statuses]

    def too_old(status: Json) -> bool:
        return (moment(status, "created_at") or query.since) < query.since

    version = cache(lambda: _version(server, query.access))
    yield from timelines.follow(hashtags(query.keywords), cursor, read, query.pages)


def hashtags(keywords: tuple[Keyword, ...]) -> list[str]:
    return list(dict.fromkeys(keyword.tag.lower() for keyword in keywords))


def lookup_wait(server: str) -> float:
    """For how long looking posts up again would use requests that listening needs."""
    return service.wait_to_spare(server, timelines.TOP_RATE + timelines.PAGE_RATE)


def _address(media: Json) -> str:
    """Where a picture or a video is. A server that holds no copy points at its proxy, which allows 30 in 10 minutes."""
    kind, own, home = text(media, "type"), text(media, "url"), text(media, "remote_url")
    if kind == "unknown":  # not downloaded yet, so only its name can tell
        named = guess_type((home or own).partition("?")[0])[0] or "image/"
        return (home or own) if named.startswith(("image/", "video/")) else ""
    if kind not in ("image", "video", "gifv"):
        return ""
    return (home or own) if "/media_proxy/" in own else (own or home)


def from_status(server: str, status: Json) -> PostRecord | None:
    """A public post with pictures or videos. A boost is read as the post it repeats."""
    status = status.get("reblog") or status
    images = tuple(
        ImageRecord(address, text(media, "description"))
        for media in objects(status, "media_attachments")
        if (address := _address(media))
    )
    if not images or status.get("visibility") in ("private", "direct"):
        return None
    content = Markup(text(status, "content"))
    handle = text(status, "account", "acct")
    if "@" not in handle:
        handle += f"@{urlsplit(server).hostname}"
    tags = tuple(text(tag, "name") for tag in objects(status, "tags"))
    edited_at = moment(status, "edited_at")
    return PostRecord(
        network="mastodon",
        key=text(status, "uri"),
        ref=f"{server} {text(status, 'id')}",
        images=images,
        text=content.text,
        author=handle,
        author_key=text(status, "account", "uri") or text(status, "account", "url"),
        url=text(status, "url") or text(status, "uri"),
        created_at=moment(status, "created_at"),
        reposts=count(status, "reblogs_count"),
        followers=count(status, "account", "followers_count"),
        hashtags=len(tags),
        mentions=len(objects(status, "mentions")),
        links=sum(not re.search("mention|hashtag", anchor.get("class", "")) for anchor in content.anchors),
        sensitive=bool(status.get("sensitive") or status.get("spoiler_text")),
        warning=text(status, "spoiler_text"),
        tags=tags,
        version=int(edited_at.timestamp()) if edited_at else 0,
    )


def look_up(refs: list[str], access: Access) -> Lookup:
    """The refs are all on one server."""
    server, ids = refs[0].split()[0], [ref.split()[1] for ref in refs]
    client = _client(server, access)
    try:
        statuses = _ask(client.statuses, ids)
    except TransientError:
        raise
    except Refusal:  # a server before 4.3, which is asked for one post at a time
        if _version(server, access) >= BATCH_VERSION:
            raise TransientError(f"{urlsplit(server).hostname} is not answering lookups properly.") from None
        statuses = []
        for one in ids:
            try:
                statuses += _ask(client.status, one)
            except NotFound:
                continue
    records = [record for status in statuses if (record := from_status(server, status))]
    return Lookup(records, sorted(set(refs) - {record.ref for record in records}))


def _version(server: str, access: Access) -> tuple[int, ...]:
    """Asked afresh after a "not found", which counts only from a server that is otherwise answering properly."""
    reply = service.call(f"{server}/api/v1/instance", _headers(access))
    found = reply.status == 200 and re.match(r"(\d{1,4})\.(\d{1,4})", text(service.body_of(reply), "version"))
    if not found:
        raise TransientError(f"{reply.host} is not answering properly: it does not even describe itself.")
    return int(found[1]), int(found[2])


def is_server(server: str) -> bool:
    """Whether a site describes itself as Mastodon does, or asks for a token in Mastodon's words."""
    reply = service.call(f"{server}/api/v1/instance")
    try:
        document = json.loads(reply.body)
    except (ValueError, RecursionError):
        return False
    if reply.status == 200:
        return bool(re.match(r"\d+\.\d", text(document, "version")))
    return reply.status == 401 and "authenticated user" in text(document, "error")


def _headers(access: Access) -> dict[str, str]:
    return {"Authorization": f"Bearer {access.token}"} if access.token else {}


def ref_from_link(link: str) -> str | None:
    match = LINK.match(link)
    return f"{match[1].lower()} {match[2]}" if match else None


def _ask(method: Callable[..., Any], *args: Any, **kwargs: Any) -> list[Json]:
    from mastodon import MastodonError

    try:
        found = method(*args, **kwargs)
    except MastodonError as error:
        # The client wraps whatever its session raises.
        if isinstance(error.__context__, Refusal):
            raise error.__context__ from None
        found = {}
    statuses = found if isinstance(found, list) else [found]
    if not all(text(status, "id") for status in statuses):
        raise TransientError("The server's reply was not that of a Mastodon server.")
    return statuses


@lru_cache(maxsize=64)
def _client(server: str, access: Access) -> "Mastodon":
    import requests
    from mastodon import Mastodon

    class Guarded(requests.adapters.HTTPAdapter):
        def send(self, request: requests.PreparedRequest, *args: Any, **kwargs: Any) -> requests.Response:
            paged = "max_id" in parse_qs(urlsplit(str(request.url)).query)
            reply = service.call(str(request.url), _headers(access), bucket="/pages" if paged else "")
            if reply.status in (401, 422):
                problem = "did not accept the access token" if access.token else "needs an access token"
                raise Refusal(f"{reply.host} {problem}.")
            if reply.status in (404, 410) and reply.body.lstrip().startswith(b"{"):
                raise NotFound(f"{reply.host} has no such post.")
            response = requests.Response()
            response.status_code, response.raw = reply.status, io.BytesIO(reply.check().body)
            return response

    session = requests.Session()
    session.trust_env = False
    session.adapters.clear()
    session.mount("", Guarded())
    # The token is kept from the client, which would open it as a file if one had that name.
    return Mastodon(api_base_url=server, session=session, version_check_mode="none", ratelimit_method="throw")
