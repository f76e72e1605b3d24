"""Files sent through the site. Pictures and videos are stored at once; a ZIP or a post file is left to a worker."""

import posixpath
import time
import uuid
from collections.abc import Callable, Iterable
from functools import cache, partial
from math import inf
from typing import Any, BinaryIO, cast

from django.conf import settings
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from newsroom.core.text import clean_text
from newsroom.intake.archives import check_archive_size
from newsroom.intake.files import File, below, is_clutter
from newsroom.intake.importer import Importer
from newsroom.intake.names import Missing, Names
from newsroom.models import Arrival, Story, Upload
from newsroom.pipeline import enqueueing
from newsroom.storage.cleanup import discard
from ranking.errors import Refusal
from ranking.faults import one_file
from ranking.models import State
from ranking.models.jobs import in_seconds

WAKE_SECONDS = 0.5  # workers that have been told carry on by themselves


def receive(story: Story, sent: Iterable[tuple[str, UploadedFile]]) -> None:
    """Take in files, each with its path below the folder that was dropped."""
    files = [(_file(story, clean_text(name), upload.open), upload) for name, upload in sent if not is_clutter(name)]
    later = [(file, upload) for file, upload in files if file.is_archive or file.is_table]
    for file, upload in later:
        try:
            check_archive_size(upload.size or 0)
        except Refusal as refusal:
            raise Refusal(f"{file.name}: {refusal}") from None
    # Pictures go first, since a post file may name them.
    Importer(story, on_saved=enqueueing.wake).take(file for file, _ in files if not (file.is_archive or file.is_table))
    for file, upload in later:
        path = default_storage.save(f"uploads/{uuid.uuid4().hex}", upload)
        Upload.objects.create(story=story, name=file.name, path=path)
    enqueueing.wake()


def unpack_next() -> int:
    uploads = Upload.claim()
    for upload in uploads:
        with upload.attempt():
            _unpack(upload)
    return len(uploads)


def _unpack(upload: Upload) -> None:
    woken = -inf

    def carry_on() -> None:
        nonlocal woken
        if upload.due_at and upload.due_at < in_seconds(settings.LEASE_SECONDS * 0.9):  # each write waits its turn
            upload.renew()
        if time.monotonic() - woken > WAKE_SECONDS:
            woken = time.monotonic()
            enqueueing.wake()

    importer = Importer(upload.story, on_saved=carry_on)
    importer.take([_file(upload.story, upload.name, partial(_open, upload.path))])
    with transaction.atomic():
        if upload.finish():
            failed = Upload.retryable().filter(story=upload.story_id, name=upload.name)
            discard([upload.path, *failed.values_list("path", flat=True)])
            failed.delete()
            Upload.objects.filter(pk=upload.pk).update(reason=" ".join(dict.fromkeys(importer.notes.values()))[:500])
            enqueueing.wake()


def _open(path: str) -> BinaryIO:
    try:
        with one_file():
            return cast(BinaryIO, default_storage.open(path).file)
    except FileNotFoundError:
        raise Refusal("The uploaded file is missing from storage. Add it again.") from None


def _file(story: Story, name: str, open_file: Callable[[], Any]) -> File:
    @cache
    def earlier() -> Names[str]:
        """The files that came through the site before this one, read or not."""
        rows = Arrival.objects.filter(story=story, remark=False).values_list("name", "key", "file")
        return Names((sent, sent) for sent, *keys in rows.iterator() if Arrival.key_of(sent) in keys)

    def beside(relative: str) -> File:
        if (found := earlier().find(posixpath.join(posixpath.dirname(name), below(relative)))) is None:
            raise Missing("It was not among the uploaded files. Drop the post file's whole folder, or a ZIP of it.")
        return _file(story, found, partial(_open_earlier, story, found))

    return File(name, open_file, beside, identity=name, named="/" not in name)


def _open_earlier(story: Story, name: str) -> BinaryIO:
    own, key = Arrival.objects.filter(story=story), Arrival.key_of(name)
    if arrival := own.filter(file=key).exclude(picture__erased=True).last():
        return _open((arrival.picture or arrival.video).path())
    refused = own.filter(key=key, state=State.REFUSED).first()
    raise Refusal(refused.reason if refused else "It has been removed. Add it again.")
