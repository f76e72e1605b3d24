"""Dates and times as people, spreadsheets and networks write them."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, time, timedelta

NUMERIC = re.compile(r"(\d{1,2})([./-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?!\d)[,T ]*(.*)")
SPREADSHEET_EPOCH = datetime(1899, 12, 30)
# Hours from UTC. Abbreviations that mean different things around the world, such as IST, are refused.
ZONES = {"UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "EST": -5, "EDT": -4, "PST": -8, "PDT": -7}
FIX = "write dates as 2024-01-31 or 2024-01-31 14:05"


def date_reader(values: list[str], day_first: bool | None, in_utc: bool = True) -> Callable[[str], datetime]:
    """A reader for one column, whose other values tell whether 01/02/2024 starts with the day.

    Unless they are wanted `in_utc`, times keep the zone that they were written with, or none.
    """
    if day_first is None:
        numeric = [match for value in values if (match := NUMERIC.match(value))]
        orders = {int(match[1]) > 12 for match in numeric if (int(match[1]) > 12) != (int(match[3]) > 12)}
        if not orders and all(match[2] == "." for match in numeric):
            orders = {True}  # no country writes the month first with points
        day_first = orders.pop() if len(orders) == 1 else None

    def read(value: str) -> datetime:
        spelled = value
        if match := NUMERIC.match(value):
            first, second, year = int(match[1]), int(match[3]), int(match[4])
            if day_first is None and first != second and max(first, second) <= 12:
                raise ValueError(f"could have the day or the month first; {FIX}")
            day, month = (first, second) if (first > 12 if day_first is None else day_first) else (second, first)
            year += 0 if year > 99 else 2000 if year < 70 else 1900
            spelled = f"{year}-{month:02}-{day:02} {match[5]}".strip()
        try:
            moment = _parse(spelled)
            if in_utc:
                moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        except (ValueError, ArithmeticError):
            moment = None
        if moment is None or not 1900 <= moment.year <= 2200:
            raise ValueError(f"is not a date; {FIX}")
        return moment

    return read


def as_typed(text: str) -> str:
    """One date in ISO 8601, with no time or zone that was not given. Raises ValueError as a reader does."""
    moment = date_reader([text], None, in_utc=False)(text).replace(microsecond=0)
    has_time = moment.time() != time() or re.search(r"\d:\d|\d ?[ap]\.?m", text, re.IGNORECASE)
    # dateutil would take a month's first day for the month.
    if not has_time and moment.day == 1 and not re.search(r"(?<!\d)0?1(?!\d)|^\d{6}01$", text):
        raise ValueError(f"names no day; {FIX}")
    return (moment if has_time else moment.date()).isoformat()


def _parse(value: str) -> datetime:
    if len(value) > 80:
        raise ValueError
    if value[4:5] != "-":
        if re.fullmatch(r"\d{5}([.,]\d+)?", value):
            return SPREADSHEET_EPOCH + timedelta(seconds=round(float(value.replace(",", ".")) * 86_400))
        if re.fullmatch(r"\d{9,10}(\.\d+)?|\d{13}", value):
            return datetime.fromtimestamp(float(value) / (1000 if float(value) > 1e11 else 1), UTC)
        if re.fullmatch(r"\d{1,7}", value):
            raise ValueError
    try:
        return datetime.fromisoformat(value)
    except ValueError:
        from dateutil import parser

        # Only a month's name or a leading year fixes the order of the parts.
        if re.search(r"(?<![\d./-])\d{1,2}[./-]\d{1,2}[./-]\d", value):
            raise
        # dateutil reads "GMT+2" as POSIX does, two hours behind. People mean two hours ahead.
        value = re.sub(r"(?:GMT|UTC) ?(?=[+-]\d)", "", value)
        return parser.parse(value, default=datetime(1, 1, 1), tzinfos=_zone_offset)


def _zone_offset(name: str | None, offset: int | None) -> int | None:
    if offset is not None or name is None:
        return offset
    if name not in ZONES:
        raise ValueError
    return ZONES[name] * 3600
