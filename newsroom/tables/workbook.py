"""XLSX workbooks."""

import io
import zipfile
import zlib
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from newsroom.tables import limits
from newsroom.tables.expansion import check_expansion
from newsroom.tables.formats import Grid, cell_text
from newsroom.tables.header import Matcher
from ranking.errors import Refusal


def read_workbook(data: bytes, name: str, matcher: Matcher) -> Grid:
    """The visible sheet whose header fits best."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                raise Refusal(f"{name} is an archive but no XLSX workbook: save the table as XLSX or CSV.")
            check_expansion(archive, name)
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
    rows: list[Any] = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    grid = Grid([cell_text(cell) for cell in rows[header.index]])
    grid.titles = [" ".join(map(cell_text, row)) for row in rows[: header.index]]
    for number, row in enumerate(rows[header.index + 1 :], header.index + 2):
        grid.add(number, [cell.value if isinstance(cell, CellError) else cell_text(cell) for cell in row])
    return grid
