"""The files that rows name, and the files that storage holds."""

import re
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from concurrent.futures import Future, wait
from typing import TypeVar

from django.core.files.storage import default_storage

from newsroom.models import Upload, Video
from ranking.faults import UnusableFile, one_file
from ranking.models import Picture, State
from ranking.storage import storage_threads

# Anything else in storage is short-lived, or not ours.
FOLDERS = (*(f"{kind}s" for kind in Picture.FILES), "videos", "uploads")
PATH = re.compile(rf"({'|'.join(Picture.FILES)}|video)s/[0-9a-f]{{2}}/[0-9a-f]{{64}}|uploads/[0-9a-f]{{32}}")
THREADS = 8
ROW_BATCH_SIZE = 2000

Item = TypeVar("Item")
Result = TypeVar("Result")


def expected() -> Iterator[str]:
    """Every file that a row names."""
    pictures = Picture.objects.filter(erased=False).order_by("pk").values_list("pk", "sha256", "width")
    last = 0
    # A page at a time, since an open cursor would keep SQLite's log from being folded in.
    while page := list(pictures.filter(pk__gt=last)[:ROW_BATCH_SIZE]):
        last = page[-1][0]
        for _, sha256, analysed in page:
            yield from map(Picture(sha256=sha256).path, Picture.FILES if analysed else ["original"])
    yield from (Video(sha256=sha256).path() for sha256 in Video.objects.values_list("sha256", flat=True).distinct())
    yield from Upload.objects.exclude(state=State.DONE).values_list("path", flat=True)


def wanted(paths: Collection[str]) -> set[str]:
    """Those of these files that belong to a row."""
    hashes = {name_of(path) for path in paths}
    pictures = Picture.objects.filter(sha256__in=hashes, erased=False).only("sha256")
    videos = map(Video.path, Video.objects.filter(sha256__in=hashes).only("sha256"))
    uploads = Upload.objects.filter(path__in=paths).exclude(state=State.DONE).values_list("path", flat=True)
    return {*(picture.path(kind) for picture in pictures for kind in Picture.FILES), *videos, *uploads} & set(paths)


def is_needed(path: str) -> bool:
    """Whether it is a fault that this file is missing or spoilt. Analysis makes renditions anew."""
    if is_original(path) or path.startswith("uploads/"):
        return bool(wanted([path]))
    return Picture.objects.filter(sha256=name_of(path), erased=False, state=State.DONE).exists()


def stored(
    folders: Iterable[str] = FOLDERS, on_unreadable: Callable[[str], object] = lambda folder: None
) -> Iterator[str]:
    for folder in folders:
        try:
            with one_file():
                below, names = default_storage.listdir(folder)
        except FileNotFoundError:
            continue
        except UnusableFile:
            on_unreadable(folder)
            continue
        yield from (f"{folder}/{name}" for name in names)
        yield from stored((f"{folder}/{name}" for name in below), on_unreadable)


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def is_original(path: str) -> bool:
    return path.startswith(("originals/", "videos/"))


def is_altered(path: str, sha256: str) -> bool:
    """Only an original's name says what its bytes must be."""
    return is_original(path) and name_of(path) != sha256


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result, None, None]:
    """Like `map`, a few items ahead: each file costs a round trip to S3, or a wait for the disk."""
    ahead: deque[Future[Result]] = deque()
    try:
        for item in items:
            ahead.append(storage_threads(THREADS).submit(work, item))
            if len(ahead) > 2 * THREADS:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()
    finally:
        wait(ahead)
