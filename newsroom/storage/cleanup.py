"""Removing stored files. The intent is committed with the rows' change, so a crash leaves no file behind or lacking."""

from collections.abc import Collection

from django.core.files.storage import default_storage
from django.db import transaction

from newsroom.models import Story
from newsroom.models.operations import Discard
from newsroom.storage import inventory
from ranking.locks import exclusive

# A backup holds this lock, so that every file that its snapshot names stays until it is copied.
REMOVAL = "removal"
FILE_BATCH_SIZE = 150


def discard(paths: Collection[str]) -> None:
    """Remove files once the caller's transaction commits or, during a backup, when that ends."""
    Discard.objects.bulk_create(Discard(path=path) for path in paths)
    if paths:
        transaction.on_commit(lambda: flush(len(paths)), robust=True)


def flush(most: int = 10 * FILE_BATCH_SIZE) -> int:
    """Remove discarded files, newest first, and return how many they were."""
    with exclusive(REMOVAL, wait=False) as held:
        rows = list(Discard.objects.order_by("-pk").values_list("pk", "path")[:most]) if held else []
        for batch in inventory.batches(rows, FILE_BATCH_SIZE):
            paths = {path for _, path in batch}
            with transaction.atomic():
                pause_intake()
                # The same bytes may have been brought again meanwhile.
                list(inventory.in_parallel(default_storage.delete, paths - inventory.wanted(paths)))
                Discard.objects.filter(pk__in=[pk for pk, _ in batch]).delete()
    return len(rows)


def pause_intake() -> None:
    """Until the caller's transaction ends, no story takes up a picture."""
    list(Story.objects.select_for_update(no_key=True).order_by("pk").values_list("pk"))
