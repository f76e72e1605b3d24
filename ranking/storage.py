"""Files on disk that are either whole or absent, and threads to wait for any storage on."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from django.core.files import File
from django.core.files.storage import FileSystemStorage

from ranking.files import atomic_write


class DiskStorage(FileSystemStorage):
    """Saving replaces a file in one step, as S3 does, so a killed process or a full disk leaves no half of one."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: File) -> str:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as out:
            out.writelines(content.chunks())
        return name


@cache
def storage_threads(count: int = 2) -> ThreadPoolExecutor:
    """They keep a core from idling while storage answers. They last, since each makes its own connection to S3."""
    return ThreadPoolExecutor(count, "storage")


os.register_at_fork(after_in_child=storage_threads.cache_clear)  # threads do not cross a fork
