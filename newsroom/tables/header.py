"""Finding the header row, and columns by their usual names."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

# For each field, the names that its column goes by, the likeliest first. The field's own name always counts.
# A name such as "answer.*" stands for every heading that starts so.
Names = Mapping[str, Sequence[str]]


def fold(heading: str) -> str:
    """'Page Views', 'page_views' and 'Pageviews (total)' are one name."""
    return re.sub(r"\([^()]*\)|[\W_]", "", heading[:200].casefold())


@dataclass(frozen=True)
class Header:
    index: int  # among the rows it was looked for in
    merit: tuple[int, ...]  # compares readings of one file: by another separator, or from another sheet


class Matcher:
    def __init__(self, names: Names, required: Collection[str]) -> None:
        self.names = {field: [fold(name) for name in (field, *usual)] for field, usual in names.items()}
        self.prefixes = {
            field: tuple(n[:-1] for n in usual if n.endswith((".*", ":*"))) for field, usual in names.items()
        }
        self.required = set(required)

    def match(self, row: Sequence[str]) -> dict[str, int]:
        """The column of each field that this row names."""
        places: dict[str, int] = {}
        for place, heading in enumerate(row):
            places.setdefault(fold(heading), place)
        found = {}
        for field, names in self.names.items():
            if name := next((name for name in names if name in places), None):
                found[field] = places.pop(name)
            elif self.prefixes[field] and (family := self.family(field, row)):
                found[field] = family[0]
        return found

    def family(self, field: str, row: Sequence[str]) -> list[int]:
        """The columns whose headings start as one of the field's names says."""
        return [n for n, heading in enumerate(row) if heading.strip().casefold().startswith(self.prefixes[field])]

    def find(self, rows: Sequence[Sequence[str]]) -> Header:
        """The row that names most fields or, when the names are unknown, the first as wide as the data."""
        widths = [sum(1 for cell in row if cell.strip()) for row in rows]
        best = Header(0, (0,))
        for index, row in enumerate(rows):
            found = self.match(row)
            complete = bool(self.required) and self.required <= found.keys()
            # One name alone may be chance: a "Date" among the export's details, or an "image" among the values.
            among_values = index > 0 and widths[index - 1] >= widths[index] > 1
            if (complete and not among_values) or len(found) > 1:
                merit = (2, complete, len(found), widths[index])
                if merit > best.merit:
                    best = Header(index, merit)
        wide = Counter(len(row) for row, width in zip(rows, widths, strict=True) if width > 1)
        if best.merit[0] or not wide:
            return best
        return Header(widths.index(max(widths)), (1, max(wide.values())))
