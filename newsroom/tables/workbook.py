"""XLSX workbooks."""

import io
import re
import zipfile
import zlib

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from newsroom.tables import limits
from newsroom.tables.formats import Grid, cell_text
from newsroom.tables.header import Matcher
from ranking.errors import Refusal

# The address of a row or cell that holds something: a tag that closes itself is only formatting.
ADDRESS = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{0,9})(\d{1,12})["'][^<>]{0,300}(?<!/)>""")


def read_workbook(data: bytes, name: str, matcher: Matcher) -> Grid:
    """The visible sheet whose header fits best."""
    try:
        _check_size(data, name)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        readings = []
        for about in book.sheets_metadata:
            if about.typ == SheetTypeEnum.WorkSheet and about.visible == SheetVisibleEnum.Visible:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
                top = sheet.to_python(skip_empty_area=False, nrows=limits.ROWS_ABOVE_HEADER + 1)
                if top:
                    readings.append((matcher.find([[cell_text(cell) for cell in row] for row in top]), sheet))
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError):
        raise Refusal(f"{name} is damaged or protected by a password: save it again as XLSX or CSV.") from None
    if not readings:
        raise Refusal(f"{name} is empty.")
    header, sheet = max(readings, key=lambda reading: reading[0].merit)
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    grid = Grid([cell_text(cell) for cell in rows[header.index]])
    for number, row in enumerate(rows[header.index + 1 :], header.index + 2):
        grid.add(number, [cell.value if isinstance(cell, CellError) else cell_text(cell) for cell in row])
    return grid


def _check_size(data: bytes, name: str) -> None:
    """A sheet is laid out in memory as a full rectangle, so one far-off cell could take it all."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise Refusal(f"{name} is an archive but no XLSX workbook: save the table as XLSX or CSV.")
        if sum(member.file_size for member in archive.infolist()) > limits.EXPANDED_BYTES:
            raise Refusal(f"{name} expands to more than {limits.EXPANDED_BYTES >> 20} MB: save it as CSV.")
        cells = 0
        for member in archive.infolist():
            rows = columns = 0
            tail = b""
            with archive.open(member) as part:
                while chunk := part.read(2**20):
                    if addresses := ADDRESS.findall(tail + chunk):
                        letters, numbers = zip(*addresses, strict=True)
                        columns = max(columns, *map(_column_number, set(letters)))
                        rows = max(rows, *map(int, set(numbers)))
                        limits.check_shape(name, rows, columns, cells + rows * columns)
                    tail = chunk[-400:]
            cells += rows * columns


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))
