"""Making a backup while the site runs."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from django.core.files.storage import default_storage

from newsroom.backup import archive, tables
from newsroom.backup.manifest import Manifest
from newsroom.storage import cleanup, inventory
from ranking.errors import Refusal
from ranking.faults import UnusableFile, one_file
from ranking.files import atomic_write, remove_drafts
from ranking.locks import exclusive


@dataclass
class Saved:
    files: int = 0
    # Missing, unreadable or altered in storage.
    faulty: list[str] = field(default_factory=list)


def save(path: Path, on_file: Callable[[], object] = lambda: None) -> Saved:
    """Files are written before their rows, and none is removed under this lock, so the snapshot lacks none."""
    path = path.resolve()
    with exclusive(cleanup.REMOVAL):
        replacing = _is_earlier_backup(path)
        if replacing and not tables.holds_data():
            raise Refusal(f"This home is empty, so the backup at {path} was left as it is. Check PHOTODESK_HOME.")
        if not path.parent.is_dir():
            raise Refusal(f"There is no folder {path.parent}.")
        remove_drafts(path)
        with atomic_write(path) as out, TemporaryFile("w+", dir=path.parent) as paths:
            writer = archive.Writer(out)
            # The files wait until the snapshot has ended, since a long one makes the database grow.
            with tables.snapshot():
                _write_rows(writer)
                paths.writelines(f"{name}\n" for name in inventory.expected())
            paths.seek(0)
            saved = _write_files(writer, (line.rstrip("\n") for line in paths), on_file)
            if replacing and saved.faulty:
                raise Refusal(
                    f"Stored files are missing, unreadable or altered ({len(saved.faulty):,}), and the backup at "
                    f"{path} may hold them, so it was left as it is. Back up under another name, and run "
                    "`photodesk integrity`."
                )
            writer.finish()
    return saved


def _is_earlier_backup(path: Path) -> bool:
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return False
    if path.is_file():
        with path.open("rb") as file:
            if archive.is_backup(file):
                return True
    raise Refusal(f"{path} exists and is not a backup. Name a new file.")


def _write_rows(writer: archive.Writer) -> None:
    writer.add(archive.MANIFEST, Manifest.of_this_site().dumps())
    for table, model in tables.kept().items():
        for number, part in enumerate(tables.dump(model), 1):
            if len(part) > tables.MAX_PART_BYTES:
                raise Refusal(f"A row of {table} is over {tables.MAX_PART_BYTES >> 20} MB, too large to restore.")
            writer.add(f"tables/{table}/{number:06}.jsonl", part)


def _write_files(writer: archive.Writer, paths: Iterator[str], on_file: Callable[[], object]) -> Saved:
    saved = Saved()
    for path, file, digest in inventory.in_parallel(_open, paths):
        if (file is None or inventory.is_altered(path, digest.hex())) and inventory.is_needed(path):
            saved.faulty.append(path)
        if file is not None:
            with file:
                writer.copy(f"files/{path}", file, digest)
            saved.files += 1
        on_file()
    return saved


def _open(path: str) -> tuple[str, IO[bytes] | None, bytes]:
    with suppress(FileNotFoundError, UnusableFile), one_file(), ExitStack() as unless_read:
        file: Any = unless_read.enter_context(default_storage.open(path)).file
        digest = hashlib.file_digest(file, "sha256").digest()
        unless_read.pop_all()
        return path, file, digest
    return path, None, b""
