"""The stage that fetches the pictures that posts name by URL."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from threading import Semaphore
from typing import TypeVar

from django.db import transaction

from newsroom.models import Arrival, Copy, Story
from newsroom.models.intake import Download
from newsroom.storage import cleanup
from ranking import pictures
from ranking.models import Picture, Priority
from ranking.vision.limits import MAX_BYTES

BATCH_SIZE = 16
MAX_WAIT_SECONDS = 900
# Someone waits for an import to end, where a live story can outlast a server's bad minutes.
TRIES = {Priority.LIVE: Arrival.MAX_ATTEMPTS, Priority.BULK: 3, Priority.BACKGROUND: 3}

# An import from slow servers would otherwise take every thread, and keep live pictures waiting.
_import_turns = Semaphore(2)

Job = TypeVar("Job", bound=Download)


def download(url: str) -> bytes:
    from newsroom.core.fetcher import fetch

    return fetch(url, max_bytes=MAX_BYTES)


def download_all(jobs: Iterable[Job], settle: Callable[[Job, Picture], object]) -> None:
    """Fetch and store the pictures of claimed jobs together. `settle` gets each one's row for `pictures.register`."""
    from newsroom.core.fetcher import TransientError

    with ThreadPoolExecutor(BATCH_SIZE) as pool:
        downloads = {pool.submit(lambda url: pictures.write(download(url)), job.url): job for job in jobs}
        for done in as_completed(downloads):
            job = downloads[done]
            with job.attempt():
                try:
                    settle(job, done.result())
                except TransientError as error:
                    if job.attempts >= TRIES[Priority(job.priority)]:
                        raise
                    job.postpone(min(error.retry_after or 4 ** (job.attempts - 1), MAX_WAIT_SECONDS), str(error))


def fetch_next(on_saved: Callable[[], object] = lambda: None) -> int:
    """Fetch the most urgent pictures that wait, together, and return how many they were."""
    if live := Arrival.due().filter(priority=Priority.LIVE)[:BATCH_SIZE].count():
        return _fetch(live, on_saved)
    if not _import_turns.acquire(blocking=False):
        return 0
    try:
        return _fetch(BATCH_SIZE, on_saved)
    finally:
        _import_turns.release()


def _fetch(most: int, on_saved: Callable[[], object]) -> int:
    arrivals = {arrival.key: arrival for arrival in Arrival.claim(most, alone_after_failure=False)}
    count = len(arrivals)

    def settle(arrival: Arrival, written: Picture) -> None:
        _settle(arrival, written)
        on_saved()

    for earlier in Arrival.objects.filter(key__in=arrivals, picture__erased=False).select_related("picture"):
        if earlier.picture and (arrival := arrivals.pop(earlier.key, None)):
            settle(arrival, Picture(sha256=earlier.picture.sha256, size=earlier.picture.size))
    if arrivals:
        download_all(arrivals.values(), settle)
    return count


def _settle(first: Arrival, written: Picture) -> None:
    """Give the picture to every story that waits for its URL."""
    with transaction.atomic():
        arrivals = list(Arrival.waiting().filter(key=first.key).order_by("story"))
        if not arrivals:  # its post or its story was deleted meanwhile
            cleanup.discard([written.path()])
            return
        for arrival in arrivals:
            Story.lock(arrival.story_id)
        pk = pictures.register([written], min(arrival.priority for arrival in arrivals))[written.sha256]
        Copy.objects.bulk_create(
            [Copy(story_id=arrival.story_id, picture_id=pk) for arrival in arrivals if arrival.finish(picture=pk)],
            update_conflicts=True,
            unique_fields=["story", "picture"],
            update_fields=["dirty"],
        )
