"""X's recent search, on API v2. Every post read is billed, so no request asks for more than the allowance left."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import urlencode

from django.conf import settings

from newsroom.sources import service, tweets
from newsroom.sources.fields import Json, moment, objects, text
from newsroom.sources.keywords import Keyword
from newsroom.sources.service import Access, Lookup, Page, Query
from ranking.errors import Refusal

INTERVAL = 30
BATCH = 100
SMALLEST_PAGE = 10
MAX_QUERY_LENGTH = 512
WINDOW = timedelta(days=7, minutes=-10)
INDEX_LAG = timedelta(minutes=1)  # X's search runs some seconds behind, and rejects a more recent start
LINK = re.compile(r"https?://(?:\w+\.)?(?:x|twitter)\.com/(?:\w+|i/web)/status(?:es)?/(\d+)")
FIELDS = "created_at,entities,public_metrics,possibly_sensitive,withheld"
EXPANSIONS = {
    "expansions": "author_id,attachments.media_keys",
    "media.fields": "url,alt_text,variants",
    "user.fields": "public_metrics",
}


def poll(query: Query, cursor: Json) -> Iterator[Page]:
    """Results come newest first, so `since_id` moves up to `newest` only when the last page has been read."""
    service.need_keywords(query)
    words, allowance, now = search_words(query), query.allowance, datetime.now(UTC)
    if cursor.get("words") != words:
        cursor = cursor | {"words": words, "next": None, "newest": None}
    while True:
        if allowance < SMALLEST_PAGE:
            raise Refusal(
                "The cap on posts read from X allows no more searches, since what is left of it is kept for "
                "following deletions. Raise it to go on."
            )
        read_until = moment(cursor, "read_until")
        start = min(max(read_until or query.since, now - WINDOW), now - INDEX_LAG)
        bound = {"start_time": start.strftime("%Y-%m-%dT%H:%M:%SZ")}
        # X rejects an id from before its window.
        if cursor.get("since_id") and (moment(cursor, "since_at") or now) > now - WINDOW:
            bound = {"since_id": cursor["since_id"]}
        if cursor["next"]:
            bound["next_token"] = cursor["next"]
        reply = _get("/2/tweets/search/recent", query.access, query=words, max_results=min(allowance, 100), **bound)
        posts = objects(reply, "data")
        # The first search reads one page only, or the past would use up the cap before the story has begun.
        cursor = cursor | {"next": text(reply, "meta", "next_token") if read_until else None}
        if posts and not cursor["newest"]:
            cursor["newest"] = {"since_id": text(reply, "meta", "newest_id"), "since_at": text(posts[0], "created_at")}
        if not cursor["next"]:
            cursor |= (cursor["newest"] or {}) | {
                "newest": None,
                "read_until": (now - INDEX_LAG).isoformat(),
            }
        allowance -= len(posts)
        yield Page(list(tweets.records(reply)), cursor, billed=len(posts))
        if not cursor["next"]:
            return


def search_words(query: Query) -> str:
    def term(keyword: Keyword) -> str:
        # Quoted, an editor's word cannot be read as an operator.
        words = [word if re.fullmatch(r"#\w+", word) else '"' + word.replace("\\", "") + '"' for word in keyword.words]
        return words[0] if len(words) == 1 else f"({' '.join(words)})"

    words = f"({' OR '.join(map(term, query.keywords))}) has:media -is:retweet"
    if len(words) > MAX_QUERY_LENGTH:
        raise Refusal(f"The keywords are too long for X, whose searches hold {MAX_QUERY_LENGTH} characters.")
    # Excluded words are applied here too, but those that fit in the search are not paid for.
    for keyword in query.excluded:
        if len(keyword.words) == 1 and len(longer := f"{words} -{term(keyword)}") <= MAX_QUERY_LENGTH:
            words = longer
    return words


def look_up(refs: list[str], access: Access, most_edits: int = BATCH) -> Lookup:
    """An edited post's old id gives its old text, so its newest is read as well, and billed."""
    reply = _get("/2/tweets", access, ids=",".join(refs))
    records, missing = list(tweets.records(reply)), _missing(reply, refs)
    histories = {text(post, "id"): tweets.versions(post) for post in objects(reply, "data")}
    newest = {ref: ids[-1] for ref, ids in histories.items() if ref in ids[:-1]}
    records = [record for record in records if record.ref not in newest]
    if unread := sorted(set(newest.values()) - set(refs))[:most_edits]:
        reply = _get("/2/tweets", access, ids=",".join(unread))
        records += tweets.records(reply)
        missing |= _missing(reply, unread)
    missing |= {ref for ref in newest if newest[ref] in missing}
    return Lookup(records, sorted(missing & set(refs)), edits=len(unread))


def _missing(reply: Json, refs: list[str]) -> set[str]:
    """Those that an error accounts for. It need not say which post it is about."""
    absent = set(refs) - {text(post, "id") for post in objects(reply, "data")}
    errors = [
        e
        for e in objects(reply, "errors")
        if e.get("resource_type") in ("tweet", "post") or e.get("parameter") == "ids"
    ]
    named = [text(error, "resource_id") or text(error, "value") for error in errors]
    return absent if named.count("") >= len(absent - set(named)) else absent & set(named)


def ref_from_link(link: str) -> str | None:
    match = LINK.match(link)
    return match[1] if match else None


def _get(path: str, access: Access, **parameters: Any) -> Json:
    if not access.token:
        raise Refusal("X needs a bearer token, which an admin can set under Services.")
    # X's guides say "tweet" where its specification says "post". A rejected request is not billed.
    for noun in ("tweet", "post"):
        fields = {f"{noun}.fields": f"{FIELDS},note_{noun}"}
        url = f"{settings.X_API_URL}{path}?{urlencode(parameters | EXPANSIONS | fields)}"
        reply = service.call(url, {"Authorization": f"Bearer {access.token}"}, bucket=path)
        if reply.status != 400:
            break
    causes = {
        400: "X rejected the request as invalid. Try simpler keywords.",
        401: "X did not accept the bearer token.",
        402: "The X account has no credit left.",
        403: "The X account's plan does not allow this request.",
        429: "The X account has reached its monthly cap.",
    }
    if reply.status in causes:
        raise Refusal(causes[reply.status])
    return service.body_of(reply)
