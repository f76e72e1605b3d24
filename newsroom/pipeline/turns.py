"""Writing to a whole story without keeping its editors waiting."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from django.db import connection, connections, transaction
from more_itertools import chunked

from newsroom.models import Story

Part = TypeVar("Part")


def in_turns(story: Story, rows: Sequence[Any], size: int, write: Callable[[Sequence[Any]], object]) -> None:
    """Write `size` rows at a time under the story's lock. Whoever waits for it goes in between."""
    for batch in chunked(rows, size):
        with transaction.atomic():
            if Story.locking(story.pk):
                write(batch)


@contextmanager
def writing_behind(write: Callable[[Part], object]) -> Iterator[Callable[[Part], None]]:
    """Parts are written in order by another thread, so that the database and the caller have a core each.

    The last is written here, so a small job needs no thread and no second connection.
    """
    parts: list[Part] = []
    written: list[Future[object]] = []

    def take(part: Part) -> None:
        if parts:
            written.append(writer.submit(write, parts.pop()))
        parts.append(part)

    with ThreadPoolExecutor(1, initializer=_use_more_memory) as writer:
        try:
            yield take
        finally:
            if written:
                writer.submit(connections.close_all)
    for future in written:
        future.result()
    for part in parts:
        write(part)


def _use_more_memory() -> None:
    """A turn touches every page of a large story's indexes, and SQLite would first copy each to a temporary file.

    The memory goes with the thread's connection.
    """
    if connection.vendor == "sqlite":
        connection.cursor().executescript("PRAGMA cache_size=-128000; PRAGMA temp_store=MEMORY")
