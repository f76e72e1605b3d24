"""Dividing the waiting worker's threads, so that no kind of slow work can take them all."""

from collections.abc import Callable
from functools import wraps
from threading import Semaphore
from typing import ParamSpec

FETCHING, UNPACKING, SENDING = 1, 2, 2
# Relevance, deleting, alerts and articles' pictures have a lock each. One thread is then left for the sweeps.
THREADS = FETCHING + UNPACKING + SENDING + 4 + 1

P = ParamSpec("P")


def at_most(threads: int, step: Callable[P, int]) -> Callable[P, int]:
    """The step, but doing nothing while so many of this process's threads are in it. The sweep asks again."""
    turns = Semaphore(threads)

    @wraps(step)
    def limited(*args: P.args, **kwargs: P.kwargs) -> int:
        if not turns.acquire(blocking=False):
            return 0
        try:
            return step(*args, **kwargs)
        finally:
            turns.release()

    return limited
