"""Each process's neighbour index, caught up from the Sketch table.

Sketches are written only under the stacking lock, so their ids rise in the order of their commits, and catching up is
reading on from the last one seen. A large index is also saved to this machine's disk, so that the next process starts
from there. That file is only a short cut, and can be deleted.
"""

import threading
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db.models import F
from filelock import FileLock, Timeout

from ranking.files import atomic_write, remove_drafts
from ranking.learning.neighbours import SKETCH_SIZE, Neighbours
from ranking.models import Sketch

PAGE = 20_000
SAMPLE = 40_000  # sketches from which a large index's cells are drawn
SAVE_AFTER = 20_000  # sketches that the saved index may lack


@dataclass
class _Index:
    neighbours: Neighbours = field(default_factory=Neighbours.sized)
    last: int = 0
    last_written: str = ""
    saved: int = 0

    def is_valid(self) -> bool:
        """After a restore or a rollback, the same ids stand for other pictures."""
        written = Sketch.objects.filter(id=self.last).values_list("created_at", flat=True).first()
        return written is not None and written.isoformat() == self.last_written


_lock = threading.Lock()
_index = _Index()


@contextmanager
def current() -> Iterator[Neighbours]:
    """The index of picture ids, for this thread alone. It may still name pictures that have been deleted."""
    global _index
    with _lock:
        if not _index.is_valid():
            _index = _load()
        waiting = Sketch.objects.filter(id__gt=_index.last).count()
        if len(_index.neighbours) + waiting > _index.neighbours.capacity:
            _index = _resized()
        if waiting:
            _catch_up(_index)
        if len(_index.neighbours) - _index.saved >= SAVE_AFTER:
            _save(_index)
        yield _index.neighbours


def _catch_up(index: _Index) -> None:
    rows = Sketch.objects.order_by("id").values_list("id", "picture_id", "code", "phash", "layout")
    while page := list(rows.filter(id__gt=index.last)[:PAGE]):
        ids, pictures, codes, *hashes = zip(*page, strict=True)
        written: datetime | None = Sketch.objects.filter(id=ids[-1]).values_list("created_at", flat=True).first()
        index.neighbours.add(np.array(pictures), _sketches(codes), np.array(hashes).T)
        index.last, index.last_written = ids[-1], written.isoformat() if written else ""


def _sketches(codes: Iterable[bytes | memoryview]) -> np.ndarray:
    return np.frombuffer(b"".join(codes), np.int8).reshape(-1, SKETCH_SIZE)


def _resized() -> _Index:
    count = Sketch.objects.count()
    sample = Sketch.objects.alias(turn=F("id") % (count // SAMPLE + 1)).filter(turn=0).values_list("code", flat=True)
    return _Index(Neighbours.sized(count, _sketches(sample)))


def _path() -> Path:
    return settings.HOME / "cache" / "neighbours.npz"


def _load() -> _Index:
    with suppress(OSError, EOFError, ValueError, KeyError, RuntimeError, zipfile.BadZipFile), np.load(_path()) as saved:
        index = _Index(last=int(saved["last"]), last_written=str(saved["last_written"]))
        if index.is_valid():
            index.neighbours = Neighbours.from_arrays(saved)
            index.saved = len(index.neighbours)
            return index
    return _Index()


def _save(index: _Index) -> None:
    index.saved = len(index.neighbours)
    # Another process that is saving does as well as this one, and a full disk must not stop the stacking.
    with suppress(OSError, Timeout), FileLock(_path().with_suffix(".lock"), blocking=False):
        remove_drafts(_path())
        with atomic_write(_path()) as out:
            np.savez(out, last=index.last, last_written=index.last_written, **index.neighbours.arrays())
