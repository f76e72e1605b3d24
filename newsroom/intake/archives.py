"""The files in a ZIP. Nothing is extracted, so no name in it ever becomes a path on disk."""

import copy
import io
import posixpath
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from tempfile import SpooledTemporaryFile
from typing import BinaryIO, cast

from django.conf import settings

from newsroom.intake import videos
from newsroom.intake.files import File, below, is_clutter
from newsroom.intake.names import Missing, Names
from ranking import pictures
from ranking.errors import Refusal
from ranking.vision.limits import MAX_BYTES

MAX_ARCHIVE_BYTES = 4 * 2**30
MAX_MEMBERS = 100_000
# Photographs hardly shrink and tables shrink about tenfold. Only a bomb expands more, unless it is small anyway.
MAX_EXPANSION = 20
ALWAYS_ALLOWED_BYTES = 512 * 2**20
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OSError)

DEFLATE64 = 9  # Windows uses it for archives above 2 GB
# Its inflater cannot be told when to stop, so it is fed little at a time: this much can become 30 MB.
DEFLATE64_BYTES = 1024
PASSWORD_FLAG, UTF8_FLAG, UNICODE_PATH_FIELD = 1, 0x800, 0x7075
# Windows writes names in its own code page, and does not say which. Only a post's spelling of a name can tell.
CODE_PAGES = (437, 850, 852, 866, 855, 857, 737, 775, 862, 720, 874, 932, 936, 949, 950, 1250, 1251, 1252, 1258)


def check_archive_size(size: int) -> None:
    if size > MAX_ARCHIVE_BYTES:
        raise Refusal(f"It is over the limit of {MAX_ARCHIVE_BYTES >> 30} GB.")


@contextmanager
def members(file: File) -> Iterator[list[File]]:
    with file.open() as stream, _open(stream) as archive:
        infos = [info for info in archive.infolist() if not info.is_dir()]

        @cache
        def names(encoding: str) -> Names[zipfile.ZipInfo]:
            return Names((_path(info, encoding), info) for info in infos)

        def beside(table: zipfile.ZipInfo, relative: str) -> File:
            def target(encoding: str) -> str:
                return posixpath.join(posixpath.dirname(_path(table, encoding)), below(relative))

            for encoding in ("utf-8", *(f"cp{page}" for page in CODE_PAGES if not relative.isascii())):
                if info := names(encoding).find(target(encoding)):
                    return member(info, encoding)
            raise Missing("It is not in the archive.")

        def member(info: zipfile.ZipInfo, encoding: str = "utf-8") -> File:
            name, identity = f"{file.name}/{_path(info, encoding)}", f"{file.identity}/{_path(info, 'cp437')}"
            return File(name, partial(_read, archive, info), partial(beside, info), identity)

        yield [member(info) for info in infos if not is_clutter(_path(info, "utf-8"))]


def _path(info: zipfile.ZipInfo, encoding: str) -> str:
    """`encoding` is for a name that declares none. One that it does not fit is in code page 437, as the format says."""
    name = info.orig_filename
    if not info.flag_bits & UTF8_FLAG:
        with suppress(UnicodeError):
            name = _unicode_path(info.extra) or name.encode("cp437").decode(encoding)
    return posixpath.normpath(name.replace("\\", "/"))


def _unicode_path(extra: bytes) -> str:
    """The second, declared name that WinZip, WinRAR and 7-Zip may add."""
    at = 0
    while at + 4 <= len(extra):
        field, size = struct.unpack_from("<HH", extra, at)
        if field == UNICODE_PATH_FIELD:
            return extra[at + 9 : at + 4 + size].decode()
        at += 4 + size
    return ""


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


def _read(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> BinaryIO:
    below(_path(info, "utf-8"))
    if info.flag_bits & PASSWORD_FLAG:
        raise Refusal("It is protected by a password.")
    # The other methods cannot be told to stop at the declared size, so a few bytes could fill the memory.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, DEFLATE64):
        raise Refusal("It is compressed in an unusual way. Make the archive again with ordinary (deflate) compression.")
    chunks = _chunks(archive, info)
    start = next(chunks, b"")
    (videos.check_size if videos.is_video(start) else pictures.check_size)(info.file_size)
    out = SpooledTemporaryFile(MAX_BYTES, dir=str(settings.HOME))  # noqa: SIM115  The caller closes it.
    out.write(start)
    for chunk in chunks:  # `writelines` would hold it all before spilling to disk
        out.write(chunk)
    out.seek(0)
    return cast(BinaryIO, out)


def _chunks(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[bytes]:
    try:
        if info.compress_type == DEFLATE64:
            yield from _inflate64(archive, info)
        else:
            with archive.open(info) as stream:
                yield from iter(partial(stream.read, 2**20), b"")
    except DAMAGE as error:
        raise Refusal("It is damaged in the archive.") from error


def _inflate64(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Iterator[bytes]:
    from inflate64 import Inflater

    # Passed off as stored, and with no checksum, a member gives its compressed bytes.
    raw = copy.copy(info)
    raw.compress_type, raw.file_size = zipfile.ZIP_STORED, info.compress_size
    del raw.CRC
    inflater, size, checksum = Inflater(), 0, 0
    with archive.open(raw) as stream:
        while size <= info.file_size and (packed := stream.read(DEFLATE64_BYTES)):
            if chunk := inflater.inflate(packed):
                size, checksum = size + len(chunk), zlib.crc32(chunk, checksum)
                yield chunk
    if (size, checksum) != (info.file_size, info.CRC):
        raise zipfile.BadZipFile
