"""Queries that are put together once, since Django takes ten times as long over that as the database to answer.

`fetch(lambda: Copy.objects.filter(story=story))` reads what the query would. As in SQLAlchemy's lambda statements, the
lambda runs only the first time, with a placeholder for each variable that it names. So all that varies must be in those
variables, used whole, or be this module's `now`. The tests prepare a sample of calls afresh, and compare the SQL.
"""

from collections.abc import Callable, Collection, Hashable, Sequence
from contextvars import ContextVar
from copy import copy
from datetime import datetime, timedelta
from enum import Enum
from functools import partial
from types import CellType, FunctionType
from typing import Any, TypeVar, cast
from uuid import UUID

from django.core.exceptions import EmptyResultSet
from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models import Func, QuerySet, Value
from django.utils import timezone

Row = TypeVar("Row")
Instance = TypeVar("Instance", bound=models.Model)
Rows = QuerySet[Any, Any]
Form = Callable[[Rows], Rows]
FIELDS: dict[type, "models.Field[Any, Any]"] = {
    int: models.BigIntegerField(),
    str: models.TextField(),
    datetime: models.DateTimeField(),
    UUID: models.UUIDField(),
}
# These, and whatever is empty or zero, reach the lambda as they are, so it may branch on them. Each has its statement.
CONSTANT = (type(None), bool, type, Enum)

statements: dict[Hashable, "Statement"] = {}
_preparing = ContextVar("preparing", default=False)


def fetch(query: Callable[[], QuerySet[Any, Row]], most: int | None = None) -> list[Row]:
    return _run(query, QuerySet.all, most)


def first(query: Callable[[], QuerySet[Any, Row]]) -> Row | None:
    """By the query's own order, if it has one."""
    return next(iter(fetch(query, 1)), None)


def in_bulk(query: Callable[[], QuerySet[Instance]]) -> dict[Any, Instance]:
    return {row.pk: row for row in fetch(query)}


def exists(query: Callable[[], Rows]) -> bool:
    return bool(_run(query, _nothing, 1))


def count(query: Callable[[], Rows]) -> int:
    """Of a query that is not sliced, grouped or distinct."""
    return sum(_run(query, _count))


def now(ahead: timedelta = timedelta()) -> datetime:
    """In a prepared query, the time at which it runs."""
    return cast(datetime, Placeholder(ahead, datetime)) if _preparing.get() else timezone.now() + ahead


class Placeholder(models.Expression):
    """For the variable with this number, or for the time this far ahead."""

    def __init__(self, source: int | timedelta, kind: type, many: bool = False) -> None:
        super().__init__(FIELDS[kind])
        self.source, self.many = source, many

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return "%s", [self]

    def read(self, values: Sequence[Any], connection: Any) -> Collection[Any]:
        value: Any = values[self.source] if isinstance(self.source, int) else timezone.now() + self.source
        return value if self.many else [self.output_field.get_db_prep_value(value, connection)]


class Statement:
    def __init__(self, rows: Rows) -> None:
        self.rows, self.compiler = rows, rows.query.get_compiler(DEFAULT_DB_ALIAS)
        try:
            sql, self.params = self.compiler.as_sql()
        except EmptyResultSet:
            sql, self.params = "", ()
        self.sql = sql.replace("%%", "%%%%")  # it is formatted once more than usual
        self.converters = self.compiler.get_converters([column for column, *_ in self.compiler.select])

    def run(self, values: Sequence[Any]) -> list[Any]:
        """Django reads the rows, from a compiler that has its answers ready."""
        if not self.sql:
            return []
        compiler = copy(self.compiler)
        compiler.connection = connection = connections[DEFAULT_DB_ALIAS]
        parts = [each.read(values, connection) if isinstance(each, Placeholder) else [each] for each in self.params]
        sql = self.sql % tuple(", ".join(["%s"] * len(part)) for part in parts)
        params = [value for part in parts for value in part]
        vars(compiler).update(as_sql=lambda: (sql, params), get_converters=lambda _: self.converters)
        rows, query = object.__new__(QuerySet), copy(self.rows.query)
        vars(query).update(get_compiler=lambda using: compiler)
        vars(rows).update(vars(self.rows), _query=query)
        return list(rows)


def _run(query: Callable[[], Rows], form: Form, most: int | None = None) -> list[Any]:
    values = [cell.cell_contents for cell in query.__closure__ or ()]
    values = [value.pk if isinstance(value, models.Model) else value for value in values]
    try:
        shapes = tuple(map(_shape, values))
    except TypeError:
        return list(form(query())[:most])
    key = query.__code__, query.__code__.co_filename, form, most, shapes  # code is compared without its file
    return statement(key, partial(_prepare, query, form, most, shapes)).run(values)


def statement(key: Hashable, prepare: Callable[[], Statement]) -> Statement:
    return statements.get(key) or statements.setdefault(key, prepare())


def _shape(value: Any) -> tuple[Any, ...]:
    """A constant, or the kind of a placeholder and whether it is for many. TypeError leaves the query to Django."""
    if isinstance(value, CONSTANT) or (type(value) in FIELDS and not value):
        return (value,)
    if type(value) in FIELDS and not (type(value) is int and abs(value) >= 2**63):
        return type(value), False
    if isinstance(value, Collection) and not isinstance(value, QuerySet):
        kinds = set(map(type, value))
        if not kinds:
            return ((),)
        if kinds in ({int}, {str}):
            return kinds.pop(), True
    raise TypeError


def _prepare(query: Callable[[], Rows], form: Form, most: int | None, shapes: Sequence[tuple[Any, ...]]) -> Statement:
    given = (shape[0] if len(shape) == 1 else Placeholder(number, *shape) for number, shape in enumerate(shapes))
    general = FunctionType(query.__code__, query.__globals__, closure=tuple(map(CellType, given)))
    token = _preparing.set(True)
    try:
        return Statement(form(general())[:most])
    finally:
        _preparing.reset(token)


def _nothing(rows: Rows) -> Rows:
    return rows.order_by().values_list(Value(1))


def _count(rows: Rows) -> Rows:
    # Not `Count`, which would group by the rows' own columns.
    return rows.order_by().values_list(Func(template="COUNT(*)", output_field=FIELDS[int]), flat=True)
