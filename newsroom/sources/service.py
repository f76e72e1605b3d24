"""What the networks' modules share: the interface they offer, and calls that obey a service's rate limit."""

import json
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

from newsroom.core import fetcher
from newsroom.core.fetcher import Reply, TransientError
from newsroom.sources.fields import Json, moment
from newsroom.sources.keywords import Keyword
from newsroom.sources.records import PostRecord
from ranking.errors import Refusal

MAX_REPLY_BYTES = 10_000_000


@dataclass(frozen=True)
class Access:
    """The desk's credentials for one service. Either may be empty."""

    account: str = ""
    token: str = field(default="", repr=False)


@dataclass(frozen=True)
class Query:
    keywords: tuple[Keyword, ...]
    since: datetime  # how far to reach back
    excluded: tuple[Keyword, ...] = ()
    address: str = field(default="", repr=False)  # a server or a feed
    access: Access = Access()
    allowance: int = 0  # posts that may still be read, where each is billed
    pages: int = 6  # that this turn may read, where a server limits them


@dataclass(frozen=True)
class Page:
    """Posts, and the cursor that resumes after them. The two are stored together or not at all."""

    records: list[PostRecord]
    cursor: Json
    billed: int = 0
    again: bool = False  # most of its posts have been read before


@dataclass(frozen=True)
class Lookup:
    records: list[PostRecord]
    missing: list[str]  # refs that the service says it cannot show
    barred: list[str] = field(default_factory=list)  # refs that it has, and that must not be shown
    edits: int = 0  # later versions that had to be read as well


class Polled(Protocol):
    """A module that is asked for new posts every INTERVAL seconds."""

    INTERVAL: int

    def poll(self, query: Query, cursor: Json) -> Iterator[Page]: ...


class Network(Protocol):
    """A module that can look up to BATCH posts up again, and tell a link to one of its posts."""

    BATCH: int

    def look_up(self, refs: list[str], access: Access) -> Lookup: ...

    def ref_from_link(self, link: str) -> str | None: ...


class RateLimited(TransientError):
    pass


_resume_at: dict[str, float] = {}
_left: dict[str, tuple[int, float]] = {}  # the requests that a host will still take, and until when


def call(url: str, headers: Mapping[str, str] | None = None, body: bytes | None = None, bucket: str = "") -> Reply:
    """One request, unless the limit of its host (or of one `bucket` there) is used up. Raises for transient errors."""
    target = fetcher.parse(url)
    key = f"{target.netloc}{bucket}"
    if _resume_at.get(key, 0) < time.monotonic():
        reply = fetcher.request(url, max_bytes=MAX_REPLY_BYTES, headers=headers, body=body)
        remaining = _rate_header(reply, "Remaining")
        if remaining.isdecimal():
            _left[key] = int(remaining), time.monotonic() + _wait(reply)
        if reply.status == 429 or remaining == "0":
            _resume_at[key] = time.monotonic() + _wait(reply)
        if reply.status != 429 or b"usage-capped" in reply.body:
            return reply.check() if reply.status >= 500 else reply
    raise RateLimited(f"The rate limit of {target.host} is used up for now.", _resume_at[key] - time.monotonic())


def wait_to_spare(server: str, rate: float) -> float:
    """The seconds until a request would leave `rate` a second of a server's limit for others."""
    remaining, until = _left.get(str(fetcher.parse(server).netloc), (0, 0))
    return max(until - time.monotonic() - remaining / rate, 0)


def _rate_header(reply: Reply, name: str) -> str:
    spellings = (f"{prefix}-{name}" for prefix in ("RateLimit", "X-RateLimit", "X-Rate-Limit"))
    return next((reply.headers[spelling] for spelling in spellings if spelling in reply.headers), "").removesuffix(".0")


def _wait(reply: Reply) -> float:
    reset = _rate_header(reply, "Reset")
    if reply.retry_after is not None:
        wait = reply.retry_after
    elif reset.isdecimal():  # Unix time on Bluesky and X, seconds to go on Reddit
        wait = float(reset) - (time.time() if float(reset) > 1e9 else 0)
    elif when := moment(reset):  # Mastodon
        wait = when.timestamp() - time.time()
    else:
        wait = 60
    return min(max(wait, 1), 24 * 3600)


def body_of(reply: Reply) -> Json:
    """A successful reply's JSON object."""
    with suppress(ValueError, RecursionError):
        if isinstance(document := json.loads(reply.check().body), dict):
            return document
    raise TransientError(f"{reply.host} sent a reply that could not be read.")


def need_keywords(query: Query) -> None:
    if not query.keywords:
        raise Refusal("The story has no keywords to listen for.")
