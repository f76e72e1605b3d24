"""Restoring a backup into an empty home, on either database and either storage.

The archive is checked whole before anything is written. Its rows go into the tables of the release that made it, and
are committed only when every file is stored. From there the home is migrated like any other from that release.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile, TemporaryFile
from threading import Lock
from typing import IO

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from newsroom.backup import archive, manifest, tables
from newsroom.backup.archive import Damaged, Member
from newsroom.backup.manifest import Manifest
from newsroom.models.services import NEVER
from newsroom.operations.migrating import Executor, migrate
from newsroom.storage import inventory
from ranking.errors import Refusal
from ranking.locks import exclusive

PART = re.compile(r"tables/(\w+)/\d+\.jsonl")
MAY_HAVE_GONE = "The site was restored from a backup. Check whether it arrived before you send it again."
BAD_ROWS = (ValueError, TypeError, OverflowError, RecursionError, ValidationError, DataError, IntegrityError)


def restore(path: Path, on_file: Callable[[], object] = lambda: None) -> Manifest:
    """The database must be migrated, and empty."""
    try:
        with path.open("rb") as file, exclusive("migrate"):
            _refuse_unless_empty()
            described = _check(file)
            models = _models_of(described)
            if described.migrations != manifest.latest_migrations():
                _make_earlier_tables(described)
            with _undoing_files() as note_new, transaction.atomic():
                _load_rows(file, described, models)
                _hold_still(models)
                _store_files(file, note_new, on_file)
    finally:
        migrate()
    return described


def _refuse_unless_empty() -> None:
    if tables.holds_data():
        where = "The database in DATABASE_URL" if settings.DATABASE_URL else f"PHOTODESK_HOME ({settings.HOME})"
        raise Refusal(f"{where} already holds data. Restore into an empty one.")


def _check(file: IO[bytes]) -> Manifest:
    if not archive.is_backup(file):
        raise Refusal(f"{file.name} is not a Photodesk backup.")
    members = archive.verified(file)
    described = Manifest.loads(next(members).read(manifest.MAX_BYTES))
    for member in members:
        folder, _, path = member.name.partition("/")
        part = PART.fullmatch(member.name)
        if not (part and part[1] in described.tables or folder == "files" and inventory.PATH.fullmatch(path)):
            raise Damaged(f"it holds {member.name!r}, which no backup does")
    return described


def _models_of(described: Manifest) -> dict[str, tables.Model]:
    """As they were in the release that made the backup."""
    state = MigrationLoader(None, replace_migrations=False).project_state(list(described.migrations.items()))
    models = tables.kept(state.apps)
    for name, table in described.tables.items():
        columns = table.columns if isinstance(table.columns, list) else []
        if name not in models or sorted(map(str, columns)) != sorted(tables.fields_of(models[name])):
            raise Damaged(f"the table {name!r} is not as its migrations describe it")
    return {name: models[name] for name in described.tables}


def _make_earlier_tables(described: Manifest) -> None:
    """By starting again, since not every migration can be run backwards."""
    ours = tables.our_apps()
    with connection.schema_editor() as editor:
        # In order, so that SQLite's text index takes its own tables with it.
        for table in sorted(connection.introspection.table_names()):
            if table.startswith(tuple(f"{app}_" for app in ours)):
                cascade = " CASCADE" if connection.vendor == "postgresql" else ""
                editor.execute(f"DROP TABLE IF EXISTS {editor.quote_name(table)}{cascade}")
        MigrationRecorder(connection).migration_qs.filter(app__in=ours).delete()
    Executor(connection).migrate(list(described.migrations.items()))


def _load_rows(file: IO[bytes], described: Manifest, models: dict[str, tables.Model]) -> None:
    with connection.cursor() as cursor:
        # The link that would have made a first admin must not open the restored site.
        cursor.execute("DELETE FROM newsroom_invite")
    if any(model._base_manager.exists() for model in models.values()):
        raise Refusal("The home was put to use while the backup was being checked. Restore into an empty one.")
    try:
        for member in archive.members(file):
            if part := PART.fullmatch(member.name):
                tables.load(models[part[1]], described.tables[part[1]].columns, member.read(tables.MAX_PART_BYTES))
        for name, model in models.items():
            tables.set_last_id(model, described.tables[name].last_id)
        connection.check_constraints()
    except BAD_ROWS as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")[:200]
        raise Refusal(f"The backup's rows do not fit this database, and nothing was restored: {cause}.") from None
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {', '.join(map(connection.ops.quote_name, models))}")


def _hold_still(models: dict[str, tables.Model]) -> None:
    """Nothing is read, paid for or expired before someone has looked: the site that was backed up may still run.

    It is committed with the rows, so that no crash comes between, and so works on the tables of any release.
    """
    models["newsroom_source"]._base_manager.update(paused=True)
    models["newsroom_watch"]._base_manager.filter(network="x").update(due_at=None)
    models["newsroom_services"]._base_manager.update(vision_due_at=NEVER)
    models["newsroom_expiry"]._base_manager.update(set_at=timezone.now())
    if sends := models.get("newsroom_send"):
        sends._base_manager.filter(state="waiting").update(state="refused", reason=MAY_HAVE_GONE)


@contextmanager
def _undoing_files() -> Iterator[Callable[[str], None]]:
    """On failure, remove the files that are noted as new. Others may be those of the site that is being moved."""
    lock = Lock()
    with TemporaryFile("w+", dir=settings.HOME) as noted:

        def note(path: str) -> None:
            with lock:
                noted.write(f"{path}\n")

        try:
            yield note
        except BaseException:
            noted.seek(0)
            for _ in inventory.in_parallel(default_storage.delete, (line.rstrip("\n") for line in noted)):
                pass
            raise


def _store_files(file: IO[bytes], note_new: Callable[[str], None], on_file: Callable[[], object]) -> None:
    files = (member for member in archive.members(file) if member.name.startswith("files/"))
    # Closing waits for the files in hand, which would otherwise land after a failure was undone.
    with closing(inventory.in_parallel(lambda member: _store(member, note_new), files)) as stored:
        for _ in stored:
            on_file()


def _store(member: Member, note_new: Callable[[str], None]) -> None:
    path = member.name.removeprefix("files/")
    if not default_storage.exists(path):
        note_new(path)
    elif inventory.is_altered(path, member.sha256().hexdigest()):
        return  # The one that is there may be sound.
    with SpooledTemporaryFile(16 * archive.CHUNK, dir=str(settings.HOME)) as copy:
        for chunk in member.chunks():  # `writelines` would hold it all before spilling to disk
            copy.write(chunk)
        default_storage.save(path, File(copy))
