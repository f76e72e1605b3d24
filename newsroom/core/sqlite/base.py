"""SQLite whose writers take turns in the order of their coming.

Left to SQLite, a writer that waits sleeps ever longer between tries, while a loop of transactions takes the lock back
at once. Here only the first in line tries, and whoever has just written goes to the back.
"""

import fcntl
import re
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.backends.sqlite3 import base

WRITES = re.compile(r"\s*(BEGIN|INSERT|UPDATE|DELETE|REPLACE)\b", re.IGNORECASE)
POLL_SECONDS = 0.001
# Work on a whole story changes the same pages again and again, so the log saves them up.
LOG_PAGES = 12_000
LOG_BYTES = LOG_PAGES * 4200


class Cursor(base.SQLiteCursorWrapper):
    def convert_query(self, query: str, *, param_names: Any = None) -> str:
        """Django's own pattern takes longer over a statement than SQLite does."""
        if param_names is None and "%%" not in query:
            return query.replace("%s", "?")
        return super().convert_query(query, param_names=param_names)


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.execute_wrappers.append(self._in_turn)

    def init_connection_state(self) -> None:
        super().init_connection_state()
        self.connection.executescript(f"PRAGMA wal_autocheckpoint={LOG_PAGES}; PRAGMA journal_size_limit={LOG_BYTES}")

    def create_cursor(self, name: str | None = None) -> Any:
        return self.connection.cursor(factory=Cursor)

    def _in_turn(self, execute: Any, sql: str, *rest: Any) -> Any:
        if self.connection.in_transaction or not WRITES.match(sql):
            return execute(sql, *rest)
        patience = self.settings_dict["OPTIONS"]["timeout"]
        deadline = time.monotonic() + patience
        self._finish_checkpoint()  # most of it, while nobody has to wait
        with _first_in_line(settings.HOME / "writers.lock"):
            with self.wrap_database_errors:
                self.connection.execute("PRAGMA busy_timeout = 0")
                try:
                    _await_writer(self.connection, deadline)
                finally:
                    self.connection.execute(f"PRAGMA busy_timeout = {1000 * patience:.0f}")
                self._finish_checkpoint()
            return execute(sql, *rest)

    def _finish_checkpoint(self) -> None:
        """The log starts again only once all of it is copied, and SQLite's own copying trails a line of writers."""
        with suppress(FileNotFoundError, sqlite3.OperationalError):  # as SQLite does, it tries again next time
            if Path(f"{self.settings_dict['NAME']}-wal").stat().st_size > LOG_BYTES:
                self.connection.execute("PRAGMA wal_checkpoint(PASSIVE)")


@contextmanager
def _first_in_line(path: Path) -> Iterator[None]:
    """The kernel keeps the line, and drops from it a process that dies. `filelock` would poll, and so keep no order."""
    with path.open("ab", buffering=0) as line:
        fcntl.flock(line, fcntl.LOCK_EX)
        try:
            yield
        finally:
            fcntl.flock(line, fcntl.LOCK_UN)  # closing would leave it with a child that was forked meanwhile


def _await_writer(database: sqlite3.Connection, deadline: float) -> None:
    while True:
        try:
            database.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() > deadline:
                raise
            time.sleep(POLL_SECONDS)
        else:
            database.execute("COMMIT")
            return
