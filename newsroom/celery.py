"""What a Celery worker starts from."""

import os
from typing import Any

import billiard
from celery import bootsteps, signals
from django.conf import settings
from django.db import close_old_connections, connection

from newsroom.core.memory import give_back
from newsroom.core.queue import app, enqueue

NICENESS = 10


class Clock(bootsteps.StartStopStep):
    """Sends the periodic tasks of its own queues. They are safe to repeat, so no single scheduler is needed."""

    requires = ("celery.worker.components:Timer",)

    def start(self, worker: Any) -> None:
        for name, seconds in settings.PERIODIC_TASKS.items():
            if app.amqp.router.route({}, name)["queue"].name in app.amqp.queues.consume_from:
                worker.timer.call_repeatedly(seconds, enqueue, (name,))


@signals.worker_process_init.connect
def _yield_to_pages(**_: Any) -> None:
    """Analysis fills every core, and a person who waits for a page comes first."""
    os.nice(NICENESS)


@signals.task_prerun.connect
def _check_connection(**_: Any) -> None:
    close_old_connections()


@signals.task_postrun.connect
def _tidy(**_: Any) -> None:
    if connection.vendor == "sqlite" and connection.connection:
        connection.connection.execute("PRAGMA shrink_memory")  # each of a worker's threads has a cache of pages
    give_back()


app.steps["worker"].add(Clock)
# On macOS the pool's processes are spawned, and without this Celery assumes that they inherit its table of tasks.
if billiard.get_start_method() != "fork":
    os.environ["FORKED_BY_MULTIPROCESSING"] = "1"
