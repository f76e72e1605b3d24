"""The one CSV writer. Users' text stays text in a spreadsheet, and the reader gives it back as it was."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import chain
from typing import Protocol

# What a spreadsheet would run as a formula. Apostrophes before it count too, so that escaping can be undone exactly.
FORMULA = re.compile(r"['\s\0]*[=+\-@＝＋－＠]")
NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")


class Output(Protocol):
    def write(self, text: str, /) -> object: ...


def write_csv(stream: Output, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write to a text stream, one call a line. None is an empty cell, and dates are in ISO 8601."""
    line = io.StringIO()
    # The csv module quotes only the line breaks that its terminator holds.
    writer = csv.writer(line, lineterminator="\r\n")
    for row in chain([header], rows):
        writer.writerow([_cell(value) for value in row])
        stream.write(line.getvalue()[:-2] + "\n")
        line.seek(0)
        line.truncate()


def csv_bytes(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """A file to download, with the byte-order mark by which Excel knows UTF-8."""
    text = io.StringIO()
    write_csv(text, header, rows)
    return text.getvalue().encode("utf-8-sig", errors="replace")


def unescape(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _cell(value: object) -> object:
    if value is None or isinstance(value, int | float):
        return value
    text = value.isoformat() if isinstance(value, date) else str(value)
    return f"'{text}" if FORMULA.match(text) and not NEGATIVE_NUMBER.fullmatch(text) else text
