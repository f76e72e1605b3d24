"""The desk's own account on Bluesky."""

import time
from functools import lru_cache
from typing import TYPE_CHECKING

from django.conf import settings

from newsroom.core.fetcher import TransientError
from newsroom.sources import service
from newsroom.sources.service import Access
from ranking.errors import Refusal

if TYPE_CHECKING:
    from atproto_client import Client

# How long Bluesky's answer stands, or the lack of one. An account may sign in only 300 times a day.
ANSWER_SECONDS, DOUBT_SECONDS = 3600, 300

_verdicts: dict[tuple[str, Access], tuple[bool | None, float]] = {}


def is_accepted(access: Access) -> bool | None:
    """Whether Bluesky lets the desk sign in, or None if it has not said."""
    if not access.token:
        return False
    key = settings.BLUESKY_PDS_URL, access
    accepted, until = _verdicts.get(key, (None, 0))
    if until <= time.monotonic():
        try:
            client.__wrapped__(*key)  # afresh, since the password may have been revoked
            accepted = True
        except Refusal as refusal:
            accepted = None if isinstance(refusal, TransientError) else False
        _verdicts[key] = accepted, time.monotonic() + (DOUBT_SECONDS if accepted is None else ANSWER_SECONDS)
    return accepted


@lru_cache(maxsize=1)
def client(server: str, access: Access) -> "Client":
    """Signed in once, and kept."""
    import httpx
    from atproto_client import Client, exceptions
    from atproto_client.request import Request

    class Guarded(httpx.BaseTransport):
        def handle_request(self, request: httpx.Request) -> httpx.Response:
            headers = {
                name: request.headers[name] for name in ("Authorization", "Content-Type") if name in request.headers
            }
            reply = service.call(str(request.url), headers, request.read() if request.method == "POST" else None)
            return httpx.Response(reply.status, headers={"Content-Type": "application/json"}, content=reply.body)

    signed_in = Client(server, Request(transport=Guarded(), trust_env=False))
    try:
        signed_in.login(access.account, access.token, fetch_bsky_profile=False)
    except TransientError:
        raise
    except Exception as error:  # the library has many for a reply that is not a session, and they may quote it
        if (
            isinstance(error, exceptions.RequestErrorBase)
            and error.response
            and error.response.status_code in (400, 401)
        ):
            raise Refusal("Bluesky did not accept the account's handle and app password.") from None
        raise TransientError("Bluesky gave no clear answer to signing in.") from None
    return signed_in
