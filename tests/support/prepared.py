"""Checks that a prepared query varies only by its placeholders, since all else is fixed when it is first run."""

from collections import Counter
from unittest.mock import patch

import pytest
from django.db import connection


def _refuse(*_):
    raise AssertionError("A query reads the database while it is prepared.")


def _comparable(statement):
    """psycopg wraps a JSON value in an adapter, which equals only itself."""
    return statement.sql, [getattr(param, "adapted", param) for param in statement.params]


@pytest.fixture(scope="session", autouse=True)
def prepared_queries_are_checked():
    from ranking import prepared

    remembered, calls = prepared.statement, Counter()

    def checked(key, prepare):
        calls[key] += 1
        if calls[key] > 3 and calls[key] % 50:
            return remembered(key, prepare)
        with connection.execute_wrapper(_refuse):
            fresh = prepare()
        first = remembered(key, lambda: fresh)
        assert _comparable(fresh) == _comparable(first), f"{key[0]} varies by more than its variables."
        return first

    with patch.object(prepared, "statement", checked):
        yield
