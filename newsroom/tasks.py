"""The pipeline as Celery tasks: unpack, fetch, analyse, place, rescore.

No task is told what to work on. Each takes the most urgent work from the database, so a live picture overtakes an
import, and a message that is lost or comes twice changes nothing.
"""

import time
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.db import transaction

from newsroom import placing, rescoring
from newsroom.celery import WAITING_QUEUE, app, nudge
from newsroom.models import Arrival, Upload
from ranking import analysis
from ranking.models import Picture

# A task hands its process back this often, so that other kinds of task get their turn.
TURN_SECONDS = 5


def take_turn(task: Any, step: Callable[[], int]) -> None:
    end = time.monotonic() + TURN_SECONDS
    while step():
        if time.monotonic() > end:
            nudge(task)
            return


@app.task(queue=WAITING_QUEUE)
def unpack_uploads() -> None:
    from newsroom.intake.uploads import unpack_next

    take_turn(unpack_uploads, unpack_next)


@app.task(queue=WAITING_QUEUE)
def fetch_pictures() -> None:
    from newsroom.intake.fetching import fetch_next

    take_turn(fetch_pictures, lambda: fetch_next(wake_analysis))


# A picture that hangs its worker is then killed with it, and counted like one that crashes it.
@app.task(time_limit=300)
def rank_pictures() -> None:
    take_turn(rank_pictures, lambda: analysis.analyse_next() + placing.place_next(wait=False) or placing.place_next())


@app.task
def rescore_stories() -> None:
    rescoring.rescore_outdated()
    wake_analysis()


@app.task(queue=WAITING_QUEUE)
def sweep() -> None:
    """Send word of all that waits, which covers every message lost and every worker killed."""
    for job in (Upload, Arrival, Picture):
        job.free_abandoned()
    analysis.queue_outdated()
    if rescoring.outdated().exists():
        nudge(rescore_stories)
    wake()


def wake() -> None:
    """Tell the workers of whatever is due, once the caller's transaction has made it visible to them."""

    def send() -> None:
        if Upload.due().exists():
            nudge(unpack_uploads)
        if Arrival.due().exists():
            nudge(fetch_pictures)
        wake_analysis()

    transaction.on_commit(send)


def wake_analysis() -> None:
    # One message for each batch that is due, up to a process a core.
    for _ in range(analysis.batches_due(settings.JOBS) or placing.has_work()):
        nudge(rank_pictures)
