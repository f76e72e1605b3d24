"""Rows that are also work to do: leased, with their attempts counted."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any, Self

import psutil
from django.conf import settings
from django.db import InterfaceError, OperationalError, models, transaction
from django.db.models import F, Q
from django.utils import timezone

from ranking import faults, prepared
from ranking.errors import Refusal

log = logging.getLogger(__name__)

PUT_OFF_SECONDS = 5


class State(models.TextChoices):
    WAITING = "waiting"
    DONE = "done"
    REFUSED = "refused"


class Priority(models.IntegerChoices):
    LIVE = 0
    BULK = 1
    BACKGROUND = 2


def in_seconds(seconds: float) -> datetime:
    return timezone.now() + timedelta(seconds=seconds)


class Job(models.Model):
    MAX_ATTEMPTS = 4
    LONGEST_WAIT = PUT_OFF_SECONDS  # between two attempts

    state = models.CharField(max_length=8, choices=State, default=State.WAITING)
    reason = models.TextField(blank=True)
    priority = models.SmallIntegerField(choices=Priority, default=Priority.BULK)
    attempts = models.SmallIntegerField(default=0)
    # When a lease or a back-off ends, and the row may be claimed again.
    due_at = models.DateTimeField(default=timezone.now)
    holder = models.CharField(max_length=300, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True
        indexes = [
            models.Index(fields=["priority", "id"], condition=Q(state="waiting"), name="%(class)s_waiting"),
            models.Index(fields=["id"], condition=Q(state="refused"), name="%(class)s_refused"),
        ]

    @classmethod
    def waiting(cls) -> models.QuerySet[Self]:
        return cls._default_manager.filter(state=State.WAITING)

    @classmethod
    def due(cls) -> models.QuerySet[Self]:
        return cls.waiting().filter(due_at__lte=prepared.now()).order_by("priority", "pk")

    @classmethod
    def count_due(cls, most: int) -> int:
        return len(prepared.fetch(lambda: cls.due().order_by().values_list("pk"), most))

    @classmethod
    def retryable(cls) -> models.QuerySet[Self]:
        """The refused rows that another try may cure."""
        return cls._default_manager.filter(state=State.REFUSED)

    @classmethod
    def blameless(cls) -> models.QuerySet[Self]:
        """The rows that were refused for a fault of the machine's, which may have passed."""
        return cls.retryable().filter(Q(reason=faults.SHORT_OF_MEMORY) | Q(reason__startswith=faults.UNUSABLE_FILE))

    @classmethod
    def claim(cls, count: int = 1, alone_after_failure: bool = True, **among: Any) -> list[Self]:
        """Lease the most urgent rows. One that was tried before goes alone, so a crash can be pinned on it."""
        while cls.due().filter(**among).exists():
            with transaction.atomic():
                jobs = list(cls.due().filter(**among).select_for_update(skip_locked=True, no_key=True)[:count])
                if not jobs:
                    break
                if jobs[0].attempts >= cls.MAX_ATTEMPTS:
                    jobs[0].refuse(jobs[0].reason or f"It stopped its worker {cls.MAX_ATTEMPTS} times.")
                    continue
                # A batch ends together, so urgent rows must not share one with others.
                jobs = [job for job in jobs if job.priority == jobs[0].priority]
                limit = 1 if alone_after_failure else cls.MAX_ATTEMPTS
                jobs = [job for job in jobs if job.attempts < limit] if jobs[0].attempts < limit else jobs[:1]
                cls._default_manager.filter(pk__in=[job.pk for job in jobs]).update(
                    attempts=F("attempts") + 1,
                    due_at=in_seconds(settings.LEASE_SECONDS),
                    holder=f"{socket.gethostname()}:{os.getpid()}",
                )
            for job in jobs:
                job.attempts += 1
            return jobs
        return []

    @classmethod
    def free_abandoned(cls) -> None:
        """End the leases of dead processes on this machine. Those of other machines run out by themselves."""
        for holder in set(prepared.fetch(lambda: cls.waiting().exclude(holder="").values_list("holder", flat=True))):
            host, _, pid = holder.rpartition(":")
            if host == socket.gethostname() and not _alive(int(pid)):
                cls.waiting().filter(holder=holder).update(holder="", due_at=timezone.now())

    @staticmethod
    def fresh() -> dict[str, Any]:
        """The values that put a row back in the queue, for `update`."""
        return {"state": State.WAITING, "reason": "", "attempts": 0, "holder": "", "due_at": timezone.now()}

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Settle a failure of the work inside: refuse bad input, and try anything else again."""
        try:
            with faults.one_file():
                yield
        except (OSError, OperationalError, InterfaceError) as error:
            # A full disk or a lost server is no fault of this row's, so it does not count against it.
            log.warning("%r is put off: %s", self, error)
            self._settle(attempts=self.attempts - 1, due_at=in_seconds(PUT_OFF_SECONDS))
            raise
        except Exception as error:
            if faults.is_lack_of_memory(error):
                log.warning("%r is put off: %s", self, faults.SHORT_OF_MEMORY)
                self.postpone(1, faults.SHORT_OF_MEMORY)
            elif isinstance(error, Refusal):
                self.refuse(str(error))
            else:
                log.exception("%r failed", self)
                self.postpone(1, f"It could not be processed ({type(error).__name__}).")

    def renew(self, *others: Self) -> None:
        ids = [job.pk for job in (self, *others)]
        self.due_at = in_seconds(settings.LEASE_SECONDS)
        type(self).waiting().filter(pk__in=ids).update(due_at=self.due_at)

    def finish(self, **values: Any) -> bool:
        """False when someone else has settled the row first, as happens when work is delivered twice."""
        return self._settle(state=State.DONE, reason="", **values)

    def refuse(self, reason: str) -> None:
        self._settle(state=State.REFUSED, reason=reason.replace("\0", ""))

    def postpone(self, seconds: float, reason: str) -> None:
        self._settle(due_at=in_seconds(seconds), reason=reason)

    def _settle(self, **values: Any) -> bool:
        return bool(type(self).waiting().filter(pk=self.pk).update(holder="", **values))


def _alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
