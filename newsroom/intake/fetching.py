"""The stage that fetches the pictures that posts name by URL."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from threading import Semaphore

from django.core.files.storage import default_storage
from django.db import transaction

from newsroom.models import Arrival, Copy, Story
from ranking import pictures
from ranking.models import Job, Picture, Priority
from ranking.vision.limits import MAX_BYTES

AT_ONCE = 16
MAX_WAIT_SECONDS = 900
# Someone waits for an import to end, where a live story can outlast a server's bad minutes.
TRIES = {Priority.LIVE: Arrival.MAX_ATTEMPTS, Priority.BULK: 3, Priority.BACKGROUND: 3}

# An import from slow servers would otherwise take every thread, and keep live pictures waiting.
_import_turns = Semaphore(2)


def download(url: str) -> Picture:
    from newsroom.fetcher import fetch

    return pictures.write(fetch(url, max_bytes=MAX_BYTES))


@contextmanager
def put_off(job: Job) -> Iterator[None]:
    """Have a job tried again later if the download inside meets a passing fault."""
    from newsroom.fetcher import PassingFault

    try:
        yield
    except PassingFault as fault:
        if job.attempts >= TRIES[Priority(job.priority)]:
            raise
        job.postpone(min(fault.retry_after or 4 ** (job.attempts - 1), MAX_WAIT_SECONDS), str(fault))


def fetch_next(on_saved: Callable[[], object] = lambda: None) -> int:
    """Fetch the most urgent pictures that wait, together, and return how many they were."""
    if live := Arrival.due().filter(priority=Priority.LIVE)[:AT_ONCE].count():
        return _fetch(live, on_saved)
    if not _import_turns.acquire(blocking=False):
        return 0
    try:
        return _fetch(AT_ONCE, on_saved)
    finally:
        _import_turns.release()


def _fetch(most: int, on_saved: Callable[[], object]) -> int:
    arrivals = {arrival.key: arrival for arrival in Arrival.claim(most, alone_after_failure=False)}
    count = len(arrivals)
    for earlier in Arrival.objects.filter(key__in=arrivals, picture__erased=False).select_related("picture"):
        if earlier.picture and (arrival := arrivals.pop(earlier.key, None)):
            _settle(arrival, Picture(sha256=earlier.picture.sha256, size=earlier.picture.size))
            on_saved()
    with ThreadPoolExecutor(AT_ONCE) as pool:
        downloads = {pool.submit(download, arrival.name): arrival for arrival in arrivals.values()}
        for done in as_completed(downloads):
            arrival = downloads[done]
            with arrival.attempt(), put_off(arrival):
                _settle(arrival, done.result())
                on_saved()
    return count


def _settle(first: Arrival, written: Picture) -> None:
    """Give the picture to every story that waits for its URL."""
    with transaction.atomic():
        arrivals = list(Arrival.waiting().filter(key=first.key).order_by("story"))
        if not arrivals:  # its post or its story was deleted meanwhile
            if not Picture.objects.filter(sha256=written.sha256, erased=False).exists():
                default_storage.delete(written.path())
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
