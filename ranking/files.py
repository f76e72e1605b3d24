"""Writing a file so that it is either whole or absent."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from glob import escape
from pathlib import Path
from typing import IO

BUFFER_BYTES = 2**20


@contextmanager
def atomic_write(path: Path, mode: int = 0o600, durable: bool = True) -> Iterator[IO[bytes]]:
    """The file takes its name once it is whole and, if `durable`, on the disk.

    A failure leaves what had the name before.
    """
    draft = path.with_name(f"{_prefix(path)}{secrets.token_hex(6)}.part")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb", BUFFER_BYTES) as out:
            yield out
            if durable:
                out.flush()
                os.fsync(out.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(path: Path) -> None:
    """Clear away what killed writers of this file left. The caller's lock must keep out living ones."""
    for draft in path.parent.glob(f"{escape(_prefix(path))}*.part"):
        draft.unlink(missing_ok=True)


def _prefix(path: Path) -> str:
    return f".{path.name[:50]}."  # a name can be as long as the file system allows
