"""An analytics export into the database. The page, the API and the command all come through here."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain
from pathlib import PurePath
from typing import Any

from django.db import connection, transaction
from more_itertools import chunked

from newsroom.core.text import clean_text
from newsroom.intake.files import File
from newsroom.interest import illustrations
from newsroom.interest.analytics import Record, open_export, read_export
from newsroom.models import Article, Illustration, Publisher
from newsroom.pipeline.providers import provider_key
from newsroom.storage import leftovers
from ranking.errors import Refusal
from ranking.locks import exclusive
from ranking.models import State

COLUMNS = ("key", "day", "counts", "impressions", "labels", "provider", "illustration_id")
ARTICLE_BATCH_SIZE = 2000


@dataclass(frozen=True)
class Options:
    publisher: str = ""  # of rows that name none; the file's name by default
    provider: str = ""  # of the labels in the file
    columns: Mapping[str, str] = field(default_factory=dict)
    day_first: bool | None = None
    replace: bool = False  # forget what earlier uploads said of these publishers
    into: Publisher | None = None  # takes every row, whatever the file calls it


@dataclass
class Receipt:
    publishers: list[Publisher] = field(default_factory=list)
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    uncounted: int = 0
    missing_pictures: int = 0
    encoding: str = ""  # none for a workbook

    def __str__(self) -> str:
        text = f"Articles: {self.added:,} added, {self.updated:,} updated, {self.unchanged:,} unchanged."
        if self.uncounted:
            text += f" Rows left out for having no impressions or no article: {self.uncounted:,}."
        if self.missing_pictures:
            text += f" Pictures that could not be found: {self.missing_pictures:,}."
        return f"{text} Read as {self.encoding}." if self.encoding else text


def import_export(file: File, archive: File | None, options: Options) -> Receipt:
    """Nothing is saved unless every row can be read."""
    with illustrations.unpacked(file, archive) as (stream, name, locate):
        table = open_export(stream, name, options.columns)
        export = read_export(table, clean_text(options.publisher) or PurePath(name).stem, options.day_first)
        encoding = table.encoding
        del table
        records = [record for articles in export.publishers.values() for record in articles.values()]
        if not any(record.labels or record.location for record in records):
            raise Refusal(f"{name} has no row with a picture or labels.")
        if options.into:
            if len(export.publishers) > 1:
                raise Refusal(f"{name} names several publishers. To add all to one, choose no publisher column.")
            export.publishers = {options.into.name: export.publishers.popitem()[1]}
        with exclusive(leftovers.ANALYTICS):
            found = illustrations.register((record.location for record in records), locate)
            missing = sum(row.state == State.REFUSED for row in found.values())
            receipt = Receipt(uncounted=export.uncounted, missing_pictures=missing, encoding=encoding)
            for owner, articles in export.publishers.items():
                publisher = Publisher.listed().get_or_create(key=owner.casefold(), defaults={"name": owner})[0]
                _save(publisher, articles, found, options, receipt)
                receipt.publishers.append(publisher)
            leftovers.release_illustrations()
    return receipt


def delete_publisher(publisher: Publisher) -> None:
    with exclusive(leftovers.ANALYTICS):
        publisher.delete()
        leftovers.release_illustrations()


def _save(
    publisher: Publisher, records: dict[str, Record], found: dict[str, Illustration], options: Options, receipt: Receipt
) -> None:
    keys, provider = sorted(records), provider_key(options.provider)
    if options.into and not provider:
        provider = publisher.export_provider
    # Short transactions keep the desk working. Should one fail, uploading again finishes the job.
    for batch in chunked(keys, ARTICLE_BATCH_SIZE):
        stored = {row[0]: row for row in publisher.articles.filter(key__in=batch).values_list(*COLUMNS)}
        changed = []
        for key in batch:
            old = stored.get(key)
            row = _merge(
                key, records[key], provider, found.get(records[key].location), None if options.replace else old
            )
            if row == old:
                receipt.unchanged += 1
                continue
            changed.append((publisher.pk, *row))
            receipt.updated += old is not None
            receipt.added += old is None
        with transaction.atomic():
            _upsert(changed)
            publisher.revise()
    if options.replace:
        gone = [pk for pk, key in publisher.articles.values_list("pk", "key") if key not in records]
        for ids in chunked(gone, ARTICLE_BATCH_SIZE):
            Article.objects.filter(pk__in=ids).delete()
        publisher.revise()


def _merge(key: str, record: Record, provider: str, picture: Illustration | None, old: Any) -> tuple[Any, ...]:
    """A row of COLUMNS. The file's periods replace the same periods, and what it leaves out stays."""
    counts, day, labels = record.counts, record.day, record.labels
    illustration = picture.pk if picture else None
    if old:
        _, old_day, old_counts, _, old_labels, old_provider, old_illustration = old
        # A total and its weeks would count the same readers twice, so only periods of one kind are kept together.
        kinds = {_kind(period) for period in counts}
        kept = {period: n for period, n in json.loads(old_counts).items() if _kind(period) in kinds}
        if ".." in old_counts or any(".." in period for period in counts):
            kept = {period: n for period, n in kept.items() if not any(_overlap(period, new) for new in counts)}
        counts = kept | counts
        if day is None or (old_day is not None and len(counts) > len(record.counts)):
            day = old_day if day is None else min(day, old_day)
        if not labels:
            labels, provider = old_labels, old_provider
        elif labels == old_labels:
            provider = provider or old_provider
        if picture is None or picture.state == State.REFUSED:
            illustration = old_illustration or illustration
    total = min(sum(counts.values()), 2**62)
    return key, day, json.dumps(dict(sorted(counts.items()))), total, labels, provider, illustration


def _kind(period: str) -> tuple[bool, bool]:
    return period.startswith("/"), period.endswith("/")


def _overlap(one: str, other: str) -> bool:
    """Whether two periods share a day. Dates in ISO 8601 compare as text."""
    ours, theirs = (period.partition("/")[0].split("..") for period in (one, other))
    return ours[0] <= theirs[-1] and theirs[0] <= ours[-1]


def _upsert(rows: list[tuple[Any, ...]]) -> None:
    """Plain SQL, since building a model for each row takes most of an import's time."""
    if not rows:
        return
    names = [connection.ops.quote_name(name) for name in ("publisher_id", *COLUMNS)]
    values = ", ".join([f"({', '.join(['%s'] * len(names))})"] * len(rows))
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {Article._meta.db_table} ({', '.join(names)}) VALUES {values} "
            f"ON CONFLICT ({', '.join(names[:2])}) DO UPDATE SET {', '.join(f'{n} = excluded.{n}' for n in names[2:])}",
            list(chain.from_iterable(rows)),
        )
