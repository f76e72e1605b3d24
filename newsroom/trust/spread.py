"""How a picture's posts fall over time."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

from newsroom.pipeline.summary import MICROSECOND, moment_of

BARS = 40
STEPS = {
    "minute": timedelta(minutes=1),
    "5 minutes": timedelta(minutes=5),
    "15 minutes": timedelta(minutes=15),
    "hour": timedelta(hours=1),
    "3 hours": timedelta(hours=3),
    "6 hours": timedelta(hours=6),
    "day": timedelta(days=1),
    "week": timedelta(weeks=1),
    "30 days": timedelta(days=30),
    "year": timedelta(days=365),
    "300 years": timedelta(days=300 * 365),  # spans any two dates, however wrong
}


@dataclass(frozen=True, slots=True)
class Spread:
    start: datetime
    end: datetime
    step: str
    counts: list[int]  # posts in each step from the start

    @property
    def peak(self) -> int:
        return max(self.counts)


def spread_of(times: Sequence[int]) -> Spread | None:
    """Of times in microseconds, earliest first."""
    if not times:
        return None
    start, end = moment_of(times[0]), moment_of(times[-1])
    name, step = next((name, step) for name, step in STEPS.items() if (end - start) / step < BARS)
    width = step // MICROSECOND
    edges = [bisect_left(times, edge) for edge in range(times[0], times[-1] + width + 1, width)]
    return Spread(start, end, name, [later - earlier for earlier, later in pairwise(edges)])
