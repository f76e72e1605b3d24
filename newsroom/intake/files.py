"""A file to take in, whether it lies on disk, in a ZIP or in an upload."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import BinaryIO

from newsroom.intake import videos
from newsroom.intake.names import Missing, Names
from newsroom.models import Video
from ranking import pictures
from ranking.errors import Refusal
from ranking.models import Picture
from ranking.vision.limits import MAX_BYTES

TABLES = {".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".ndjson"}
# What operating systems leave in folders, and nobody means to send.
CLUTTER = {"__macosx", "thumbs.db", "desktop.ini"}
URL = re.compile(r"[a-z][a-z0-9+.-]+:", re.IGNORECASE)


@dataclass(frozen=True)
class File:
    name: str  # as the user knows it
    open: Callable[[], BinaryIO]
    # The file at a path below this one's folder, for a post file's pictures. It may be spelled differently there.
    beside: Callable[[str], "File"]
    # The same however the path was spelled, so that taking a file in again adds nothing.
    identity: str
    # The user named this very file, rather than a folder that holds it.
    named: bool = False

    @property
    def is_archive(self) -> bool:
        return self.name.lower().endswith(".zip")

    @property
    def is_table(self) -> bool:
        suffix = PurePosixPath(self.name).suffix.lower()
        return suffix in TABLES or (self.named and suffix == ".txt")

    def read(self) -> bytes:
        with self.open() as stream:
            return _read(stream)


def store(stream: BinaryIO) -> Picture | Video:
    """Put a picture or a video in storage, whatever it is called, and return its unsaved row."""
    start = stream.read(pictures.SIGNATURE_BYTES)
    stream.seek(0)
    if videos.is_video(start):
        return videos.write(stream)
    try:
        return pictures.write(_read(stream))
    except Refusal as refusal:
        if str(refusal) != pictures.NOT_A_PICTURE:
            raise
        raise Refusal(f"{refusal} Nor is it an MP4, MOV or WebM video.") from None


def _read(stream: BinaryIO) -> bytes:
    data = stream.read(MAX_BYTES + 1)
    pictures.check_size(len(data))
    return data


def is_clutter(path: str) -> bool:
    return any(part.lower() in CLUTTER or (part.startswith(".") and part != "..") for part in PurePosixPath(path).parts)


def below(path: str) -> str:
    """A relative path in its plain form, as typed on any system. Refused if it leads out of its folder."""
    plain = posixpath.normpath(path.replace("\\", "/"))
    if plain.split("/")[0] in ("", "..") or PureWindowsPath(plain).drive or "\0" in plain:
        raise Refusal("Its path leads out of the folder or archive that names it.")
    return plain


def on_disk(path: Path, named: bool = False) -> File:
    def open_file() -> BinaryIO:
        try:
            # Opening a pipe or a device could wait for ever.
            if path.exists() and not path.is_file():
                raise Refusal("It is not an ordinary file, or a folder that can be read.")
            return path.open("rb")
        except OSError as error:
            raise Refusal(f"It cannot be opened: {error.strerror}.") from error

    @cache
    def listing(folder: Path) -> Names[str]:
        with suppress(OSError):
            return Names((entry.name, entry.name) for entry in folder.iterdir())
        return Names([])

    def beside(relative: str) -> File:
        # By the listing, even where the system ignores case, so that a file has one identity.
        target = path.parent
        for part in PurePosixPath(below(relative)).parts:
            target /= listing(target).find(part) or part
        if not Path(os.path.realpath(target)).is_relative_to(os.path.realpath(path.parent)):
            raise Refusal("It is a link that leads out of the post file's folder.")
        if not os.path.lexists(target):
            raise Missing("It cannot be opened: No such file or directory.")
        return on_disk(target)

    return File(str(path), open_file, beside, str(Path(os.path.realpath(path.parent), path.name)), named)


def walk(path: Path) -> Iterator[File]:
    """A file itself, or all that lies below a folder."""
    if not path.is_dir():
        yield on_disk(path, named=True)
        sidecars = (Path(f"{base}.{suffix}") for base in (path.with_suffix(""), path) for suffix in ("xmp", "XMP"))
        yield from (on_disk(sidecar) for sidecar in sidecars if os.path.isfile(sidecar))  # noqa: PTH113  it never raises
        return
    unreadable: list[OSError] = []
    seen: set[str] = set()
    for folder, folders, names in os.walk(path, onerror=unreadable.append, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:  # a link back up would never end
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not is_clutter(name))
        yield from (on_disk(Path(folder, name)) for name in sorted(names) if not is_clutter(name))
    yield from (on_disk(Path(error.filename)) for error in unreadable)
