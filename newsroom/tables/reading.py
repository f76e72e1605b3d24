"""From a file to a Table."""

from collections.abc import Collection, Mapping
from typing import IO

from newsroom.tables import limits
from newsroom.tables.formats import Grid, decode, encoding_name, read_csv, read_json_lines, text_lines
from newsroom.tables.header import Matcher, Names
from newsroom.tables.table import Table, quote
from ranking.errors import Refusal


def read_table(
    stream: IO[bytes],
    name: str,
    names: Names,
    required: Collection[str] = (),
    *,
    strict: bool = True,
    chosen: Mapping[str, str] | None = None,
) -> Table:
    """Read CSV, XLSX or JSON Lines, and find each field of `names` by the usual names of its column.

    `name` is what messages call the file. A bad row raises Refusal or, if not `strict`, is noted in `Table.faults`.
    `chosen` gives the headings that a user has named for fields; an empty one means "none".
    """
    chosen = chosen or {}
    if unknown := chosen.keys() - names.keys():
        raise Refusal(f"{quote(min(unknown))} is not a field; the fields are {', '.join(names)}.")
    data = stream.read(limits.BYTES + 1)
    if len(data) > limits.BYTES:
        raise Refusal(f"{name} is larger than {limits.BYTES >> 20} MB: split it.")
    matcher = Matcher({**names, **{field: (heading,) for field, heading in chosen.items() if heading}}, required)
    grid = _grid(data, name, matcher)
    limits.check_shape(name, columns=len(grid.header))
    table = Table(name, grid, matcher.match(grid.header), strict=strict)
    for field, heading in chosen.items():
        table.choose(field, heading)
    missing = [field for field in required if field not in table.columns]
    if missing and (grid.header or not grid.damage):
        usual = ", ".join(dict.fromkeys((missing[0], *names[missing[0]][:3])))
        seen = ", ".join(quote(heading) for heading in table.header[:12] if heading) or "empty"
        raise Refusal(f"{name} has no “{missing[0]}” column (usual names: {usual}); its header is {seen}.")
    for index, cause in grid.damage.items():
        table.refuse(index, cause)
    if missing:
        raise table.faults[0]
    return table


def _grid(data: bytes, name: str, matcher: Matcher) -> Grid:
    if data.startswith(b"PK\x03\x04"):
        from newsroom.tables.workbook import read_workbook

        return read_workbook(data, name, matcher)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise Refusal(f"{name} is an old or password-protected Excel file: save it as XLSX or CSV.")
    text, codec = decode(data)
    lines = text_lines(text, name)
    del text
    first = next((line.lstrip() for line in lines if line.strip()), None)
    if first is None:
        raise Refusal(f"{name} is empty.")
    if first.startswith("{") or name.lower().endswith((".jsonl", ".ndjson", ".json")):
        grid = read_json_lines(lines, name)
    else:
        grid = read_csv(lines, name, matcher)
    grid.encoding = encoding_name(codec)
    return grid
