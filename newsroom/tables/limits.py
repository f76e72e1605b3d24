"""How large a table may be. Each limit is checked before the work that it guards."""

from ranking.errors import Refusal

BYTES = 256 * 2**20
EXPANDED_BYTES = 512 * 2**20  # an XLSX workbook, unzipped
ROWS = 2_000_000
COLUMNS = 1_000
CELLS = 30_000_000
LINE_LENGTH = 1_000_000
NESTING = 20  # lists and objects within a JSON line
ROWS_ABOVE_HEADER = 50


def check_shape(name: str, rows: int = 0, columns: int = 0, cells: int = 0) -> None:
    for amount, limit, unit in ((rows, ROWS, "rows"), (columns, COLUMNS, "columns"), (cells, CELLS, "cells")):
        if amount > limit:
            raise Refusal(f"{name} has more than {limit:,} {unit}: split it, or remove what is not needed.")
