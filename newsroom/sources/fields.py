"""Reading other people's JSON, in which any field may be absent, null or of the wrong type."""

from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

MAX_COUNT = 2**31 - 1  # what an integer column holds

Json = dict[str, Any]


def dig(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def objects(value: Any, *path: str) -> list[Json]:
    """The objects in a list, or the one object, at a path."""
    found = dig(value, *path)
    return [item for item in (found if isinstance(found, list) else [found]) if isinstance(item, dict)]


def text(value: Any, *path: str) -> str:
    """A string or id, without what JSON can hold and a database cannot: NUL, and half a surrogate pair."""
    found = dig(value, *path)
    if not isinstance(found, str | int):
        return ""
    return str(found).replace("\0", "").encode(errors="replace").decode()


def strings(value: Any, *path: str) -> tuple[str, ...]:
    found = dig(value, *path)
    return tuple(filter(None, map(text, found))) if isinstance(found, list) else ()


def count(value: Any, *path: str) -> int | None:
    """A whole number, also where a spreadsheet or a data frame has made it 5.0 or "5"."""
    digits = str(dig(value, *path)).removesuffix(".0")
    return min(int(digits), MAX_COUNT) if digits.isdecimal() and len(digits) < 20 else None


def unix_time(value: Any, *path: str) -> datetime | None:
    seconds = count(value, *path)
    return datetime.fromtimestamp(seconds, UTC) if seconds else None


def moment(value: Any, *path: str) -> datetime | None:
    """An ISO 8601 time, or one like "Sat Dec 14 04:35:55 +0000 2013"."""
    found = str(dig(value, *path))
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            parsed = parse(found)
            return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    return None
