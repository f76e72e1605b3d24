"""Locks that span every process on one database, and that die with their holder."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import Error, connection
from filelock import FileLock, Timeout


@contextmanager
def exclusive(name: str, wait: bool = True) -> Iterator[bool]:
    """Hold the named lock, and yield whether it was had, which is always so when waiting.

    It is not a transaction, so others keep writing meanwhile. Take it before opening one, and never twice over.
    """
    with (_advisory if connection.vendor == "postgresql" else _file)(name, wait) as held:
        yield held


@contextmanager
def _file(name: str, wait: bool) -> Iterator[bool]:
    # SQLite means one machine, so a file serves.
    lock = FileLock(settings.HOME / "locks" / name)
    with suppress(Timeout):
        lock.acquire(blocking=wait, poll_interval=0.01)
    try:
        yield lock.is_locked
    finally:
        lock.release()


@contextmanager
def _advisory(name: str, wait: bool) -> Iterator[bool]:
    key = [zlib.crc32(name.encode())]
    with connection.cursor() as cursor:
        cursor.execute("SELECT true FROM pg_advisory_lock(%s)" if wait else "SELECT pg_try_advisory_lock(%s)", key)
        (held,) = cursor.fetchone()
    try:
        yield held
    finally:
        if held:
            # A connection that broke has given the lock up already.
            with suppress(Error), connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_unlock(%s)", key)
