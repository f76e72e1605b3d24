"""Getting the pictures that an export names: from beside it, from a ZIP, or by URL."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import PurePath
from typing import BinaryIO, TypeVar

from more_itertools import chunked

from newsroom.core.text import clean_text
from newsroom.intake import archives
from newsroom.intake.fetching import BATCH_SIZE, download_all
from newsroom.intake.files import URL, File, below
from newsroom.intake.names import Names
from newsroom.models import Arrival, Illustration
from newsroom.pipeline import enqueueing
from newsroom.storage import leftovers
from ranking import pictures
from ranking.errors import Refusal
from ranking.models import Picture, Priority, State

T = TypeVar("T")
Locate = Callable[[str], File]
# Breaking news goes first.
PRIORITY = Priority.BACKGROUND
BATCH = 200


@contextmanager
def unpacked(export: File, archive: File | None) -> Iterator[tuple[BinaryIO, str, Locate]]:
    """The table, its name, and a way to find its pictures. `export` is the table itself, or a ZIP that holds it."""
    with ExitStack() as stack:

        def enter(file: File, opener: Callable[[File], AbstractContextManager[T]]) -> T:
            try:
                return stack.enter_context(opener(file))
            except Refusal as refusal:
                raise Refusal(f"{file.name}: {refusal}") from None

        if export.is_archive:
            tables = [member for member in enter(export, archives.members) if member.is_table]
            if len(tables) != 1:
                raise Refusal(f"{export.name} must hold one CSV or XLSX file, and holds {len(tables)}.")
            (export,) = tables
        locate = _finder(archive, enter(archive, archives.members)) if archive else export.beside
        yield enter(export, lambda file: file.open()), clean_text(PurePath(export.name).name), locate


def _finder(archive: File, members: list[File]) -> Locate:
    """People zip a folder or its contents, so a path may lack the ZIP's top folder, or be a bare, unique name."""
    paths = {member.name.removeprefix(f"{archive.name}/"): member for member in members}
    shorter = [
        (short, file) for path, file in paths.items() for short in {path.partition("/")[2], posixpath.basename(path)}
    ]
    uses = Counter(short for short, _ in shorter)
    whole, unique = Names(paths.items()), Names((short, file) for short, file in shorter if uses[short] == 1)

    def locate(path: str) -> File:
        if (found := whole.find(below(path)) or unique.find(below(path))) is None:
            raise Refusal("It is not in the archive.")
        return found

    return locate


def register(locations: Iterable[str], locate: Locate) -> dict[str, Illustration]:
    """Store the files, queue the URLs, and note why any other cannot be had."""
    wanted = sorted(set(locations) - {""})
    found: dict[str, Illustration] = {}
    for batch in chunked(wanted, BATCH):
        made = {location: _illustration(location, locate) for location in batch}
        ids = pictures.register([picture for _, picture in made.values() if picture], PRIORITY)
        for row, picture in made.values():
            row.picture_id = ids[picture.sha256] if picture else None
        Illustration.objects.bulk_create([row for row, _ in made.values()], ignore_conflicts=True)
        keys = [row.key for row, _ in made.values()]
        # Uploading again is how a user asks for a failed URL to be tried again.
        enqueueing.retry(Illustration.retryable().filter(key__in=keys))
        found.update((row.location, row) for row in Illustration.objects.filter(key__in=keys))
    return found


def _illustration(location: str, locate: Locate) -> tuple[Illustration, Picture | None]:
    row = Illustration(key=Arrival.key_of(location), location=location, priority=PRIORITY)
    if URL.match(location):
        return row, None
    try:
        picture = pictures.write(locate(location).read())
    except Refusal as refusal:
        row.state, row.reason = State.REFUSED, str(refusal)
        return row, None
    # With the bytes in the key, two publishers' 1.jpg are two pictures.
    row.key, row.state = Arrival.key_of(location, picture.sha256), State.DONE
    return row, picture


def fetch_next() -> int:
    rows = Illustration.claim(BATCH_SIZE, alone_after_failure=False)
    download_all(rows, _settle)
    return len(rows)


def _settle(row: Illustration, written: Picture) -> None:
    picture = pictures.register([written], PRIORITY)[written.sha256]
    if not row.finish(picture=picture):  # its publisher was deleted meanwhile
        leftovers.release([picture])
