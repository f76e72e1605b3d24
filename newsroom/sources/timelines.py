"""Following hashtag timelines within Mastodon's two limits: 300 requests in 5 minutes, and 300 pages in 15.

A timeline's top is read without a cursor, which does not count as a page, so new posts never wait for old ones. Pages
are spent on gaps, where more came than the top holds, and then on sweeps. The first sweep reaches back. Later ones find
posts that the server fetched late, as it does when one is boosted, and filed under the time they were written.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from newsroom.sources.fields import Json
from newsroom.sources.records import PostRecord
from newsroom.sources.service import Page, RateLimited

INTERVAL = 20
# Requests a second, for all of a server's sources. The rest of its limit is for looking posts up again.
TOP_RATE, PAGE_RATE = 0.45, 0.3
SWEEP_PAGES = 25
SWEEP_REST_SECONDS = 120


class Item(NamedTuple):
    id: str
    too_old: bool
    record: PostRecord | None

    @property
    def mark(self) -> str:
        """It changes when the post gains a picture."""
        return f"{self.id} {len(self.record.images) if self.record else 0}"


# A hashtag's posts from before an id, or from its top. Newest first.
Read = Callable[[str, str | None], list[Item]]


@dataclass
class Place:
    """How far one hashtag has been read."""

    newest: str = ""
    top: list[str] = field(default_factory=list)  # the marks of what the top held last
    gaps: list[list[str]] = field(default_factory=list)  # the ids above and below each, newest gap last
    before: str | None = None  # where the sweep goes on
    pages: int = 0  # that it has read
    swept_at: float = 0

    @property
    def stored(self) -> Json:
        return vars(self) | {"gaps": self.gaps.copy()}


def pace(hashtags: list[int]) -> tuple[float, int]:
    """The seconds between turns and the pages for each, given how many hashtags each source on a server has."""
    seconds = max(INTERVAL, sum(hashtags) / TOP_RATE, len(hashtags) / PAGE_RATE)
    return seconds, max(1, int(seconds * PAGE_RATE / len(hashtags)))


def follow(tags: list[str], cursor: Json, read: Read, pages: int) -> Iterator[Page]:
    """One turn. The cursor holds a `Place` for each hashtag."""
    places = {tag: Place(**cursor.get(tag, {})) for tag in tags}

    def page(items: list[Item], again: bool = False) -> Page:
        records = [item.record for item in items if item.record and not item.too_old]
        return Page(records, {tag: place.stored for tag, place in places.items()}, again=again)

    for tag, place in places.items():
        known = place.stored
        new = _take_top(place, read(tag, None))
        if place.stored != known:
            yield page(new)
    with suppress(RateLimited):  # another program may have spent the pages, and the tops can be read without them
        for _ in range(pages):
            if behind := [tag for tag in tags if places[tag].gaps]:
                tag = max(behind, key=lambda tag: len(places[tag].gaps))
                yield page(_fill_gap(places[tag], read(tag, places[tag].gaps[-1][0])))
            elif sweeping := [tag for tag in tags if places[tag].before]:
                tag = min(sweeping, key=lambda tag: places[tag].pages)
                again = bool(places[tag].swept_at)
                yield page(_sweep(places[tag], read(tag, places[tag].before)), again)


def _take_top(place: Place, items: list[Item]) -> list[Item]:
    if not items:
        return []
    new = [item for item in items if item.mark not in place.top]
    if below := _way_on(items):
        if place.newest and _order(below) > _order(place.newest):
            place.gaps.append([below, place.newest])
        if not place.before and abs(time.time() - place.swept_at) > SWEEP_REST_SECONDS:
            place.before, place.pages = below, 1
    place.newest, place.top = items[0].id, [item.mark for item in items]
    return new


def _fill_gap(place: Place, items: list[Item]) -> list[Item]:
    above, floor = place.gaps.pop()
    if (below := _way_on(items)) and _order(floor) < _order(below) < _order(above):
        place.gaps.append([below, floor])
    return [item for item in items if _order(item.id) > _order(floor)]


def _sweep(place: Place, items: list[Item]) -> list[Item]:
    place.pages += 1
    below = _way_on(items)
    if below and below != place.before and place.pages < SWEEP_PAGES:
        place.before = below
    else:
        place.before, place.swept_at = None, time.time()
    return items


def _way_on(items: list[Item]) -> str | None:
    return items[-1].id if items and not all(item.too_old for item in items) else None


def _order(status_id: str) -> tuple[int, str]:
    """Ids need not be numbers."""
    return len(status_id), status_id
