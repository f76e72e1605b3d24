"""Uploaded exports, kept in storage while an admin confirms their columns."""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile

from newsroom.core.text import clean_text
from newsroom.intake.files import File
from ranking.errors import Refusal

FOLDER = "analytics"
KEPT_SECONDS = 24 * 3600
# For each of "file" and "pictures" that was sent: its name, and its path in storage.
Draft = dict[str, list[str]]


def sent(upload: UploadedFile) -> File:
    return _alone(clean_text(upload.name or "upload"), upload.open)


def keep(uploads: dict[str, UploadedFile | None]) -> Draft:
    _discard_abandoned()
    return {
        part: [sent(upload).name, default_storage.save(f"{FOLDER}/{time.time():.0f}-{uuid.uuid4().hex}", upload)]
        for part, upload in uploads.items()
        if upload
    }


def stored(name: str, path: str) -> File:
    def open_stored() -> Any:
        try:
            return default_storage.open(path).file
        except FileNotFoundError:
            raise Refusal("That upload has expired. Upload the file again.") from None

    return _alone(name, open_stored)


def discard(draft: Draft) -> None:
    for _, path in draft.values():
        default_storage.delete(path)


def _alone(name: str, open_file: Callable[[], Any]) -> File:
    def beside(relative: str) -> File:
        raise Refusal("It is a path, and no ZIP of pictures came with the export.")

    return File(name, open_file, beside, identity=name, named=True)


def _discard_abandoned() -> None:
    with suppress(FileNotFoundError):
        for name in default_storage.listdir(FOLDER)[1]:
            made = name.partition("-")[0]
            if made.isdecimal() and int(made) < time.time() - KEPT_SECONDS:
                default_storage.delete(f"{FOLDER}/{name}")
