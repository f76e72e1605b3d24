"""The stage that fetches the pictures that posts name by URL."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed

from django.db import transaction

from newsroom.models import Arrival, Copy, Story
from ranking import pictures
from ranking.models import Picture, Priority
from ranking.vision.limits import MAX_BYTES

AT_ONCE = 16
MAX_WAIT_SECONDS = 900
# Someone waits for an import to end, where a live story can outlast a server's bad minutes.
TRIES = {Priority.LIVE: Arrival.MAX_ATTEMPTS, Priority.BULK: 3, Priority.BACKGROUND: 3}


def fetch_next(on_saved: Callable[[], object] = lambda: None) -> int:
    """Fetch the most urgent pictures that wait, together, and return how many they were."""
    arrivals = {arrival.key: arrival for arrival in Arrival.claim(AT_ONCE, alone_after_failure=False)}
    if not arrivals:
        return 0
    from newsroom.fetcher import PassingFault, fetch

    count = len(arrivals)
    for earlier in Arrival.objects.filter(key__in=arrivals, picture__erased=False).select_related("picture"):
        if earlier.picture and (arrival := arrivals.pop(earlier.key, None)):
            _settle(arrival, Picture(sha256=earlier.picture.sha256, size=earlier.picture.size))
            on_saved()

    def download(url: str) -> Picture:
        return pictures.write(fetch(url, max_bytes=MAX_BYTES))

    with ThreadPoolExecutor(AT_ONCE) as pool:
        downloads = {pool.submit(download, arrival.name): arrival for arrival in arrivals.values()}
        for done in as_completed(downloads):
            arrival = downloads[done]
            with arrival.attempt():
                try:
                    _settle(arrival, done.result())
                    on_saved()
                except PassingFault as fault:
                    if arrival.attempts >= TRIES[Priority(arrival.priority)]:
                        raise
                    arrival.postpone(
                        min(fault.retry_after or 4 ** (arrival.attempts - 1), MAX_WAIT_SECONDS), str(fault)
                    )
    return count


def _settle(first: Arrival, written: Picture) -> None:
    """Give the picture to every story that waits for its URL."""
    with transaction.atomic():
        arrivals = list(Arrival.waiting().filter(key=first.key).order_by("story"))
        if not arrivals:  # its post or its story was deleted meanwhile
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
