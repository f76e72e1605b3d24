"""The one reader for analytics exports, post files and vote files, and the one CSV writer. No Django."""

from newsroom.tables.reading import read_table
from newsroom.tables.table import Table

__all__ = ["Table", "read_table"]
