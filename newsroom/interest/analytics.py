"""A publisher's analytics export, read into one record an article."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal
from typing import IO

from newsroom.tables import Table, read_table
from newsroom.tables.formats import TOTAL
from newsroom.tables.table import NOT_KNOWN, quote
from ranking.errors import Refusal
from ranking.learning.interest.articles import MAX_LABELS

NAMES = {
    "article": (
        *("article id", "item", "item id", "post id", "id", "page path", "page", "url", "headline", "title"),
        # Google Analytics 4
        *("page path and screen class", "page path + query string", "page path + query string and screen class"),
        *("page location", "full page url", "page url", "landing page", "landing page + query string"),
        *("page title", "page title and screen class", "page title and screen name"),
        # Plausible and Matomo
        *("name", "label"),
    ),
    "impressions": (
        *("views", "pageviews", "screen page views", "reads", "likes", "clicks", "visits"),
        *("nb_hits", "unique pageviews", "sessions", "visitors"),
    ),
    "labels": ("label", "image labels", "annotations", "tags"),
    "picture": ("picture url", "image url", "photo url", "image path", "image", "photo", "thumbnail", "images"),
    "publisher": ("domain", "site", "portal", "publication", "outlet", "account", "brand"),
    "date": ("day", "week start", "week of", "period", "timestamp"),
    "week": ("week number", "calendar week"),
    "published": ("published at", "publish date", "publication date", "date published", "created at", "created"),
}
MAX_PUBLISHERS = 1_000
MAX_KEY = 600  # four bytes a character still fit a PostgreSQL index
COMMENT_DATE = re.compile(r"(?<![\w/.])(20\d\d)(0[1-9]|1[0-2])([0-3]\d)(?![\w/])")
CONFIDENCE = re.compile(r"(.*?)[:=(] ?([01]?\.\d+|1)\)?")


@dataclass(slots=True)
class Record:
    labels: str = ""  # likeliest first, joined by |
    location: str = ""
    day: float | None = None
    # By period: "date/week", with either part empty where the export lacks it. A date may be "first..last".
    counts: dict[str, int] = field(default_factory=dict)


@dataclass
class Export:
    publishers: dict[str, dict[str, Record]]
    uncounted: int  # rows with no impressions, or with nothing else


def open_export(stream: IO[bytes], name: str, columns: Mapping[str, str] | None = None) -> Table:
    """The table, with its columns matched. `columns` gives headings for fields; an empty one means "none"."""
    table = read_table(stream, name, NAMES, chosen=columns)
    # Some exports count an article's images under that name.
    if "picture" not in (columns or {}) and "".join(table.texts("picture")[:20]).isdecimal():
        del table.columns["picture"]
    return table


def read_export(table: Table, publisher: str, day_first: bool | None = None) -> Export:
    """`publisher` owns the rows if no column says who does."""
    for needed in (["article"], ["impressions"], ["labels", "picture"]):
        if not table.columns.keys() & needed:
            usual = ", ".join(name for key in needed for name in (key, *NAMES[key][:2]))
            raise Refusal(f"{table.name} has no column for {' or '.join(needed)}: name one (usual names: {usual}).")
    spans = _spans(table)
    _drop_summaries(table)
    owners = table.texts("publisher") if "publisher" in table.columns else [publisher.strip()] * len(table)
    periods, days = _periods(table, day_first)
    for index, number in enumerate(table.numbers if spans else []):
        if periods[index] == "/" and number in spans:
            first, last = spans[number]
            periods[index] = f"{first.date()}/" if first == last else f"{first.date()}..{last.date()}/"
            days[index] = days[index] or first.timestamp() / 86_400
    columns = (_keys(table), table.counts("impressions"), _labels(table), table.texts("picture"), periods, days)

    export = Export({}, 0)
    by_owner: dict[str, dict[str, Record]] = {}
    spellings: dict[str, str] = {}
    seen = set()
    for index, (owner, key, count, labels, location, period, day) in enumerate(zip(owners, *columns, strict=True)):
        # Analytics tools put what they could not attribute in a row such as "(not set)".
        if count is None or not (key or labels or location):
            export.uncounted += 1
            continue
        if not key or len(key) > MAX_KEY:
            table.refuse(index, f"the article is {f'longer than {MAX_KEY} characters' if key else 'missing'}")
        if owner not in by_owner:
            if not owner or len(owner) > 200:
                table.refuse(index, "the publisher needs a name of 1 to 200 characters")
            if len(spellings) == MAX_PUBLISHERS:
                table.refuse(index, f"a file may hold {MAX_PUBLISHERS:,} publishers; check the publisher column")
            by_owner[owner] = export.publishers.setdefault(spellings.setdefault(owner.casefold(), owner), {})
        # A row repeated cell for cell comes from overlapping exports. Other rows of one period are parts, and add up.
        if table.rows[index] in seen:
            continue
        seen.add(table.rows[index])
        record = by_owner[owner].get(key) or by_owner[owner].setdefault(key, Record())
        record.counts[period] = record.counts.get(period, 0) + count
        record.labels, record.location = labels or record.labels, location or record.location
        if day is not None and (record.day is None or day < record.day):
            record.day = day
    if not export.publishers:
        raise Refusal(f"{table.name} has no row with impressions.")
    return export


def _is_comment(row: tuple[str, ...]) -> bool:
    return row[0].startswith("#") and not "".join(row[1:]).strip()


def _spans(table: Table) -> dict[int, tuple[datetime, datetime]]:
    """By row number, the first and last day that Google Analytics gives in the comments above the row."""
    comments = [title for title in table.titles if title.startswith("#")]
    if not comments:
        return {}
    spans, span = {}, None
    # A report that compares two periods, or exports joined end to end, have more comments further down.
    for number, row in zip(table.numbers, table.rows, strict=True):
        if _is_comment(row):
            comments.append(row[0])
            continue
        if comments and len(dates := COMMENT_DATE.findall(" ".join(comments))) >= 2:
            try:
                first, last = sorted(datetime(int(y), int(m), int(d), tzinfo=UTC) for y, m, d in dates[-2:])
            except ValueError:
                raise Refusal(
                    f"{table.name}: the comments above row {number} name a day that does not exist."
                ) from None
            span = first, last
        comments = []
        if span:
            spans[number] = span
    return spans


def _drop_summaries(table: Table) -> None:
    """Take out comments, and rows of totals, which say so and have no picture."""
    bare = [not (a or b) for a, b in zip(table.texts("labels"), table.texts("picture"), strict=True)]
    kept = [
        n
        for n, row in enumerate(table.rows)
        if not (bare[n] and (_is_comment(row) or any(map(TOTAL.fullmatch, map(str.strip, row)))))
    ]
    table.rows, table.numbers = [table.rows[n] for n in kept], [table.numbers[n] for n in kept]


def _keys(table: Table) -> list[str]:
    """A spreadsheet may have rewritten article 12 as 12.0 or 1.2E+01, and it must stay the same article."""
    keys = table.texts("article")
    for index, key in enumerate(keys):
        if key.lower() in NOT_KNOWN or (key[0] == "#" and key[-1] in "!?"):  # such as #REF!
            keys[index] = ""
        elif "." in key and (match := re.fullmatch(r"\d{1,30}\.0+|\d\.(\d+)[eE]\+(\d\d?)", key)):
            if match[2] and int(match[2]) > max(10, len(match[1])):
                table.refuse(index, f"article {quote(key)} has lost digits in a spreadsheet; format the column as text")
            keys[index] = str(int(Decimal(key)))
    return keys


def _periods(table: Table, day_first: bool | None) -> tuple[list[str], list[float | None]]:
    """Each row's period, and its place in time in days."""
    weeks = table.texts("week")
    numbered = {week: re.fullmatch(r"(?:week|w|kw)? ?(\d{1,4})", week, re.IGNORECASE) for week in set(weeks) if week}
    dates, published = table.dates("date", day_first), table.dates("published", day_first)
    if all(numbered.values()):
        numbers = {week: int(match[1]) for week, match in numbered.items() if match}
    else:
        # The weeks are given by their dates, so any other date is the article's own.
        published = [first or second for first, second in zip(published, dates, strict=True)]
        numbers, dates = {}, table.dates("week", day_first)
    names: dict[datetime | None, str] = {date: date.date().isoformat() if date else "" for date in set(dates)}
    periods = [f"{names[date]}/{numbers.get(week, '')}" for date, week in zip(dates, weeks, strict=True)]
    moments = [first or second for first, second in zip(published, dates, strict=True)]
    if any(moments):
        return periods, [moment.timestamp() / 86_400 if moment else None for moment in moments]
    return periods, [7 * numbers[week] if week in numbers else None for week in weeks]


def _labels(table: Table) -> list[str]:
    cells = table.texts("labels")
    # Labels can hold commas ("tabby, tabby cat"), so a comma separates only where nothing else does.
    mark = next((mark for mark in "|;\n" if any(mark in cell for cell in cells)), ",")
    # Most cells need no more than cutting short; lists written as ['a', 'b'] or with confidences do.
    return [
        _tidy_labels(cell, mark)
        if cell[:1] == "[" or cell[-1:] in ")0123456789" or len(cell) > 1000
        else "|".join(cell.split(mark, MAX_LABELS)[:MAX_LABELS])
        for cell in cells
    ]


def _tidy_labels(cell: str, mark: str) -> str:
    labels = [label.strip(" '\"[]")[:100] for label in cell.split(mark)]
    scored = [match for label in labels if (match := CONFIDENCE.fullmatch(label))]
    if len(scored) == len(labels):
        labels = [match[1].strip() for match in sorted(scored, key=lambda match: -float(match[2]))]
    return "|".join(list(filter(None, labels))[:MAX_LABELS])
