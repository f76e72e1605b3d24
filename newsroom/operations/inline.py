"""The pipeline's stages run by a command, on all cores and with no server."""

import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.connection import Connection

from django.conf import settings
from django.db import connections

from newsroom.operations import failures
from newsroom.operations.deep_model import Download
from newsroom.pipeline import deepening, enqueueing, placing, rescoring
from ranking import analysis, deep
from ranking.errors import Refusal
from ranking.models import Picture
from ranking.vision import weights

POLL_SECONDS = 0.02
LOOK_SECONDS = 0.06
# Placing costs less a picture in larger batches, and nobody watches a gallery here.
PLACE_EVERY_SECONDS = 2
PLACE_DEEP_EVERY_SECONDS = 0.5

# Does a batch of some work, and returns its size.
Step = Callable[[], int]


class WorkerPool:
    """Processes that analyse whatever waits. One that a picture crashes is replaced."""

    def __init__(self, size: int, deeply: bool) -> None:
        self.context = multiprocessing.get_context("fork")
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
            process = self.context.Process(target=self._work, args=(os.getpid(), self.report), daemon=True)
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

    def _work(self, parent: int, report: Connection) -> None:
        # On Ctrl-C the batch in hand is finished, so that its pictures are not charged with an attempt.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        os.dup2(2, 1)  # whatever a library prints must not land among the results
        try:
            while not self.stopping.value and os.getppid() == parent:
                if not deepening.analyse_next(self.deeply):
                    if self.deeply:
                        deep.load()  # while the command stacks what the quick analysis has read
                    time.sleep(POLL_SECONDS)
        except Exception as error:
            report.send(f"Analysis stopped: {error}. Nothing is lost; run the command again to finish.")


@contextmanager
def worker_pool(size: int, deeply: bool) -> Iterator[WorkerPool]:
    weights.prepare()
    pool = WorkerPool(size, deeply and settings.DEEP)
    try:
        with enqueueing.without_workers():
            yield pool
    finally:
        pool.stop()


@enqueueing.without_workers()
def work_until(done: Callable[[], bool], steps: Sequence[Step] = (), pool: WorkerPool | None = None) -> None:
    """Run these steps, rescore and place in this process, while the pool analyses. Workers may take their share."""
    placed_at = 0.0
    if pool:
        pool.scale()
        placing.load()  # while the pool reads its first pictures
    while True:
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
            if done():
                return
        if not worked:
            time.sleep(LOOK_SECONDS)
