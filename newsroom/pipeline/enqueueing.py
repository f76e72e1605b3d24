"""Recording that there is work to do, and telling the workers."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from newsroom.core.queue import enqueue
from newsroom.models import Arrival, Copy, Upload, Video
from newsroom.models.sending import Send
from newsroom.pipeline import deepening, placing, relevance
from ranking import prepared
from ranking.models import Job

_held_back = ContextVar("held_back", default=False)


def mark_dirty(copies: QuerySet[Copy]) -> None:
    """Have these copies' entries derived again. Call it in the transaction that outdates them, so a crash heals."""
    if copies.update(dirty=True, failed_at=None):
        wake()


def retry(jobs: QuerySet[Any]) -> int:
    """Queue some of a kind of job's `retryable` rows again, and return how many they were."""
    if count := jobs.update(**Job.fresh()):
        wake()
    return count


def wake() -> None:
    """Tell the workers of whatever is due, once the caller's transaction has made it visible to them."""
    if not _held_back.get():
        transaction.on_commit(_send)


def send(task: str) -> None:
    """As `wake`, for a caller who knows the one task that has work."""
    if not _held_back.get():
        transaction.on_commit(lambda: enqueue(task))


def wake_analysis() -> None:
    # One message for each batch that is due, up to a process a core.
    for _ in range(deepening.batches_due(settings.JOBS) or placing.has_work()):
        enqueue("newsroom.tasks.rank_pictures")


@contextmanager
def without_workers() -> Iterator[None]:
    """Send no message, since the caller does the work itself. Should it die first, the sweep sends one."""
    token = _held_back.set(True)
    try:
        yield
    finally:
        _held_back.reset(token)


def _send() -> None:
    if Upload.count_due(1):
        enqueue("newsroom.tasks.unpack_uploads")
    if Arrival.count_due(1):
        enqueue("newsroom.tasks.fetch_pictures")
    for _ in range(Video.count_due(settings.JOBS)):
        enqueue("newsroom.tasks.extract_stills")
    if prepared.exists(relevance.due):
        enqueue("newsroom.tasks.update_relevance")
    if Send.count_due(1):
        enqueue("newsroom.tasks.send_pictures")
    wake_analysis()
