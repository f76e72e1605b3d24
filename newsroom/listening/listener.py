"""The listening process. Each job that is due gets a thread, so that a slow server holds up nothing else.

All progress is in the database, and is written with the posts it stands for. The process may be killed at any time.
"""

import logging
import time
from collections.abc import Callable, Iterator
from functools import partial
from threading import Thread

from django.db import connections

from newsroom.listening import labelling, polling, rechecking, streaming
from newsroom.listening.networks import CLIENTS
from newsroom.models.sources import Kind, Source
from ranking import prepared
from ranking.locks import exclusive

log = logging.getLogger(__name__)

TICK_SECONDS = 1
MAX_THREADS = 24  # each holds a database connection
CRASH_WAIT_SECONDS = 5

Job = Callable[[], object]


def run() -> None:
    """A second listener on one database waits here, and takes over if the first dies."""
    with exclusive("listener"):
        threads: dict[str, Thread] = {}
        while True:
            threads = {name: thread for name, thread in threads.items() if thread.is_alive()}
            for name, job in due_jobs():
                if name not in threads and len(threads) < MAX_THREADS:
                    threads[name] = Thread(target=_work, args=(job,), name=name, daemon=True)
                    threads[name].start()
            time.sleep(TICK_SECONDS)


def due_jobs() -> Iterator[tuple[str, Job]]:
    """Jobs of one name never run at once. All of X's share one, so that together they cannot pass a cap."""
    for pk, kind in prepared.fetch(lambda: Source.due().values_list("pk", "kind")):
        if kind == Kind.BLUESKY:
            yield "stream", streaming.listen
        else:
            yield kind if kind in (Kind.X, Kind.BLUESKY_SEARCH) else f"source {pk}", partial(polling.poll, pk)
    for network in CLIENTS:
        if rechecking.is_due(network):
            yield network, partial(rechecking.recheck, network)
    if labelling.is_due():
        yield "labels", labelling.label_next


def _work(job: Job) -> None:
    try:
        job()
    except Exception:
        log.exception("A listening job failed, and will be run again")
        time.sleep(CRASH_WAIT_SECONDS)
    finally:
        connections.close_all()
