"""The Celery app, and the way to tell its workers that there is something to do."""

import logging
import time
from collections.abc import Callable

from celery import Celery
from kombu.exceptions import KombuError
from kombu.transport import TRANSPORT_ALIASES

log = logging.getLogger(__name__)

# A task hands its process back this often, so that other kinds of task get their turn.
TURN_SECONDS = 5

TRANSPORT_ALIASES["folder"] = "newsroom.core.broker:Transport"
app = Celery("photodesk")
app.config_from_object("django.conf:settings", namespace="CELERY")


def enqueue(task: str) -> None:
    """Send a task that finds its work in the database, and that a periodic task would send anyway.

    So a broker that is down is no error, and a message that waits long expires rather than piles up.
    It goes by name, so that the sender need not import the code that does the work.
    """
    try:
        app.send_task(task, expires=3, retry=False, ignore_result=True)
    except (KombuError, OSError) as error:
        log.warning("Could not reach the workers: %s", error)


def take_turn(task: str, step: Callable[[], int]) -> None:
    end = time.monotonic() + TURN_SECONDS
    while step():
        if time.monotonic() > end:
            enqueue(task)
            return
