"""The backup's container: a plain tar of regular files, whose last member is a checksum over all before it.

`TarFile` remembers every member, and acts on the links, long names and sparse files that an archive declares. Going
from header to header ourselves takes constant memory, and can accept nothing but what we write.
"""

import hashlib
import io
import os
import shutil
import tarfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

from ranking.errors import Refusal

MANIFEST = "photodesk-backup.json"
CHECKSUM = "checksum"
BLOCK = tarfile.BLOCKSIZE
END = bytes(2 * BLOCK)
CHUNK = 2**20


class Damaged(Refusal):
    def __init__(self, cause: str) -> None:
        super().__init__(f"The backup is damaged, and nothing was restored: {cause}.")


class Writer:
    def __init__(self, out: IO[bytes]) -> None:
        self.out, self.time, self.checksum = out, int(time.time()), hashlib.sha256()

    def add(self, name: str, data: bytes) -> None:
        self.copy(name, io.BytesIO(data), hashlib.sha256(data).digest())

    def copy(self, name: str, file: IO[bytes], digest: bytes) -> None:
        info = tarfile.TarInfo(name)
        info.size, info.mode, info.mtime = file.seek(0, os.SEEK_END), 0o600, self.time
        header = info.tobuf(tarfile.USTAR_FORMAT)
        self.checksum.update(header + digest)
        self.out.write(header)
        file.seek(0)
        shutil.copyfileobj(file, self.out, min(info.size + 1, CHUNK))
        self.out.write(bytes(-info.size % BLOCK))

    def finish(self) -> None:
        self.add(CHECKSUM, self.checksum.hexdigest().encode())
        self.out.write(END)


@dataclass(frozen=True)
class Member:
    """Any thread may read one."""

    descriptor: int
    header: bytes
    name: str
    start: int
    size: int

    def chunks(self) -> Iterator[bytes]:
        for offset in range(0, self.size, CHUNK):
            yield os.pread(self.descriptor, min(CHUNK, self.size - offset), self.start + offset)

    def read(self, most: int) -> bytes:
        if self.size > most:
            raise Damaged(f"{self.name!r} is too large")
        return b"".join(self.chunks())

    def sha256(self) -> Any:
        digest = hashlib.sha256()
        for chunk in self.chunks():
            digest.update(chunk)
        return digest


def is_backup(file: IO[bytes]) -> bool:
    return os.pread(file.fileno(), len(MANIFEST) + 1, 0) == f"{MANIFEST}\0".encode()


def members(file: IO[bytes]) -> Iterator[Member]:
    descriptor, at = file.fileno(), 0
    length = os.fstat(descriptor).st_size
    while (header := os.pread(descriptor, BLOCK, at)) != bytes(BLOCK):
        if len(header) < BLOCK:
            raise Damaged("it is cut short")
        try:
            info = tarfile.TarInfo.frombuf(header, "utf-8", "replace")
        except tarfile.HeaderError:
            raise Damaged(f"the header at byte {at:,} cannot be read") from None
        if info.type != tarfile.REGTYPE or info.size < 0:
            raise Damaged(f"{info.name!r} is not a plain file")
        start = at + BLOCK
        at = start + info.size + -info.size % BLOCK
        if at + len(END) > length:
            raise Damaged("it is cut short")
        yield Member(descriptor, header, info.name, start, info.size)


def verified(file: IO[bytes]) -> Iterator[Member]:
    """The members but the checksum. They are known to be whole only once the last has been taken."""
    checksum, rest = hashlib.sha256(), members(file)
    for member in rest:
        if member.name == CHECKSUM:
            if member.read(BLOCK) == checksum.hexdigest().encode() and next(rest, None) is None:
                return
            break
        yield member
        checksum.update(member.header + member.sha256().digest())
    raise Damaged("its checksum does not match")
