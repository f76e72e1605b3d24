"""Trying each configured service once, through the clients that the listener uses. Nothing is stored."""

import io
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial

from django.utils import timezone

from newsroom.core import fetcher
from newsroom.listening import polling, recording, vision
from newsroom.listening.networks import CLIENTS, POLLED, access_to
from newsroom.models.services import Services
from newsroom.models.sources import Kind, Source
from newsroom.sources import jetstream, keywords, x
from newsroom.sources.records import PostRecord
from newsroom.sources.service import Access, Query
from ranking.errors import Refusal

STREAM_SECONDS = 10
MAX_FILE_BYTES = 200_000_000
ANY_WORD = keywords.parse("weather")  # for an account that no story uses yet
SECRET_OF = {Kind.BLUESKY_SEARCH: "bluesky_password", Kind.X: "x_token"}


@dataclass(frozen=True)
class Result:
    service: str
    step: str
    works: bool | None  # None if it was not tried
    words: str


def check(paid: bool = True) -> Iterator[Result]:
    """The sources of open stories, paused or not, and the accounts under Services."""
    services = Services.current()
    sources = list(Source.objects.filter(story__closed_at=None).select_related("story").order_by("pk"))
    distinct = {(s.kind, s.address, s.token, s.lost and s.pk): s for s in reversed(sources)}
    kinds = {source.kind for source in sources}
    held = {name for name in Services.SECRETS if getattr(services, name) or name in services.lost}
    if Kind.BLUESKY in kinds or "bluesky_password" in held:
        yield from _follow("Bluesky", "stream", _hear, access_to(Kind.BLUESKY))
    unused = [Source(kind=kind) for kind, secret in SECRET_OF.items() if secret in held and kind not in kinds]
    for source in [*reversed(distinct.values()), *unused]:
        if source.kind == Kind.X and not paid:
            yield Result(source.name, "posts", None, "X bills for it.")
        elif source.kind in POLLED:
            yield from _follow(source.name, "posts", partial(_read, source), access_to(source.kind, source.token))
    if "vision_key" in held:
        name = "Google Cloud Vision"
        skipped = Result(name, "labels", None, "Google bills for it.")
        yield _try(name, "labels", partial(_label, services.vision_key)) if paid else skipped


def _try(service: str, step: str, action: Callable[[], str]) -> Result:
    try:
        with recording.unexpected_as_transient():
            return Result(service, step, True, action())
    except Refusal as refusal:
        return Result(service, step, False, str(refusal))


def _follow(service: str, step: str, read: Callable[[], list[PostRecord]], access: Access) -> Iterator[Result]:
    """Read some posts, look one up again, and fetch its picture."""
    posts: list[PostRecord] = []

    def count() -> str:
        posts.extend(post for post in read() if post.images)
        return f"Read {len(posts)} post{'s' * (len(posts) != 1)} with pictures."

    first = _try(service, step, count)
    yield first
    if posts:
        if posts[0].network in CLIENTS:
            yield _try(service, "lookup", partial(_look_up, posts[0], access))
        yield _try(service, "picture", partial(_fetch, posts[0].images[0].location))
    elif first.works:
        yield Result(service, "picture", None, "There was no post to take one from.")


def _hear() -> list[PostRecord]:
    end, heard = time.monotonic() + STREAM_SECONDS, False
    with closing(jetstream.events(jetstream.microseconds(timezone.now() - timedelta(minutes=1)))) as events:
        for event in events:
            heard = heard or bool(event.at)
            if event.post:
                return [event.post]
            if time.monotonic() > end:
                break
    if not heard:
        raise Refusal(f"The stream opened, and sent nothing in {STREAM_SECONDS} seconds.")
    return []


def _read(source: Source) -> list[PostRecord]:
    if source.lost:
        raise Refusal(source.lost)
    since = timezone.now() - timedelta(hours=source.reach_back)
    query = polling.query_of(source) if source.pk else Query((), since, access=access_to(source.kind))
    query = replace(query, keywords=query.keywords[:1] or ANY_WORD, allowance=x.SMALLEST_PAGE)
    page = next(POLLED[source.kind].poll(query, {}), None)
    return page.records if page else []


def _look_up(post: PostRecord, access: Access) -> str:
    found = CLIENTS[post.network].look_up([post.ref or post.key], access)
    return "Found a post again." if found.records else "It answered, and does not show the post just read."


def _fetch(address: str) -> str:
    content, host = fetcher.fetch(address, max_bytes=MAX_FILE_BYTES), fetcher.parse(address).host
    if content.lstrip()[:1] in (b"", b"<", b"{"):
        raise Refusal(f"{host} sent a page or nothing, and not a picture.")
    return f"Fetched {len(content):,} bytes from {host}."


def _label(key: str) -> str:
    from PIL import Image

    if not key:
        raise Refusal("Enter the key again. It was stored under a key that this site does not have.")
    picture = io.BytesIO()
    Image.linear_gradient("L").save(picture, "JPEG")
    answers = vision.label([picture.getvalue()], key)
    if not answers or answers[0].error:
        raise Refusal(answers[0].error if answers else "Google's reply held no answer.")
    return "Labelled a test pattern."
