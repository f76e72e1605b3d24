"""Bluesky's search, which needs an account, for posts from before the stream was heard.

Each keyword is searched once: Bluesky asks that search serve people's queries, and not continuous collection.
"""

from collections.abc import Iterator

from django.conf import settings

from newsroom.core.fetcher import TransientError
from newsroom.sources import bluesky, bluesky_account, service
from newsroom.sources.fields import Json, objects, text
from newsroom.sources.service import Page, Query
from ranking.errors import Refusal

INTERVAL = 60
MAX_PAGES = 20  # for each keyword


def poll(query: Query, cursor: Json) -> Iterator[Page]:
    service.need_keywords(query)
    if not query.access.token:
        raise Refusal("Searching Bluesky needs an app password, which an admin can set under Services.")
    for keyword in map(str, query.keywords):
        place = cursor.get(keyword, {"pages": 0, "next": None})
        while place["pages"] < MAX_PAGES:
            reply = _search(query, keyword, place["next"])
            following = text(reply, "cursor")
            # A page can be empty and still lead on to more.
            place = {"pages": place["pages"] + 1 if following else MAX_PAGES, "next": following}
            cursor = cursor | {keyword: place}
            yield Page(bluesky.from_views(objects(reply, "posts"), query.access), cursor)


def _search(query: Query, keyword: str, cursor: str | None) -> Json:
    from atproto_client import exceptions, models

    since = query.since.strftime("%Y-%m-%dT%H:%M:%SZ")
    params = models.AppBskyFeedSearchPosts.Params(q=keyword, since=since, sort="latest", limit=100, cursor=cursor)
    client = bluesky_account.client(settings.BLUESKY_PDS_URL, query.access)
    try:
        # The raw reply, so that one post of an unknown shape cannot fail a page.
        content = client.invoke_query("app.bsky.feed.searchPosts", params).content
    except exceptions.RequestErrorBase as error:
        cause = getattr(error.response and error.response.content, "error", "")
        if cause in ("ExpiredToken", "InvalidToken"):
            bluesky_account.client.cache_clear()
            raise TransientError("The Bluesky session has ended, so Photodesk will sign in again.") from None
        if isinstance(error, exceptions.UnauthorizedError):
            raise Refusal("Bluesky did not accept the account's handle and app password.") from None
        raise Refusal(f"Bluesky refused the search for {keyword}.") from None
    if not isinstance(content, dict):
        raise TransientError("Bluesky sent a reply that could not be read.")
    return content
