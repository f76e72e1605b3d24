"""The archive's first member, which says what the others are."""

import json
from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import Any, Self

from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from newsroom.backup import tables
from newsroom.backup.archive import Damaged
from ranking.errors import Refusal

# Raise it when the container or the spelling of values changes, and keep reading every earlier one.
# A change of models needs no new format, since the migrations say what the tables are.
FORMAT = 1
MAX_BYTES = 2**20


@dataclass(frozen=True)
class TableInfo:
    columns: list[str]
    last_id: int


@dataclass(frozen=True)
class Manifest:
    format: int
    release: str
    created_at: str
    # Each app's latest.
    migrations: dict[str, str]
    tables: dict[str, TableInfo]

    @classmethod
    def of_this_site(cls) -> Self:
        described = {
            name: TableInfo(list(tables.fields_of(model)), tables.last_id(model))
            for name, model in tables.kept().items()
        }
        return cls(FORMAT, version("photodesk"), timezone.now().isoformat(), latest_migrations(), described)

    def dumps(self) -> bytes:
        return json.dumps(asdict(self), indent=1).encode()

    @classmethod
    def loads(cls, data: bytes) -> Self:
        newer = Refusal("This backup was made by a newer release of Photodesk. Upgrade to restore it.")
        try:
            found: Any = json.loads(data)
            if found["format"] > FORMAT:
                raise newer
            manifest = cls(**found | {"tables": {name: TableInfo(**table) for name, table in found["tables"].items()}})
            if not manifest.migrations.items() <= MigrationLoader(None).disk_migrations.keys():
                raise newer
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise Damaged("its manifest cannot be read") from None
        return manifest


def latest_migrations() -> dict[str, str]:
    ours = tables.our_apps()
    return {app: name for app, name in MigrationLoader(None).graph.leaf_nodes() if app in ours}
