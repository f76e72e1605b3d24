"""Keeping whole files and whole pictures from adding up in memory."""

import ctypes
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import RLock
from typing import IO

from django.conf import settings

from newsroom.core.crew import aside, give_way

SMALL_BYTES = 2**17
# A larger spool goes to the disk at once. The kernel would save them up, and its one long write holds up every commit.
SYNCED_BYTES = 2**23
MAX_REST_SECONDS = 0.2

_turn = RLock()
# Only glibc has it, and only glibc keeps what has been freed.
_trim = getattr(ctypes.CDLL(None), "malloc_trim", lambda _: None)


@contextmanager
def converting() -> Iterator[None]:
    """A process holds one original or its pixels at a time. Whatever is large must be in a `spool` by the end."""
    with aside(), _turn:
        start = time.thread_time()
        try:
            yield
        finally:
            give_back()
            # Searching or copying a large file stops every other thread, so one must not follow hard on another.
            give_way(min(time.thread_time() - start, MAX_REST_SECONDS))


def give_back() -> None:
    _trim(0)


def spool() -> IO[bytes]:
    """A file with no name. It is in the home, since the system's temporary folder may itself be memory."""
    return tempfile.SpooledTemporaryFile(SMALL_BYTES, dir=str(settings.HOME))


@contextmanager
def filling() -> Iterator[IO[bytes]]:
    """A spool that is left open at its start for a response to close, unless writing it fails."""
    out = spool()
    try:
        yield out
        if out.tell() > SYNCED_BYTES:
            out.flush()
            with aside():
                os.fsync(out.fileno())
        out.seek(0)
    except BaseException:
        out.close()
        raise
