"""Hashtag timelines on any Mastodon server. A post's ref is its server and its id there, with a space between."""

import io
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlsplit

from newsroom.core.fetcher import TransientError
from newsroom.sources import service
from newsroom.sources.fields import Json, count, moment, objects, text
from newsroom.sources.markup import Markup
from newsroom.sources.records import ImageRecord, PostRecord
from newsroom.sources.service import Access, Lookup, Page, Query
from ranking.errors import Refusal

if TYPE_CHECKING:
    from mastodon import Mastodon

INTERVAL = 20
BATCH = 20
BATCH_VERSION = (4, 3)  # the first that looks several posts up at once
REACH_BACK_PAGES = 25  # for each hashtag
LINK = re.compile(r"(https?://[^/@]+)/(?:deck/)?(?:@[^/]+|(?:ap/)?users/[^/]+/statuses)/(\w+)")


class NotFound(Refusal):
    """The server's API, and not a proxy in front of it, says that there is no such thing."""


def poll(query: Query, cursor: Json) -> Iterator[Page]:
    """For each hashtag the cursor holds the `newest` id read and, while reaching back, the id to go on `before`."""
    service.need_keywords(query)
    server, client = query.address, _client(query.address, query.access)
    # A closed timeline answers like an empty one.
    if not client.timeline_is_available("hashtag", with_auth=bool(query.access.token)):
        client.clear_caches()  # so that trying again asks again
        raise Refusal(f"{urlsplit(server).hostname} does not show its hashtag timelines without an access token.")

    def timeline(tag: str, **bound: str | None) -> list[Json]:
        try:
            return _ask(client.timeline_hashtag, quote(tag), only_media=True, limit=40, **bound)
        except NotFound:  # a hashtag that nobody there has used yet
            _version(server, query.access)
            if tag in cursor:
                raise TransientError(f"{urlsplit(server).hostname} no longer finds the hashtag #{tag}.") from None
            return []

    def page(tag: str, statuses: list[Json], **place: Any) -> Page:
        nonlocal cursor
        cursor = cursor | {tag: cursor.get(tag, {}) | place}
        records = (from_status(server, status) for status in statuses if not too_old(status))
        return Page([record for record in records if record], cursor)

    def too_old(status: Json) -> bool:
        return (moment(status, "created_at") or query.since) < query.since

    def before(statuses: list[Json]) -> str | None:
        return text(statuses[-1], "id") if statuses and not all(map(too_old, statuses)) else None

    tags = list(dict.fromkeys(keyword.tag.lower() for keyword in query.keywords))
    for tag in tags:
        if tag not in cursor and (statuses := timeline(tag)):
            yield page(tag, statuses, newest=text(statuses[0], "id"), before=before(statuses), pages=1)
        # min_id gives the page next to the cursor; since_id would give the newest and skip what lies between.
        while tag in cursor and (statuses := timeline(tag, min_id=cursor[tag]["newest"])):
            if text(statuses[0], "id") == cursor[tag]["newest"]:
                break
            yield page(tag, statuses, newest=text(statuses[0], "id"))
    for tag in tags:
        while tag in cursor and cursor[tag]["before"] and cursor[tag]["pages"] < REACH_BACK_PAGES:
            statuses = timeline(tag, max_id=cursor[tag]["before"])
            yield page(tag, statuses, before=before(statuses), pages=cursor[tag]["pages"] + 1)


def from_status(server: str, status: Json) -> PostRecord | None:
    """A public post with pictures. A boost is read as the post it repeats."""
    status = status.get("reblog") or status
    images = tuple(
        ImageRecord(address, text(media, "description"))
        for media in objects(status, "media_attachments")
        if media.get("type") == "image" and (address := text(media, "url") or text(media, "remote_url"))
    )
    if not images or status.get("visibility") in ("private", "direct"):
        return None
    content = Markup(text(status, "content"))
    handle = text(status, "account", "acct")
    if "@" not in handle:
        handle += f"@{urlsplit(server).hostname}"
    tags = tuple(text(tag, "name") for tag in objects(status, "tags"))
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
    headers = {"Authorization": f"Bearer {access.token}"} if access.token else {}
    reply = service.call(f"{server}/api/v1/instance", headers)
    found = reply.status == 200 and re.match(r"(\d{1,4})\.(\d{1,4})", text(service.body_of(reply), "version"))
    if not found:
        raise TransientError(f"{reply.host} is not answering properly: it does not even describe itself.")
    return int(found[1]), int(found[2])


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
            reply = service.call(str(request.url), {"Authorization": f"Bearer {access.token}"} if access.token else {})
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
