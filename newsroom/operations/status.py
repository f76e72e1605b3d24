"""How the site is doing, read from the database, so that it covers every machine."""

import shutil
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import Count, Max, Min, QuerySet, Sum
from django.utils import timezone

from newsroom.models.operations import Process
from newsroom.models.services import Services
from newsroom.models.sources import Source
from newsroom.operations import failures
from ranking import predicting
from ranking.models import DeepAnalysis, Picture, Priority, Sketch, State

RATE_SECONDS = 60
MAX_A_SECOND = 1000  # bounds the rows that are read to find the rate
LOW_DISK_BYTES = 2 * 2**30
LATE = timedelta(minutes=10)


@dataclass(frozen=True)
class Queue:
    name: str
    waiting: int
    # When the earliest of them became due, or will once its lease or back-off ends.
    since: datetime | None

    @property
    def age_seconds(self) -> float:
        return max(0, round((timezone.now() - self.since).total_seconds(), 1)) if self.since else 0


@dataclass(frozen=True)
class Disk:
    pictures: int
    originals_bytes: int
    database_bytes: int
    free_bytes: int
    total_bytes: int


@dataclass(frozen=True)
class Status:
    queues: list[Queue]
    pictures_a_second: float
    processes: list[Process]
    failures: list[failures.Failure]
    dead_sources: list[Source]
    disk: Disk
    live_model: int | None
    deep_model: float | None
    setup: str
    problems: list[str]

    @property
    def waiting(self) -> int:
        return sum(queue.waiting for queue in self.queues)

    @property
    def oldest(self) -> Queue:
        return max(self.queues, key=lambda queue: queue.age_seconds)

    @property
    def workers(self) -> list[Process]:
        return [process for process in self.processes if process.name == "worker" and process.running]

    @property
    def tesseract(self) -> bool:
        """On every worker or, with none running, on this machine."""
        return all(worker.tesseract for worker in self.workers) if self.workers else bool(shutil.which("tesseract"))


def status() -> Status:
    disk, key = _disk(), predicting.live_key()
    parts = [connection.display_name, "Redis" if settings.REDIS_URL else "a queue on disk"]
    return Status(
        queues=queues(),
        pictures_a_second=pictures_a_second(),
        processes=list(Process.objects.order_by("host", "name", "pk")),
        failures=failures.failures(),
        dead_sources=Source.dead(),
        disk=disk,
        live_model=predicting.version_of(key),
        deep_model=Process.deep_model_share(),
        setup=", ".join([*parts, "files on S3" if settings.S3_BUCKET else "files on disk"]),
        problems=_problems(disk),
    )


def queues() -> list[Queue]:
    waiting: dict[str, QuerySet[Any]] = {}
    for kind, model in failures.kinds().items():
        # Without the deep model its jobs would only look late.
        if model is not DeepAnalysis or Process.deep_model_share() == 1:
            waiting[failures.name_of(kind)] = model.waiting()
        if model is Picture:
            waiting["Pictures to stack"] = Picture.objects.filter(state=State.DONE, stacked=False)
    return [Queue(name, **rows.aggregate(waiting=Count("pk"), since=Min("due_at"))) for name, rows in waiting.items()]


def pictures_a_second() -> float:
    """Stacked, which is the last step before the gallery."""
    last = Sketch.objects.aggregate(last=Max("pk"))["last"] or 0
    recent = Sketch.objects.filter(
        pk__gt=last - MAX_A_SECOND * RATE_SECONDS, created_at__gt=timezone.now() - timedelta(seconds=RATE_SECONDS)
    )
    return round(recent.count() / RATE_SECONDS, 2)


def _disk() -> Disk:
    stored = Picture.objects.filter(erased=False).aggregate(count=Count("pk"), size=Sum("size", default=0))
    size = {
        "postgresql": "SELECT pg_database_size(current_database())",
        "sqlite": "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
    }
    with connection.cursor() as cursor:
        cursor.execute(size[connection.vendor])
        (database,) = cursor.fetchone()
    usage = shutil.disk_usage(settings.HOME if settings.S3_BUCKET else settings.MEDIA_ROOT)
    return Disk(stored["count"], stored["size"], database, usage.free, usage.total)


def _problems(disk: Disk) -> list[str]:
    late = Picture.waiting().filter(priority=Priority.LIVE, due_at__lt=timezone.now() - LATE)
    checks = {
        "No worker is running, so no picture is ranked. Start `photodesk worker`.": not Process.workers().exists(),
        "Redis does not answer, or its certificate is refused, so the workers hear of no work.": not _broker_answers(),
        "Live pictures have waited over ten minutes. Add workers, or narrow the keywords.": late.exists(),
        "The disk is nearly full. Delete old stories, or make room.": disk.free_bytes < LOW_DISK_BYTES,
        "The keys of outside services cannot be read. Enter them again under Services.": Services.current().lost,
    }
    return [words for words, wrong in checks.items() if wrong]


def _broker_answers() -> bool:
    if not settings.REDIS_URL:
        return True
    import redis

    try:
        with redis.Redis.from_url(settings.REDIS_URL, socket_timeout=1, socket_connect_timeout=1, retry=None) as broker:
            return bool(broker.ping())
    except redis.RedisError:
        return False
