"""CSV, JSON Lines and XLSX, each brought to the same grid of text cells."""

import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from itertools import islice

from newsroom.tables import limits
from newsroom.tables.header import Matcher, fold
from ranking.errors import Refusal

SEPARATORS = ",;\t|"
# Where a JSON object stands for one value, as in "images": [{"url": ...}], these keys hold it.
VALUE_KEYS = ("url", "path", "handle", "username", "screen_name", "name", "label", "description")
LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")
TOTAL = re.compile(r"(grand )?totals?:?|sum|summe|gesamt(summe|ergebnis)?|total (général|general|geral)", re.IGNORECASE)


@dataclass
class Grid:
    header: list[str]
    rows: list[tuple[str, ...]] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)  # as an editor or a spreadsheet shows them
    damage: dict[int, str] = field(default_factory=dict)  # by index in rows: why it could not be read
    titles: list[str] = field(default_factory=list)  # the rows above the header
    encoding: str = ""  # a workbook has none

    def add(self, number: int, row: list[str]) -> None:
        # The header comes again where exports were joined end to end, and a fence where one was pasted from a chat.
        if "".join(row).strip() and row != self.header and row != ["```"]:
            self.rows.append(tuple(row))
            self.numbers.append(number)

    def add_damaged(self, number: int, cause: str) -> None:
        self.damage[len(self.rows)] = cause
        self.rows.append(())
        self.numbers.append(number)


def cell_text(value: object, depth: int = 1) -> str:
    """A typed value from JSON or a workbook, spelled so that it can be read in only one way."""
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, float):
        # A fourth decimal keeps 1.234 from being taken for a thousand.
        return str(int(value)) if value.is_integer() else re.sub(r"^(\d{1,3}\.\d{3})$", r"\g<1>0", repr(value))
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, list | dict):
        if depth >= limits.NESTING:
            raise RecursionError
        if isinstance(value, list):
            return "|".join([cell_text(item, depth + 1) for item in value])
        texts = {key: cell_text(item, depth + 1) for key, item in value.items()}
        return next((texts[key] for key in VALUE_KEYS if key in texts), "")
    return str(value)


def decode(data: bytes) -> tuple[str, str]:
    """The text, and the name of its encoding."""
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"


def encoding_name(codec: str) -> str:
    """As people write it: UTF-16, Windows-1252."""
    return re.sub(r"-?(SIG|LE|BE)$", "", codec.upper()).replace("WINDOWS", "Windows")


def text_lines(text: str, name: str) -> list[str]:
    limits.check_shape(name, rows=max(text.count("\n"), text.count("\r")) - 1)
    lines = LINE.findall(text)
    if max(map(len, lines), default=0) > limits.LINE_LENGTH:
        raise Refusal(f"{name} has a line of more than {limits.LINE_LENGTH:,} characters.")
    return lines


def read_csv(lines: list[str], name: str, matcher: Matcher) -> Grid:
    declared = re.match(r'"?sep=(.)', lines[0], re.IGNORECASE)
    start = 1 if declared else 0
    separators = declared[1] if declared and declared[1] not in '"\r ' else SEPARATORS
    top = [line[:50_000] for line in lines[start : start + limits.ROWS_ABOVE_HEADER + 1]]
    readings = {mark: [_loose_row(line, mark)[: limits.COLUMNS] for line in top] for mark in separators}
    headers = {mark: matcher.find(rows) for mark, rows in readings.items()}
    separator = max(separators, key=lambda mark: headers[mark].merit)
    start += headers[separator].index
    limits.check_shape(name, cells=sum(line.count(separator) for line in lines))

    records = _records(lines, start, separator, name)
    grid = Grid(next(records, (0, []))[1] or [])
    grid.titles = [" ".join(row) for row in readings[separator][: headers[separator].index]]
    width = len(grid.header)
    for number, row in records:
        if row is None:
            grid.add_damaged(number, f"a quotation mark is not closed within {csv.field_size_limit():,} characters")
        elif len(row) > width and (surplus := "".join(row[width:]).strip()):
            # Google Analytics names its row of totals in a cell that has no heading.
            if TOTAL.fullmatch(surplus):
                continue
            cause = f"it has {len(row)} cells and the header {width}; put values that hold {separator!r} in quotes"
            grid.add_damaged(number, cause)
        else:
            grid.add(number, row)
    return grid


def _loose_row(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _records(lines: list[str], start: int, separator: str, name: str) -> Iterator[tuple[int, list[str] | None]]:
    """Each record with its first line's number. A stray quotation mark costs one row, given as None."""
    rereads = 0
    while start < len(lines):
        first = start
        rest = map(lines.__getitem__, range(first, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                yield start + 1, row
                start = first + reader.line_num
        except csv.Error:
            rereads += first + reader.line_num - start - 1
            if rereads > 10 * len(lines):
                raise Refusal(f"{name}, row {start + 1}: too many quotation marks are not closed.") from None
            line = lines[start]
            balanced = line.count('"') % 2 == 0 and len(line) <= csv.field_size_limit()
            yield start + 1, _loose_row(line, separator) if balanced else None
            start += 1


def read_json_lines(lines: list[str], name: str) -> Grid:
    grid = Grid([])
    places: dict[str, int] = {}  # by each key's own spelling
    folded: dict[str, int] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.startswith("```"):
            continue
        try:
            record = json.loads(line)
            cells = {key: cell_text(value) for key, value in record.items()}
        except RecursionError:
            grid.add_damaged(number, f"it is nested more than {limits.NESTING} deep")
            continue
        except (ValueError, AttributeError):
            grid.add_damaged(number, "it is not one whole JSON object; write one object a line")
            continue
        for key in islice((key for key in cells if key not in places), limits.COLUMNS + 1):
            places[key] = folded.setdefault(fold(key), len(folded))
            if len(folded) > len(grid.header):
                grid.header.append(key)
        limits.check_shape(name, columns=len(places), cells=len(folded) * len(grid.rows))
        row = [""] * len(folded)
        for key, text in cells.items():
            # JSON can spell half a surrogate pair, as in a text cut mid-emoji, and no database stores that.
            row[places[key]] = text if text.isascii() else text.encode(errors="replace").decode()
        grid.add(number, row)
    return grid
