"""Writing only the columns that have changed, which spares the indexes of the others."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, models

from newsroom.core.rows import update_rows


def update_columns(model: type[models.Model], changes: Mapping[int, Mapping[str, Any]]) -> None:
    """`changes` has, by primary key, the new values by field: numbers, booleans, texts or times."""
    fields, rows = {field.name: field for field in model._meta.fields}, defaultdict(list)
    database = connections[DEFAULT_DB_ALIAS]  # `connection` looks it up at every use
    for pk, own in changes.items():
        if own:
            rows[tuple(own)].append([*own.values(), pk])
    for names, values in rows.items():
        for place, field in enumerate(map(fields.__getitem__, names)):
            for row in values if isinstance(field, models.DateTimeField) else ():
                row[place] = field.get_db_prep_save(row[place], database)
        update_rows(model, names, values)
