"""Removing stored files. The intent is committed with the rows' change, so a crash leaves no file behind or lacking."""

import logging
from collections.abc import Collection
from functools import lru_cache

from django.core.files.storage import default_storage
from django.db import transaction
from more_itertools import chunked

from newsroom.models import Story
from newsroom.models.operations import Discard
from newsroom.storage import inventory
from ranking import prepared
from ranking.faults import UnusableFile, one_file
from ranking.locks import exclusive

log = logging.getLogger(__name__)

# A backup holds this lock, so that every file that its snapshot names stays until it is copied.
REMOVAL = "removal"
FILE_BATCH_SIZE = 150


def discard(paths: Collection[str]) -> None:
    """Remove files once the caller's transaction commits or, during a backup, when that ends."""
    Discard.objects.bulk_create(Discard(path=path) for path in paths)
    if paths:
        transaction.on_commit(lambda: flush(len(paths)), robust=True)


def flush(most: int = 10 * FILE_BATCH_SIZE) -> int:
    """Remove discarded files, newest first, and return how many they were. One that will not go is kept for later."""
    if not prepared.exists(lambda: Discard.objects.all()):
        return 0
    count = 0
    with exclusive(REMOVAL, wait=False) as held:
        rows = list(Discard.objects.order_by("-pk").values_list("pk", "path")[:most]) if held else []
        for batch in chunked(rows, FILE_BATCH_SIZE):
            paths = {path for _, path in batch}
            with transaction.atomic():
                pause_intake()
                # The same bytes may have been brought again meanwhile.
                stuck = set(inventory.in_parallel(_remove, paths - inventory.wanted(paths)))
                count += Discard.objects.filter(pk__in=[pk for pk, path in batch if path not in stuck]).delete()[0]
    return count


def _remove(path: str) -> str | None:
    """Returns the path if the file is still there."""
    try:
        with one_file():
            default_storage.delete(path)
    except UnusableFile:
        _warn_once(path)
        return path
    return None


@lru_cache(maxsize=10_000)
def _warn_once(path: str) -> None:
    log.warning("The stored file %s cannot be removed. Check its permissions, or remove it by hand.", path)


def pause_intake() -> None:
    """Until the caller's transaction ends, no story takes up a picture."""
    list(Story.objects.select_for_update(no_key=True).order_by("pk").values_list("pk"))
