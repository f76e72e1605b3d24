"""The files in a ZIP. Nothing is extracted, so no name in it ever becomes a path on disk."""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from newsroom.intake.files import File, below, is_clutter
from ranking import pictures
from ranking.errors import Refusal

MAX_ARCHIVE_BYTES = 4 * 2**30
MAX_MEMBERS = 100_000
# Photographs hardly shrink and tables shrink about tenfold. Only a bomb expands more, unless it is small anyway.
MAX_EXPANSION = 20
ALWAYS_ALLOWED_BYTES = 512 * 2**20
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OSError)


def check_archive_size(size: int) -> None:
    if size > MAX_ARCHIVE_BYTES:
        raise Refusal(f"It is over the limit of {MAX_ARCHIVE_BYTES >> 30} GB.")


@contextmanager
def members(file: File) -> Iterator[list[File]]:
    with file.open() as stream, _open(stream) as archive:
        infos = (info for info in archive.infolist() if not info.is_dir())
        # A list too, since two members may have one name.
        listed = [(posixpath.normpath(info.filename.replace("\\", "/")), info) for info in infos]
        by_path = dict(listed)

        def member(path: str, info: zipfile.ZipInfo | None) -> File:
            def beside(relative: str) -> File:
                target = posixpath.join(posixpath.dirname(path), below(relative))
                return member(target, by_path.get(target))

            return File(f"{file.name}/{path}", lambda: _read(archive, info), beside, f"{file.identity}/{path}")

        yield [member(path, info) for path, info in listed if not is_clutter(path)]


def _open(stream: BinaryIO) -> zipfile.ZipFile:
    size = stream.seek(0, io.SEEK_END)
    check_archive_size(size)
    too_many = Refusal(f"The archive holds more than {MAX_MEMBERS:,} files.")
    try:
        # ZipFile reads its whole list of names into memory, and offers no public way to learn its size first.
        end = zipfile._EndRecData(stream)  # type: ignore[attr-defined]
        if end and end[zipfile._ECD_SIZE] > MAX_MEMBERS * 300:  # type: ignore[attr-defined]
            raise too_many
        archive = zipfile.ZipFile(stream)
    except DAMAGE as error:
        raise Refusal("It is not a ZIP archive, or it is damaged.") from error
    if len(archive.infolist()) > MAX_MEMBERS:
        raise too_many
    if sum(info.file_size for info in archive.infolist()) > max(ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * size):
        raise Refusal(f"The archive expands to more than {MAX_EXPANSION} times its size.")
    return archive


def _read(archive: zipfile.ZipFile, info: zipfile.ZipInfo | None) -> BinaryIO:
    if info is None:
        raise Refusal("It is not in the archive.")
    below(info.filename)
    if info.flag_bits & 1:
        raise Refusal("It is protected by a password.")
    # The other methods cannot be told to stop at the declared size, so a few bytes could fill the memory.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise Refusal("It is compressed in an unusual way. Make the archive again with ordinary (deflate) compression.")
    pictures.check_size(info.file_size)
    try:
        with archive.open(info) as stream:
            return io.BytesIO(stream.read(info.file_size))
    except DAMAGE as error:
        raise Refusal("It is damaged in the archive.") from error
