"""Rows as JSON Lines that mean the same on either database: an array a row, in the order of the manifest's columns."""

import json
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.apps import apps
from django.apps.registry import Apps
from django.db import connection, models, transaction
from django.db.models.functions import Cast

from newsroom.models.secrets import SecretField

Model = type[models.Model]

PART_BYTES = 4 * 2**20
# Above the largest row: a picture that is kept as evidence.
MAX_PART_BYTES = 256 * 2**20
# Values that JSON and both databases hold alike. A JSONField travels as its text, which keeps null apart from NULL.
PLAIN: dict[type[models.Field], tuple[type, ...]] = {
    models.BooleanField: (bool,),
    models.IntegerField: (int,),
    models.FloatField: (float, int),
    models.CharField: (str,),
    models.TextField: (str,),
    models.JSONField: (str,),
}


def our_apps() -> set[str]:
    """Django's own tables hold only sessions, and what it derives from the models."""
    return {app.label for app in apps.get_app_configs() if app.models and not app.name.startswith("django.")}


def kept(registry: Apps = apps) -> dict[str, Model]:
    """The models that a backup holds, by table."""
    ours = our_apps()
    return {
        model._meta.db_table: model
        for model in registry.get_models(include_auto_created=True)
        if model._meta.app_label in ours and not getattr(model, "TRANSIENT", False)
    }


def fields_of(model: Model) -> dict[str, models.Field]:
    return {str(field.column): field for field in model._meta.local_concrete_fields if not field.generated}


@contextmanager
def snapshot() -> Iterator[None]:
    """Every read inside sees the database of one moment, and no writer waits for it."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
        return
    # Not `atomic`, which would take SQLite's one write lock.
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")
        try:
            yield
        finally:
            connection.connection.rollback()


def dump(model: Model) -> Iterator[bytes]:
    """The table, in parts of about PART_BYTES."""
    fields = fields_of(model).values()
    as_stored = models.JSONField | SecretField  # reading a secret would decrypt it
    columns = [Cast(f.attname, models.TextField()) if isinstance(f, as_stored) else f.attname for f in fields]
    heavy = any(isinstance(field, models.BinaryField) for field in fields)
    encode = json.JSONEncoder(default=_text, separators=(",", ":"), check_circular=False).encode
    part = bytearray()
    for row in model._base_manager.order_by("pk").values_list(*columns).iterator(10 if heavy else 1000):
        part += f"{encode(row)}\n".encode()
        if len(part) >= PART_BYTES:
            yield bytes(part)
            part.clear()
    if part:
        yield bytes(part)


def _text(value: Any) -> str:
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def load(model: Model, columns: Sequence[str], part: bytes) -> None:
    """Insert rows just as they were: no default, `auto_now` or `save` has a say."""
    fields = [fields_of(model)[column] for column in columns]
    by_column = zip(fields, zip(*map(json.loads, part.splitlines()), strict=True), strict=True)
    rows = list(zip(*(_for_database(field, values) for field, values in by_column), strict=True))
    quote = connection.ops.quote_name
    insert = f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(map(quote, columns))}) VALUES "
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            from psycopg2.extras import execute_values

            execute_values(cursor, insert + "%s", rows, page_size=1000)
        else:
            cursor.executemany(insert + f"({', '.join(['%s'] * len(columns))})", rows)


def _for_database(field: Any, values: Sequence[Any]) -> Sequence[Any]:
    target = field
    while target.is_relation:
        target = target.target_field
    plain = next((types for kind, types in PLAIN.items() if isinstance(target, kind)), None)
    # SQLite would store anything in any column.
    if not set(map(type, values)) <= {type(None), *(plain or (str,))}:
        raise ValueError(f"{field.column} holds a value of the wrong type")
    if plain:
        return values
    database = transaction.get_connection()  # `connection` is a proxy, and slow to go through for each value
    return [target.get_db_prep_save(target.to_python(value), database) for value in values]


def last_id(model: Model) -> int:
    """The highest id ever given out. Links and scenes may still name a deleted row, so its id must not come again."""
    if not model._meta.auto_field:
        return 0
    table, column = model._meta.db_table, model._meta.auto_field.column
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", [table, column])
        else:
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [table])
        return cursor.fetchone()[0] or 0


def set_last_id(model: Model, last: int) -> None:
    if not model._meta.auto_field:
        return
    table, column = model._meta.db_table, model._meta.auto_field.column
    last = max(last, model._base_manager.aggregate(last=models.Max("pk", default=0))["last"])
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last])
        elif last:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [table, column, last])


def holds_data() -> bool:
    """A site that was only started has an invite for its first admin, and nothing else."""
    return any(model._base_manager.exists() for table, model in kept().items() if table != "newsroom_invite")
