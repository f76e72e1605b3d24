"""Files sent through the site. Pictures are stored at once; a ZIP or a post file is left to a worker."""

import io
import posixpath
import uuid
from collections.abc import Callable, Iterable
from typing import Any, BinaryIO, cast

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from newsroom.core.text import clean_text
from newsroom.intake.archives import check_archive_size
from newsroom.intake.files import File, below, is_clutter
from newsroom.intake.importer import Importer
from newsroom.models import Arrival, Story, Upload
from newsroom.pipeline import enqueueing
from newsroom.storage.cleanup import discard
from ranking.errors import Refusal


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
    def carry_on() -> None:
        upload.renew()
        enqueueing.wake()

    def open_stored() -> BinaryIO:
        try:
            return cast(BinaryIO, default_storage.open(upload.path).file)
        except FileNotFoundError:
            raise Refusal("The uploaded file is missing from storage. Add it again.") from None

    importer = Importer(upload.story, on_saved=carry_on)
    importer.take([_file(upload.story, upload.name, open_stored)])
    with transaction.atomic():
        if upload.finish():
            discard([upload.path])
            Upload.objects.filter(pk=upload.pk).update(reason=" ".join(dict.fromkeys(importer.notes.values()))[:500])


def _file(story: Story, name: str, open_file: Callable[[], Any]) -> File:
    def beside(relative: str) -> File:
        target = posixpath.join(posixpath.dirname(name), below(relative))
        return _file(story, target, lambda: _earlier(story, target))

    return File(name, open_file, beside, identity=name, named="/" not in name)


def _earlier(story: Story, name: str) -> BinaryIO:
    """A picture that came through the site before the post file that names it."""
    arrival = Arrival.objects.filter(story=story, file=Arrival.key_of(name), picture__erased=False).last()
    if arrival is None or arrival.picture is None:
        refused = Arrival.objects.filter(story=story, key=Arrival.key_of(name)).values_list("reason", flat=True).first()
        raise Refusal(
            refused or "It was not among the uploaded files. Drop the post file's whole folder, or a ZIP of it."
        )
    return io.BytesIO(arrival.picture.read())
