"""A supervisor's word that its processes run, how far the deep model is, and a line of progress for the log."""

import logging
import shutil
import socket
import time
import uuid
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import timedelta
from subprocess import Popen
from threading import Event, Thread

from django.db import Error, connection
from django.utils import timezone

from newsroom.models.operations import Process
from newsroom.operations import status
from newsroom.operations.deep_model import Download

log = logging.getLogger(__name__)

BEAT_SECONDS = 10
LOOK_SECONDS = 0.5
# A process that went silent stays on the page this long, so that its loss is noticed.
REMEMBERED = timedelta(hours=1)


@contextmanager
def beating(running: Mapping[str, Popen[bytes]]) -> Iterator[None]:
    """`running` is the supervisor's own table, which it keeps changing. A thread, so that no slow query delays it."""
    stop = Event()
    thread = Thread(target=_beat, args=(running, stop), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(2)


def _beat(running: Mapping[str, Popen[bytes]], stop: Event) -> None:
    supervisor, tesseract = uuid.uuid4().hex, shutil.which("tesseract") is not None
    seen: dict[str, Popen[bytes]] = {}
    starts: Counter[str] = Counter()
    beaten_at, logged_at = 0.0, time.monotonic()
    download, share = Download(), None
    while not stop.wait(LOOK_SECONDS):
        now = dict(running)
        started = [name for name, process in now.items() if seen.get(name) is not process]
        starts.update(started)
        seen |= now
        before, due = share, started or time.monotonic() - beaten_at >= BEAT_SECONDS
        if due or share != 1:
            share = download.share() if now.keys() & {"worker", "web"} else None
        if not due and share == before:
            continue
        beaten_at = time.monotonic()
        own = {"supervisor": supervisor, "host": socket.gethostname(), "tesseract": tesseract, "deep_model": share}
        try:
            Process.objects.bulk_create(
                [Process(name=name, restarts=starts[name] - 1, **own) for name in now],
                update_conflicts=True,
                unique_fields=["supervisor", "name"],
                update_fields=["seen_at", "restarts", "deep_model"],
            )
            if "worker" in now and beaten_at - logged_at >= status.RATE_SECONDS:
                logged_at = beaten_at
                _log_progress(share)
        except Error as error:
            log.warning("The database cannot be used: %s", str(error).strip().partition("\n")[0])
            connection.close()
    download.stop()
    with suppress(Error):
        Process.objects.filter(supervisor=supervisor).delete()
    connection.close()


def _log_progress(share: float | None) -> None:
    if share not in (None, 1):
        log.info("Downloading the deep model: %s.", f"{share:.0%}")
    rate, queues = status.pictures_a_second(), [queue for queue in status.queues() if queue.waiting]
    if rate or queues:
        waiting = ", ".join(f"{queue.name.lower()} {queue.waiting}" for queue in queues)
        log.info("%.1f pictures a second. Waiting: %s.", rate, waiting or "nothing")


def forget_old() -> None:
    Process.objects.filter(seen_at__lt=timezone.now() - REMEMBERED).delete()
