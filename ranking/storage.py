"""Files on disk that are either whole or absent, and threads to wait for any storage on."""

import errno
import hashlib
import os
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

from ranking.faults import UnusableFile
from ranking.files import atomic_write


class DiskStorage(FileSystemStorage):
    """Saving replaces a file in one step, as S3 does, so a killed process or a full disk leaves no half of one."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _open(self, name: str, mode: str = "rb") -> File:
        path = Path(self.path(name))
        if not stat.S_ISREG(path.stat().st_mode):  # opening a pipe would wait for ever
            raise OSError(errno.ENXIO, "Not an ordinary file", str(path))
        return File(path.open(mode))

    def _save(self, name: str, content: File) -> str:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            with suppress(OSError):
                path.rmdir()  # only an empty one gives way
        with atomic_write(path) as out:
            out.writelines(content.chunks())
        return name


def keep(name: str, content: File) -> bool:
    """Store a file that is named by its SHA-256, and return False if it was there. One that is spoilt is replaced."""
    if default_storage.exists(name) and not _is_spoilt(name):
        return False
    try:
        default_storage.save(name, content)
    except IsADirectoryError as error:
        raise UnusableFile(error) from None
    return True


def _is_spoilt(name: str) -> bool:
    if not isinstance(default_storage, DiskStorage):  # S3 checks its own, and looking would cost a download
        return False
    with suppress(OSError), default_storage.open(name) as file:
        return not name.endswith(hashlib.file_digest(file, "sha256").hexdigest())
    return True


@cache
def storage_threads(count: int = 2) -> ThreadPoolExecutor:
    """They keep a core from idling while storage answers. They last, since each makes its own connection to S3."""
    return ThreadPoolExecutor(count, "storage")


os.register_at_fork(after_in_child=storage_threads.cache_clear)  # threads do not cross a fork
