"""The stage that fetches the pictures and videos that posts name by URL."""

import io
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, as_completed
from threading import Semaphore
from typing import TypeVar

from django.db import transaction
from django.db.models import Q

from newsroom.intake import mending, videos
from newsroom.intake.files import store
from newsroom.models import Arrival, Copy, Story, Video
from newsroom.models.intake import Download
from newsroom.pipeline import tallies
from newsroom.storage import cleanup, leftovers
from ranking import pictures
from ranking.models import Picture, Priority, State
from ranking.vision.limits import MAX_BYTES

BATCH_SIZE = 16
MAX_WAIT_SECONDS = 900
# Someone waits for an import to end, where a live story can outlast a server's bad minutes.
TRIES = {Priority.LIVE: Arrival.MAX_ATTEMPTS, Priority.BULK: 3, Priority.BACKGROUND: 3}

# An import from slow servers would otherwise take every thread, and keep live pictures waiting.
_import_turns = Semaphore(2)

Job = TypeVar("Job", bound=Download)
Written = TypeVar("Written")


def download(url: str) -> bytes:
    from newsroom.core.fetcher import fetch

    return fetch(url, max_bytes=MAX_BYTES)


def download_all(jobs: Iterable[Job], settle: Callable[[Job, Picture], object]) -> None:
    """Fetch and store the pictures of claimed jobs together. `settle` gets each one's row for `pictures.register`."""
    _download_all(jobs, pictures.write, settle)


def _download_all(
    jobs: Iterable[Job], write: Callable[[bytes], Written], settle: Callable[[Job, Written], object]
) -> None:
    from newsroom.core.fetcher import TransientError

    with ThreadPoolExecutor(BATCH_SIZE) as pool:
        downloads = {pool.submit(lambda url: write(download(url)), job.url): job for job in jobs}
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

    def settle(arrival: Arrival, written: Picture | Video) -> None:
        leftovers.release(_settle(arrival, written))
        on_saved()

    # Another story may have it already. What came damaged is fetched afresh, since the server may have mended it.
    first_tries = [key for key, arrival in arrivals.items() if not arrival.picture_id]
    done = Arrival.objects.filter(key__in=first_tries, state=State.DONE)
    sound = Q(picture__erased=False) & ~Q(picture__state=State.REFUSED) | Q(video__state=State.DONE)
    for earlier in done.filter(sound).select_related("picture", "video"):
        if arrival := arrivals.pop(earlier.key, None):
            picture = earlier.picture and Picture(sha256=earlier.picture.sha256, size=earlier.picture.size)
            settle(arrival, picture or earlier.video)
    if arrivals:
        _download_all(arrivals.values(), lambda data: store(io.BytesIO(data)), settle)
    return count


@transaction.atomic
def _settle(first: Arrival, written: Picture | Video) -> list[int]:
    """Give the file to every story that waits for its URL. Returns the damaged pictures that it takes the place of."""
    arrivals = list(Arrival.waiting().filter(key=first.key).order_by("story"))
    if not arrivals:  # its post or its story was deleted meanwhile
        cleanup.discard([written.path()])
        return []
    for arrival in arrivals:
        Story.lock(arrival.story_id)
    priority, picture = min(arrival.priority for arrival in arrivals), None
    if isinstance(written, Picture):
        picture = pictures.register([written], priority)[written.sha256]
        Picture.retryable().filter(pk=picture).update(**Picture.fresh())
    arrivals = [arrival for arrival in arrivals if _finish(arrival, picture)]
    videos.drop_unread([arrival.pk for arrival in arrivals])
    if isinstance(written, Video):
        videos.register({arrival.pk: written for arrival in arrivals}, priority)
    else:
        Copy.objects.bulk_create(
            [Copy(story_id=arrival.story_id, picture_id=picture) for arrival in arrivals],
            update_conflicts=True,
            unique_fields=["story", "picture"],
            update_fields=["dirty"],
        )
    replaced = {arrival.story_id: arrival.picture_id for arrival in arrivals if arrival.picture_id}
    for story, old in replaced.items():
        mending.drop_unread_copies(story, [old])
    return list(replaced.values())


def _finish(arrival: Arrival, picture: int | None) -> bool:
    with tallies.following(arrival.story_id, arrival.attachments.values_list("post", flat=True)):
        return arrival.finish(picture=picture)
