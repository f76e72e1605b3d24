"""Finding files that are missing, unreadable, altered, orphaned or unused, while the site runs."""

import hashlib
import io
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from django.core.files.storage import default_storage
from django.db import connection
from django.utils import timezone
from more_itertools import chunked
from PIL import Image

from newsroom.models.operations import Discard
from newsroom.storage import cleanup, inventory, leftovers
from ranking.faults import UnusableFile, one_file
from ranking.locks import exclusive
from ranking.models import Picture, Priority, State

MISSING, ALTERED, ORPHANED, UNUSED, DAMAGED = "missing", "altered", "orphaned", "unused", "damaged"
UNREADABLE = "unreadable"
# Intake writes a file before its row, so a new orphan gets a moment to be claimed, and an hour before it is removed.
SETTLE_SECONDS = 2
YOUNG = timedelta(hours=1)


@dataclass(frozen=True)
class Fault:
    kind: str
    path: str

    def __str__(self) -> str:
        return f"{self.kind}\t{self.path}"


def faults(on_file: Callable[[], object] = lambda: None) -> Iterator[Fault]:
    yield from _database_faults()
    for fault in inventory.in_parallel(_examine, inventory.expected()):
        on_file()
        if fault and inventory.is_needed(fault.path):
            yield fault
    closed: list[str] = []
    stored = inventory.stored(on_unreadable=closed.append)
    suspects = [path for paths in chunked(stored, 1000) for path in _unclaimed(paths)]
    yield from (Fault(UNREADABLE, f"{folder}/") for folder in closed)
    unused = leftovers.unused()
    if suspects or unused:
        time.sleep(SETTLE_SECONDS)
    yield from (Fault(UNUSED, path) for path in sorted(unused and unused & leftovers.unused()))
    for paths in chunked(suspects, 1000):
        yield from (Fault(ORPHANED, path) for path in _unclaimed(paths) if default_storage.exists(path))


def repair(fault: Fault) -> str:
    """Mend what can be mended, and say how, or return "". Only a backup can bring back an original."""
    if fault.kind == ORPHANED:
        with suppress(FileNotFoundError, UnusableFile), one_file():
            if timezone.now() - default_storage.get_modified_time(fault.path) > YOUNG:
                cleanup.discard([fault.path])
                return "removed"
    elif fault.kind == UNUSED:
        rows = Picture.objects.filter(sha256=inventory.name_of(fault.path), erased=False)
        with exclusive(leftovers.ANALYTICS):
            leftovers.release_illustrations()
        leftovers.release(list(rows.filter(created_at__lt=timezone.now() - YOUNG).values_list("pk", flat=True)))
        return "" if rows.exists() else "removed"
    elif fault.kind != DAMAGED and not inventory.is_original(fault.path):
        picture = Picture.objects.filter(sha256=inventory.name_of(fault.path)).exclude(state=State.REFUSED).first()
        if picture and not _examine(picture.path()):
            Picture.objects.filter(pk=picture.pk).update(priority=Priority.BACKGROUND, **Picture.fresh())
            return "the workers will make it again"
    return ""


def _database_faults() -> Iterator[Fault]:
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA quick_check")
            yield from (Fault(DAMAGED, f"database: {words}") for (words,) in cursor.fetchall() if words != "ok")


def _examine(path: str) -> Fault | None:
    try:
        with one_file(), default_storage.open(path) as file:
            if inventory.is_original(path):
                sound = not inventory.is_altered(path, hashlib.file_digest(file, "sha256").hexdigest())
            else:
                sound = path.startswith("uploads/") or _is_whole_jpeg(file.read())
    except FileNotFoundError:
        return Fault(MISSING, path)
    except UnusableFile:
        return Fault(UNREADABLE, path)
    return None if sound else Fault(ALTERED, path)


def _is_whole_jpeg(data: bytes) -> bool:
    """Renditions have no recorded hash, since any release may make them anew."""
    try:
        with Image.open(io.BytesIO(data), formats=["JPEG"]) as image:
            image.draft("L", (1, 1))
            image.load()
    except (OSError, Image.DecompressionBombError):
        return False
    return data.endswith(b"\xff\xd9")


def _unclaimed(paths: list[str]) -> list[str]:
    leaving = Discard.objects.filter(path__in=paths).values_list("path", flat=True)
    return sorted(set(paths) - inventory.wanted(paths) - set(leaving))
