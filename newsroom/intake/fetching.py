"""The stage that fetches the pictures and videos that posts name by URL."""

import time
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from django.db import transaction
from django.db.models import Q

from newsroom.intake import mending, videos
from newsroom.intake.downloading import Downloads, Job
from newsroom.intake.files import store
from newsroom.models import Arrival, Copy, Story, Video
from newsroom.pipeline import tallies
from newsroom.storage import cleanup, leftovers
from ranking import pictures
from ranking.models import Picture, State
from ranking.vision.limits import MAX_BYTES

BATCH_SIZE = 16
# A story's live pictures are one lane, and its imports another. Lanes share the downloads, and none waits for another.
AT_ONCE, LEAST_A_LANE, MOST_A_LANE = 64, 2, 32
LOOK_SECONDS = 0.25

Lane = tuple[int, int]  # story and priority


def download(url: str) -> bytes:
    from newsroom.core.fetcher import fetch

    return fetch(url, max_bytes=MAX_BYTES)


def download_all(jobs: Iterable[Job], settle: Callable[[Job, Picture], object]) -> None:
    """Fetch and store the pictures of claimed jobs together. `settle` gets each one's row for `pictures.register`."""
    with Downloads(lambda file: pictures.write(file.read()), settle) as downloads:
        for job in jobs:
            downloads.start(job)


def fetch_next(
    on_saved: Callable[[], object] = lambda: None, carry_on: Callable[[], bool] = lambda: True, **among: Any
) -> int:
    """Fetch what is due, and what falls due meanwhile for as long as `carry_on` holds. Returns how many they were."""

    def settle(arrival: Arrival, written: Picture | Video) -> None:
        leftovers.release(_settle(arrival, written))
        on_saved()

    count, look_at = 0, 0.0
    lanes: list[Lane] = []
    with Downloads(store, settle) as downloads:
        while not downloads.failure and carry_on():
            if looking := not downloads.running or time.monotonic() >= look_at:
                look_at = time.monotonic() + LOOK_SECONDS
                lanes = list(Arrival.waiting().filter(**among).values_list("story", "priority").distinct())
            busy = Counter((arrival.story_id, arrival.priority) for arrival in downloads.running.values())
            share, before = max(LEAST_A_LANE, min(MOST_A_LANE, AT_ONCE // (len(lanes) or 1))), count
            for lane in lanes:
                # Between looks only in batches, since each claim is a transaction.
                if (room := share - busy[lane]) > 0 and (looking or 0 < busy[lane] <= share // 2):
                    arrivals = Arrival.claim(room, alone_after_failure=False, story=lane[0], priority=lane[1])
                    count += len(arrivals)
                    for arrival in _not_here(arrivals, settle):
                        downloads.start(arrival)
            if not downloads.running and count == before:
                break
            downloads.collect(LOOK_SECONDS)
    return count


def _not_here(claimed: list[Arrival], settle: Callable[[Arrival, Any], None]) -> Iterable[Arrival]:
    """Another story may have it already. What came damaged is fetched afresh, since the server may have mended it."""
    arrivals = {arrival.key: arrival for arrival in claimed}
    first_tries = [key for key, arrival in arrivals.items() if not arrival.picture_id]
    done = Arrival.objects.filter(key__in=first_tries, state=State.DONE)
    sound = Q(picture__erased=False) & ~Q(picture__state=State.REFUSED) | Q(video__state=State.DONE)
    for earlier in done.filter(sound).select_related("picture", "video"):
        if arrival := arrivals.pop(earlier.key, None):
            picture = earlier.picture and Picture(sha256=earlier.picture.sha256, size=earlier.picture.size)
            with arrival.attempt():
                settle(arrival, picture or earlier.video)
    return arrivals.values()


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
