"""Writing many rows quickly."""

from collections.abc import Sequence
from typing import Any

from django.db import connection, models


def update_rows(model: type[models.Model], fields: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """Set numbers, booleans or text, each row being the fields' values and then the primary key.

    Django's `bulk_update` builds an expression for every value, which takes some thirty times as long.
    """
    if not rows:
        return
    quote = connection.ops.quote_name
    table = quote(model._meta.db_table)
    targets = [field for name in fields for field in model._meta.fields if field.name == name]
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            # One statement, since psycopg2's executemany makes a round trip a row.
            arrays = ", ".join(f"%s::{field.cast_db_type(connection)}[]" for field in targets)
            columns = [quote(field.column or "") for field in targets]
            cursor.execute(
                f"UPDATE {table} SET {', '.join(f'{column} = new.{column}' for column in columns)} "
                f"FROM unnest({arrays}, %s::bigint[]) AS new({', '.join(columns)}, id) WHERE {table}.id = new.id",
                [list(column) for column in zip(*rows, strict=True)],
            )
        else:
            settings = ", ".join(f"{quote(field.column or '')} = %s" for field in targets)
            cursor.executemany(f"UPDATE {table} SET {settings} WHERE id = %s", rows)
