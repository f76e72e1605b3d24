"""What a Celery worker starts from."""

from typing import Any

from celery import bootsteps
from django.conf import settings

from newsroom.core.queue import app, enqueue


class Clock(bootsteps.StartStopStep):
    """Sends the periodic tasks. They are safe to repeat, so every worker may, and no single scheduler is needed."""

    requires = ("celery.worker.components:Timer",)

    def start(self, worker: Any) -> None:
        for name, seconds in settings.PERIODIC_TASKS.items():
            worker.timer.call_repeatedly(seconds, enqueue, (name,))


app.steps["worker"].add(Clock)
