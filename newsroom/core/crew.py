"""The threads that answer requests. They are few, since each has a database connection and all share one interpreter.

So none of them may wait long. A request that must, for a slow line, another server or its turn to convert, steps
`aside`: a new thread takes its place, and its own ends with it.
"""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from queue import SimpleQueue
from threading import Semaphore, Thread, local
from typing import Any, Literal, TypeVar

from django.db import connection

THREADS = 3  # more would spend a crowd's time in handing the interpreter round
# Beside those, this many requests that have stepped aside may carry on at once.
RETURNING = 2

Result = TypeVar("Result")


class _Own(local):
    crew: "Crew | None" = None
    job: Future[Any]
    place: Literal["member", "returned", None] = None


_own = _Own()


class Crew:
    def __init__(self) -> None:
        self.jobs: SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = SimpleQueue()
        self.pressing: set[Future[Any]] = set()  # those that are not done, and have not stepped aside
        self.returning = Semaphore(RETURNING)
        for _ in range(THREADS):
            self.hire()

    def hire(self) -> None:
        Thread(target=self._work, daemon=True).start()

    def submit(self, job: Callable[[], Result]) -> Future[Result]:
        future: Future[Result] = Future()
        self.pressing.add(future)
        future.add_done_callback(self.pressing.discard)
        self.jobs.put((job, future))
        return future

    def _work(self) -> None:
        _own.crew, _own.place = self, "member"
        while _own.place == "member":
            _run(*self.jobs.get())
        try:
            connection.close()
        finally:
            self.returning.release()


def _run(job: Callable[[], Result], future: Future[Result]) -> None:
    _own.job = future
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)


@contextmanager
def aside() -> Iterator[None]:
    """Wait without a place or a database connection, so hold no `exclusive` lock.

    Outside a request, or within a transaction, it does nothing.
    """
    crew = _own.crew
    if not (crew and _own.place) or connection.in_atomic_block:
        yield
        return
    connection.close()
    if _own.place == "member":
        crew.hire()
        crew.pressing.discard(_own.job)
    else:
        crew.returning.release()
    _own.place = None
    try:
        yield
    finally:
        crew.returning.acquire()
        _own.place = "returned"


def give_way(seconds: float) -> None:
    """Leave the interpreter to the requests that have not stepped aside, for this long at most."""
    end = time.monotonic() + seconds
    while _own.crew and _own.crew.pressing and time.monotonic() < end:
        time.sleep(0.005)
