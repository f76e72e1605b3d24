"""Bluesky's live stream of every post, which has no filter for words or pictures.

A cursor is a sequence number, which is exact and belongs to one host, or a time in microseconds, from which a host may
go up to an hour further back.
"""

import json
import time
from collections.abc import Generator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from django.conf import settings
from websockets.exceptions import InvalidStatus, WebSocketException
from websockets.sync.client import connect

from newsroom.core.fetcher import Reply, TransientError
from newsroom.sources import bluesky
from newsroom.sources.fields import dig, moment, text
from newsroom.sources.records import PostRecord
from ranking.errors import Refusal

PATH = "/xrpc/network.bsky.jetstream.subscribeEvents"
TICK_SECONDS = 0.1
SILENCE_SECONDS = 60  # the network is never quiet for this long
FIRST_TIME = 10**15  # a smaller cursor is a sequence number
ACCOUNT_DORMANT = ("suspended", "deactivated")  # these can be reversed
ACCOUNT_GONE = ("deleted", "takendown", *ACCOUNT_DORMANT)
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class UnknownSequence(TransientError):
    """The host no longer has that sequence number, or has not reached it."""

    def __init__(self) -> None:
        super().__init__("The Bluesky stream could not resume where it had stopped.")


class Event(NamedTuple):
    """What one frame means for a desk. Most mean nothing but that the stream has reached `at`."""

    at: int = 0
    post: PostRecord | None = None
    deleted_post: str = ""
    deleted_author: str = ""
    returned_author: str = ""
    gap: bool = False  # the cursor was older than what the server keeps
    seq: int = 0
    written_at: datetime | None = None  # as the post claims. None in a replayed file, whose posts are old on purpose
    dormant: bool = False  # the deleted author may return


def microseconds(when: datetime) -> int:
    return (when - EPOCH) // timedelta(microseconds=1)


def events(cursor: int) -> Generator[Event, None, None]:
    """Every event from the cursor on, the one at the cursor included, and an empty one at each quiet tick."""
    # Asking for commits alone would hide the deletion of accounts.
    url = f"{settings.JETSTREAM_URL}{PATH}?collections={bluesky.POSTS}&cursor={cursor}"
    try:
        # Pongs wait behind unread frames while catching up, so silence is the test of a dead connection.
        with connect(url, proxy=None, max_size=2**23, max_queue=1024, ping_interval=None, close_timeout=1) as socket:
            heard_at = time.monotonic()
            while True:
                try:
                    frame = socket.recv(TICK_SECONDS, decode=False)
                except TimeoutError:
                    if time.monotonic() - heard_at > SILENCE_SECONDS:
                        raise TransientError("The Bluesky stream has gone silent.") from None
                    yield Event()
                else:
                    event = read(frame)
                    if 0 < event.seq < cursor < FIRST_TIME:
                        raise UnknownSequence
                    yield event
                    heard_at = time.monotonic()
    except InvalidStatus as error:
        if error.response.status_code == 400 and cursor < FIRST_TIME:
            raise UnknownSequence from None
        Reply("The Bluesky stream", error.response.status_code, error.response.headers, b"").check()
        raise Refusal("The address set for the Bluesky stream is not a stream.") from None
    except (OSError, WebSocketException):
        raise TransientError("The connection to the Bluesky stream failed or was dropped.") from None


def read(frame: str | bytes) -> Event:
    try:
        message = json.loads(frame)
    except (ValueError, RecursionError):
        return Event()
    payload = dig(message, "payload")
    if not isinstance(payload, dict):
        if error := text(message, "error"):
            raise TransientError(f"Bluesky closed the stream ({error[:60]}).")
        return Event()
    seen_at = moment(payload.get("witnessed_at") or payload.get("time"))
    if not seen_at:
        return Event(gap=payload.get("name") == "OutdatedCursor")
    at, seq = microseconds(seen_at), payload.get("seq")
    if not isinstance(seq, int) or not 0 < seq < FIRST_TIME:
        seq = 0
    if payload.get("collection") == bluesky.POSTS:
        uri = f"at://{payload.get('did')}/{bluesky.POSTS}/{payload.get('rkey')}"
        if payload.get("operation") == "delete":
            return Event(at, seq=seq, deleted_post=uri)
        post = bluesky.from_record(uri, payload.get("record"), seen_at)
        if not post or payload.get("replayed"):
            return Event(at, post, seq=seq)
        return Event(at, post, seq=seq, written_at=moment(payload, "record", "createdAt") or seen_at)
    if dig(payload, "account", "active"):
        return Event(at, seq=seq, returned_author=text(payload, "did"))
    if (status := dig(payload, "account", "status")) in ACCOUNT_GONE:
        return Event(at, seq=seq, deleted_author=text(payload, "did"), dormant=status in ACCOUNT_DORMANT)
    return Event(at, seq=seq)
