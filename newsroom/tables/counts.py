"""Whole numbers as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Callable
from decimal import Decimal

LARGEST = 10**15  # exact as a float, and a thousand of them still fit a database's integer
SCALES = {"": 1, "k": 10**3, "m": 10**6}
GROUPED = {mark: re.compile(rf"[1-9]\d{{0,2}}(?:[{mark}]\d{{2,3}})*[{mark}]\d{{3}}") for mark in ".,"}
SPACERS = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
NUMBER = re.compile(r"\+?([\d.,]{1,40})(e[+-]?\d{1,2})? ?([km]?)")


def count_reader(values: list[str]) -> Callable[[str], int]:
    """A reader for one column, whose other values tell what the mark in 1.234 or 1,234 means."""
    marked = [parts[1] for value in values if not value.isdecimal() and (parts := _parts(value)) and not parts[3]]
    decimal_marks = {mark for digits in marked if (mark := _decimal_mark(digits))}
    # A count is whole, so 1.234 is a thousand and more. Only a column of nothing but 5.000 and 12.000 reads both ways.
    undecided = not decimal_marks and all(re.fullmatch(r"[1-9]\d{0,2}\.000", value) for value in values)

    def read(value: str) -> int:
        if value.isdecimal() and len(value) < 16:
            return int(value)
        parts = _parts(value)
        if not parts:
            raise ValueError("is not a count; write a whole number from 0 up, or leave the cell empty")
        if undecided:
            raise ValueError(f"could be {value[:-4]} or {value.replace('.', '')}; write it without the point")
        digits, exponent, scale = parts.groups("")
        mark = _decimal_mark(digits)
        if not mark and digits.count(".") + digits.count(",") == 1:
            only = "." if "." in digits else ","
            mark = only if only in decimal_marks or exponent or scale else ""
        whole, _, fraction = digits.rpartition(mark) if mark else (digits, "", "")
        if not (whole.isdecimal() or any(pattern.fullmatch(whole) for pattern in GROUPED.values())):
            raise ValueError("is not a count; write it without separators")
        number = Decimal(f"{re.sub('[.,]', '', whole)}.{fraction}0{exponent}") * SCALES[scale]
        if number > LARGEST:
            raise ValueError("is too large to be a count")
        if number % 1:
            raise ValueError("is not a whole number; write counts without decimals or separators")
        return int(number)

    return read


def _parts(value: str) -> re.Match[str] | None:
    return NUMBER.fullmatch(SPACERS.sub("", unicodedata.normalize("NFKC", value[:60]).lower()))


def _decimal_mark(digits: str) -> str:
    """The last mark, if it cannot be a thousands separator."""
    mark = digits.rstrip("0123456789")[-1:]
    return mark if mark in GROUPED and not GROUPED[mark].fullmatch(digits) else ""
