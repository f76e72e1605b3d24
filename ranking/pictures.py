"""Storing a picture's bytes, once."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from ranking.errors import Refusal
from ranking.models import Picture, Priority, State
from ranking.storage import keep
from ranking.vision.limits import MAX_BYTES
from ranking.vision.signatures import NOT_A_PICTURE, SIGNATURE

# Small enough to keep a batch of them in memory, and above nearly all that networks serve.
SPARE_BYTES = 2 * 2**20
FILE_MISSING = "Its stored file is missing. Add it again."
SIGNATURE_BYTES = 32


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise Refusal(f"The file is over the limit of {MAX_BYTES >> 20} MB.")
    if not size:
        raise Refusal("The file is empty.")


def check_signature(start: bytes) -> None:
    """No decoder is asked, since one may crash, and only a worker can afford to."""
    if not SIGNATURE.match(start):
        raise Refusal(NOT_A_PICTURE)


def write(data: bytes) -> Picture:
    """Put the bytes in storage, and return an unsaved row for `register`.

    The file comes first, so that no row ever names a file that is not there.
    """
    check_size(len(data))
    check_signature(data)
    picture = Picture(sha256=hashlib.sha256(data).hexdigest(), size=len(data))
    if not keep(picture.path(), ContentFile(data)) and len(data) <= SPARE_BYTES:
        picture.spare = data
    return picture


def register(written: Sequence[Picture], priority: int) -> dict[str, int]:
    """Queue the pictures that are new or stale for analysis, and return every one's id by its hash."""
    for picture in written:
        picture.priority = priority
    # In one order, so that two transactions with the same pictures cannot deadlock.
    Picture.objects.bulk_create(sorted(written, key=lambda picture: picture.sha256), ignore_conflicts=True)
    rows = Picture.objects.filter(sha256__in=[picture.sha256 for picture in written])
    found = list(rows.only("sha256", "erased", "state", "reason", "priority", "stale"))
    revived = [row.pk for row in found if row.erased or row.stale or row.reason == FILE_MISSING]
    if again := [*revived, *(row.pk for row in found if row.state == State.WAITING and row.priority > priority)]:
        Picture.objects.filter(pk__in=revived).update(erased=False, stale=False, **Picture.fresh())
        Picture.objects.filter(pk__in=again).update(priority=priority)
    unread = {row.sha256 for row in found if row.erased or row.state == State.WAITING}
    for picture in written:
        # The file that `write` found may have gone since, with the last story that had it.
        if picture.spare and picture.sha256 in unread and not default_storage.exists(picture.path()):
            default_storage.save(picture.path(), ContentFile(picture.spare))
    return {row.sha256: row.pk for row in found}


def preview_of(picture: Picture) -> bytes | None:
    """Made from the original if the stored one cannot be read. None if neither can."""
    with suppress(FileNotFoundError, Refusal):
        return picture.read("preview")
    from ranking.vision import renditions
    from ranking.vision.decode import decode

    with suppress(FileNotFoundError, Refusal):
        return renditions.preview(decode(picture.read()))
    return None


def store(data: bytes, priority: int = Priority.BULK) -> Picture:
    picture = write(data)
    return Picture.objects.get(pk=register([picture], priority)[picture.sha256])
