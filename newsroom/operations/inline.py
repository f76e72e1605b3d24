"""The pipeline's stages run by a command, on all cores and with no server."""

import multiprocessing
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db import connections

from newsroom.operations import analyst, clock, failures
from newsroom.operations.deep_model import Download
from newsroom.pipeline import deepening, enqueueing, placing, rescoring
from ranking import analysis, deep
from ranking.errors import Refusal
from ranking.models import Picture, Priority, State
from ranking.vision import weights

LOOK_SECONDS = 0.06
CLOCK_SECONDS = 10
# Placing costs less a picture in larger batches, and nobody watches a gallery here.
PLACE_EVERY_SECONDS = 2
PLACE_DEEP_EVERY_SECONDS = 0.5

# Does a batch of some work, and returns its size.
Step = Callable[[], int]


class WorkerPool:
    """Processes that analyse whatever waits. One that a picture crashes is replaced."""

    def __init__(self, size: int, deeply: bool) -> None:
        # Forking starts a second sooner, but is not safe on macOS, whose default is to spawn.
        method = "spawn" if multiprocessing.get_start_method() == "spawn" else "fork"
        self.context: Any = multiprocessing.get_context(method)
        self.size, self.deeply = size, deeply
        self.download = Download(deeply)
        self.processes: list[multiprocessing.process.BaseProcess] = []
        self.stopping = self.context.RawValue("b", False)
        self.errors, self.report = self.context.Pipe(duplex=False)

    def scale(self) -> None:
        """Have a process for each batch that waits, up to the pool's size."""
        if self.errors.poll():
            raise Refusal(self.errors.recv())
        self.processes = [process for process in self.processes if process.is_alive()]
        self.download.share()
        if len(self.processes) == self.size:
            return
        Picture.free_abandoned()
        wanted = deepening.batches_due(self.size, self.deeply)
        while len(self.processes) < wanted:
            connections.close_all()  # a connection must not cross a fork
            arguments = (os.getpid(), self.deeply, self.stopping, self.report)
            process = self.context.Process(target=analyst.work, args=arguments, daemon=True)
            process.start()
            self.processes.append(process)

    def pause(self) -> float:
        """How long placing should rest, so as to leave the cores to the analysis."""
        if Picture.waiting().exists():
            return PLACE_EVERY_SECONDS
        return PLACE_DEEP_EVERY_SECONDS if self.deeply and deep.batches_due(self.size + 1) > self.size else 0

    def is_deepening(self) -> bool:
        """Whether deep analyses are made, or will be once the model has come."""
        return self.download.share() is not None

    def stop(self) -> None:
        self.stopping.value = True
        self.download.stop()
        for process in self.processes:
            process.join()


@contextmanager
def worker_pool(size: int, deeply: bool) -> Iterator[WorkerPool]:
    weights.prepare()
    pool = WorkerPool(size, deeply and settings.DEEP)
    try:
        with enqueueing.without_workers():
            failures.retry_blameless()
            yield pool
    finally:
        pool.stop()


def _is_reading_again() -> bool:
    """Whether a stale picture that was brought again, and so is in its gallery already, has yet to be put right."""
    waiting, unplaced = Picture.waiting(), Picture.objects.filter(state=State.DONE, stacked=False)
    return any(
        rows.filter(priority__lt=Priority.BACKGROUND).exclude(stack=None).exists() for rows in (waiting, unplaced)
    )


@enqueueing.without_workers()
def work_until(done: Callable[[], bool], steps: Sequence[Step] = (), pool: WorkerPool | None = None) -> None:
    """Run these steps, rescore and place in this process, while the pool analyses. Workers may take their share."""
    placed_at, mend_at = 0.0, 0.0
    if pool:
        pool.scale()
        placing.load()  # while the pool reads its first pictures
    while True:
        if time.monotonic() >= mend_at:
            mend_at = time.monotonic() + CLOCK_SECONDS
            clock.mend()
        worked = sum(step() for step in steps)
        if pool:
            pool.scale()
        if not pool or time.monotonic() - placed_at >= pool.pause():
            placed_at = time.monotonic()
            for job in failures.kinds().values():
                job.free_abandoned()
            worked += analysis.queue_outdated() + deep.queue_outdated()
            rescoring.rescore_outdated(wait=True)
            while placing.place_next() >= placing.BATCH:
                pass
            if not (pool and _is_reading_again()) and done():
                return
        if not worked:
            time.sleep(LOOK_SECONDS)
