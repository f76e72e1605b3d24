"""A table that has been read, handed out a column at a time."""

import unicodedata
from collections.abc import Callable
from datetime import datetime
from typing import TypeVar

from newsroom.tables.counts import count_reader
from newsroom.tables.dates import date_reader
from newsroom.tables.formats import Grid
from newsroom.tables.writing import unescape
from ranking.errors import Refusal

T = TypeVar("T")

NOT_KNOWN = {"", "-", "--", "–", "—", "n/a", "#n/a", "na", "nan", "none", "null", "(not set)"}
NO = {"no", "n", "false", "f", "0", "0.0", "falsch", "faux", "falso", "nein", "non", *NOT_KNOWN}


def quote(value: str) -> str:
    """A user's value, made fit for a one-line message."""
    shown = "".join(character if character.isprintable() else " " for character in value[:60])
    return f"“{shown}…”" if len(value) > 60 else f"“{shown}”"


class Table:
    """Every column has one value a row. A field that the file lacks reads as empty throughout."""

    def __init__(self, name: str, grid: Grid, columns: dict[str, int], *, strict: bool) -> None:
        self.name = name
        self.header = [heading.strip() for heading in grid.header]
        self.rows = grid.rows
        self.numbers = grid.numbers
        self.columns = columns  # each field's place in the header; a caller may correct it
        self.faults: dict[int, Refusal] = {}  # by index in rows
        self.strict = strict
        self.titles = grid.titles
        self.encoding = grid.encoding
        # Sentences for the summary of an import. A caller may add its own.
        self.notes = [f"Read as {grid.encoding or 'an XLSX workbook'}."]

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def summary(self) -> str:
        return " ".join(self.notes)

    def choose(self, field: str, heading: str) -> None:
        """Take a field from the column with this heading, or from none if that is empty."""
        self.columns.pop(field, None)
        if heading:
            headings = [heading.casefold() for heading in self.header]
            if heading.strip().casefold() not in headings:
                raise Refusal(f"{self.name} has no column headed {quote(heading)}.")
            self.columns[field] = headings.index(heading.strip().casefold())

    def refusal(self, index: int, cause: str) -> Refusal:
        return Refusal(f"{self.name}, row {self.numbers[index]}: {cause}.")

    def refuse(self, index: int, cause: str) -> None:
        """Raise a Refusal that names the row or, if the table is not strict, note the row's first fault."""
        if self.strict:
            raise self.refusal(index, cause)
        self.faults.setdefault(index, self.refusal(index, cause))

    def texts(self, field: str) -> list[str]:
        place = self.columns.get(field)
        if place is None:
            return [""] * len(self)
        cells = [row[place].strip() if place < len(row) else "" for row in self.rows]
        return [cell if cell.isascii() and "\0" not in cell and cell[:1] != "'" else _tidy(cell) for cell in cells]

    def flags(self, field: str) -> list[bool]:
        """Whether each cell holds anything but a no."""
        return [cell.lower() not in NO for cell in self.texts(field)]

    def counts(self, field: str) -> list[int | None]:
        """Whole numbers from zero up, or None where the cell says that it is not known."""
        return self._typed(field, count_reader)

    def dates(self, field: str, day_first: bool | None = None) -> list[datetime | None]:
        """Times in UTC, which is also assumed where none is given. `day_first` settles 01/02/2024."""
        return self._typed(field, lambda values: date_reader(values, day_first))

    def _typed(self, field: str, reader_for: Callable[[list[str]], Callable[[str], T]]) -> list[T | None]:
        cells = self.texts(field)
        values = [value for value in dict.fromkeys(cells) if value.lower() not in NOT_KNOWN]
        read = reader_for(values)
        known: dict[str, T] = {}
        causes: dict[str, str] = {}
        for value in values:
            try:
                known[value] = read(value)
            except ValueError as error:
                causes[value] = f"{quote(value)} under {quote(self.header[self.columns[field]])} {error}"
                if self.strict:
                    break
        if causes:
            for index, cell in enumerate(cells):
                if cell in causes:
                    self.refuse(index, causes[cell])
        return list(map(known.get, cells))


def _tidy(cell: str) -> str:
    # PostgreSQL cannot store a NUL, and macOS spells accents as separate characters.
    return unicodedata.normalize("NFC", unescape(cell.replace("\0", ""))).strip()
