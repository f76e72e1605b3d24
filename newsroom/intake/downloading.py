"""Downloads under way, each on a thread that never touches the database."""

import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from tempfile import SpooledTemporaryFile
from threading import Semaphore
from typing import Any, BinaryIO, Generic, Self, TypeVar, cast

from django.conf import settings
from django.db import Error

from newsroom.models.intake import Arrival, Download
from ranking.models import Priority
from ranking.vision.limits import MAX_BYTES

MAX_THREADS = 256
IN_MEMORY_BYTES = 2**20
# Someone waits for an import to end, where a live story can outlast a server's bad minutes.
TRIES = {Priority.LIVE: Arrival.MAX_ATTEMPTS, Priority.BULK: 3, Priority.BACKGROUND: 3}

Job = TypeVar("Job", bound=Download)
Written = TypeVar("Written")


class Downloads(Generic[Job, Written]):
    """Of claimed jobs. `write` stores what came, and `settle` gets its result on the caller's thread."""

    def __init__(self, write: Callable[[BinaryIO], Written], settle: Callable[[Job, Written], object]) -> None:
        self.write, self.settle = write, settle
        self.running: dict[Future[Written], Job] = {}
        # Of the disk or the database. It is raised once every job has been handed back.
        self.failure: Exception | None = None
        self._pool = ThreadPoolExecutor(MAX_THREADS)
        self._storing = Semaphore(4)  # only then is a whole file in memory
        self._renewed_at = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: Any, *_: Any) -> None:
        with self._pool:
            while self.running and not kind:
                self.collect(1)
        if self.failure and not kind:
            raise self.failure

    def start(self, job: Job) -> None:
        self.running[self._pool.submit(self._download, job.url)] = job

    def collect(self, seconds: float) -> None:
        """Settle those that have ended, waiting so long for the first."""
        for done in wait(self.running, seconds, FIRST_COMPLETED).done:
            job = self.running.pop(done)
            try:
                with job.attempt():
                    self._conclude(job, done)
            except (OSError, Error) as error:
                self.failure = error
        if self.running and time.monotonic() - self._renewed_at > settings.LEASE_SECONDS / 3:
            self._renewed_at = time.monotonic()
            first, *others = self.running.values()
            first.renew(*others)

    def _conclude(self, job: Job, done: Future[Written]) -> None:
        from newsroom.core.fetcher import TransientError

        try:
            self.settle(job, done.result())
        except TransientError as error:
            if job.attempts >= TRIES[Priority(job.priority)]:
                raise
            job.postpone(min(error.retry_after or 4 ** (job.attempts - 1), job.LONGEST_WAIT), str(error))

    def _download(self, url: str) -> Written:
        from newsroom.core.fetcher import request

        with SpooledTemporaryFile(IN_MEMORY_BYTES, dir=str(settings.HOME)) as file:
            request(url, max_bytes=MAX_BYTES, into=file).check()
            file.seek(0)
            with self._storing:
                return self.write(cast(BinaryIO, file))
