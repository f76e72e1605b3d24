"""The Celery app, and the way to tell its workers that there is something to do."""

import logging
from typing import Any

from celery import Celery, bootsteps
from django.conf import settings
from kombu.exceptions import KombuError
from kombu.transport import TRANSPORT_ALIASES

log = logging.getLogger(__name__)

# The default queue has a process a core. This one has threads, for work that mostly waits.
WAITING_QUEUE = "waiting"

TRANSPORT_ALIASES["spool"] = "newsroom.spool:Transport"
app = Celery("photodesk")
app.config_from_object("django.conf:settings", namespace="CELERY")


def nudge(task: Any, *args: Any) -> None:
    """Send a task that finds its work in the database, and that a periodic task would send anyway.

    So a broker that is down is no error, and a message that waits long expires rather than piles up.
    """
    try:
        task.apply_async(args, expires=3, retry=False)
    except (KombuError, OSError) as error:
        log.warning("Could not reach the workers: %s", error)


class Clock(bootsteps.StartStopStep):
    """Sends the periodic tasks. They are safe to repeat, so every worker may, and no single scheduler is needed."""

    requires = ("celery.worker.components:Timer",)

    def start(self, worker: Any) -> None:
        for name, seconds in settings.PERIODIC_TASKS.items():
            worker.timer.call_repeatedly(seconds, nudge, (app.tasks[name],))


app.steps["worker"].add(Clock)
