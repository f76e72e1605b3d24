"""How much memory a workbook would take, judged from its XML before the library lays it out.

A sheet becomes a full rectangle, so one far-off cell could take it all, and a shared text is copied into every cell
that uses it.
"""

import re
from collections.abc import Iterator
from zipfile import ZipFile

from newsroom.tables import limits
from ranking.errors import Refusal

TAG = rb"<(?:\w{1,20}:)?"
# The address of a row or cell that holds something: a tag that closes itself is only formatting.
ADDRESS = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{0,9})(\d{1,12})["'][^<>]{0,300}(?<!/)>""")
ROW, CELL, TEXT = (re.compile(TAG + name + rb"[\s/>]") for name in (b"row", b"c", b"si"))
UNADDRESSED_CELL = re.compile(TAG + rb"c(?=[\s/>])(?![^<>]{0,300}?\sr\s*=)")
TEXT_USE = re.compile(rb"""\st\s*=\s*["']s["'][^<>]{0,300}>\s*""" + TAG + rb"v>\s*(\d{1,12})")


def check_expansion(archive: ZipFile, name: str) -> None:
    too_large = Refusal(f"{name} expands to more than {limits.EXPANDED_BYTES >> 20} MB: split it.")
    if sum(member.file_size for member in archive.infolist()) > limits.EXPANDED_BYTES:
        raise too_large
    parts = archive.namelist()
    texts = [part for part in parts if part.lower().endswith("sharedstrings.xml")]
    lengths = [len(text) for part in texts for piece in _pieces(archive, part) for text in TEXT.split(piece)[1:]]
    cells = copied = 0
    for part in parts:
        rows = columns = row_tags = 0
        for piece in _pieces(archive, part):
            if addresses := ADDRESS.findall(piece):
                letters, numbers = zip(*addresses, strict=True)
                columns = max(columns, *map(_column_number, set(letters)))
                rows = max(rows, *map(int, set(numbers)))
            if UNADDRESSED_CELL.search(piece):
                widths = [len(CELL.findall(row)) for row in ROW.split(piece)]
                row_tags += len(widths)
                rows, columns = max(rows, row_tags), max(columns, *widths)
            limits.check_shape(name, rows, columns, cells + rows * columns)
            copied += sum(lengths[use] for use in map(int, TEXT_USE.findall(piece)) if use < len(lengths))
            if copied > limits.EXPANDED_BYTES:
                raise too_large
        cells += rows * columns


def _pieces(archive: ZipFile, part: str) -> Iterator[bytes]:
    """About a megabyte at a time, cut after a row or a text where there is one."""
    rest = b""
    with archive.open(part) as stream:
        while chunk := stream.read(2**20):
            rest += chunk
            cut = max(rest.rfind(end) for end in (b"/row>", b":row>", b"/si>", b":si>")) + 1
            if cut or len(rest) > 2**24:
                yield rest[: cut or None]
                rest = rest[cut:] if cut else b""
    yield rest


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))
