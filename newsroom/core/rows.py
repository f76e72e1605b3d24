"""Writing many rows quickly."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from django.db import connection, models
from more_itertools import chunked

MAX_VARIABLES = 32_766  # in one statement of SQLite's


def update_rows(model: type[models.Model], fields: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Set numbers, booleans or text, each row being the fields' values and then the primary key.

    Django's `bulk_update` builds an expression for every value, which takes some thirty times as long.
    """
    if not rows:
        return
    quote = connection.ops.quote_name
    table = quote(model._meta.db_table)
    targets = [field for name in fields for field in model._meta.fields if field.name == name]
    columns = [quote(field.column or "") for field in targets]
    settings = ", ".join(f"{column} = new.{column}" for column in columns)
    # Not `executemany`, which after each row waits for PostgreSQL's answer, or on SQLite for the interpreter.
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            arrays = ", ".join(f"%s::{field.cast_db_type(connection)}[]" for field in targets)
            cursor.execute(
                f"UPDATE {table} SET {settings} "
                f"FROM unnest({arrays}, %s::bigint[]) AS new({', '.join(columns)}, id) WHERE {table}.id = new.id",
                [list(column) for column in zip(*rows, strict=True)],
            )
            return
        for part in chunked(rows, MAX_VARIABLES // len(rows[0])):
            values = ", ".join([f"({', '.join(['%s'] * len(rows[0]))})"] * len(part))
            cursor.execute(
                f"UPDATE {table} SET {settings} FROM (WITH given({', '.join(columns)}, id) AS (VALUES {values}) "
                f"SELECT * FROM given) AS new WHERE {table}.id = new.id",
                list(chain.from_iterable(part)),
            )
