"""What has happened in a story since a gallery was opened."""

from dataclasses import dataclass

from django.db import connection
from django.db.models import Count, Q, QuerySet

from newsroom.gallery import query
from newsroom.gallery.filters import NEWSWORTHY, SHELVES
from newsroom.models import Arrival, Entry, Story, Upload
from newsroom.models.gallery import EntryChange
from newsroom.models.operations import Process
from newsroom.pipeline import changes, shortlist
from newsroom.pipeline.progress import waiting_in
from ranking import prepared

TOP = 10  # an arrival among a story's best this many is worth an interruption
MAX_CHANGES = 2000  # in one answer; the next goes on from there


@dataclass(frozen=True)
class Updates:
    total: int
    new: int
    waiting: int
    provisional: int
    deep_model: float | None
    rescored: bool
    top: list[Entry]
    changed: list[int]
    returned: list[int]
    decided: int
    shortlist: list[int] | None
    stamp: str


@dataclass(frozen=True)
class Changes:
    changed: list[int]
    shelved: list[int]
    decided: int
    rescored: bool = False


def stamp_of(story: int) -> str:
    """It changes when the story takes something in, an entry is made or looks different, or the deep model comes.

    Every open gallery asks for it all night, and building the query would cost ten times what running it does.
    """
    latest = [f"SELECT MAX(id) FROM {model._meta.db_table}" for model in (EntryChange, Upload, Arrival, Entry)]
    own = ", ".join(f"({select} WHERE story_id = story.id)" for select in latest[:-1])
    deep_model = f"SELECT SUM(deep_model) FROM {Process._meta.db_table}"
    sql = f"SELECT {own}, ({latest[-1]}), ({deep_model}), unsettled FROM {Story._meta.db_table} story WHERE id = %s"
    with connection.cursor() as cursor:
        cursor.execute(sql, [story])
        return "_".join(str(part or 0) for part in cursor.fetchone() or ())


def updates_of(story: Story, asked: query.Asked) -> Updates:
    stamp, newest = stamp_of(story.pk), asked["newest"]  # first, so that what happens meanwhile is heard of next time
    matching = query.matching(story, asked)
    counts = matching.aggregate(total=Count("pk"), new=Count("pk", filter=Q(pk__gt=newest)))
    top = [pk for pk in _best(story) if pk > newest] if counts["new"] else []

    since = changes_since(story, asked.get("decided"))
    return Updates(
        waiting=waiting_in(story),
        provisional=story.entries.filter(SHELVES[asked.get("shelf", "ranked")], provisional=True).count(),
        deep_model=Process.deep_model_share(),
        rescored=since.rescored,
        top=query.loaded(_among(matching.filter(NEWSWORTHY), top) if top else []),
        changed=since.changed,
        returned=_among(matching, [pk for pk in dict.fromkeys(since.shelved) if pk <= newest]),
        decided=since.decided,
        shortlist=shortlist.entries(story) if asked.get("shortlist") and since.changed else None,
        stamp=stamp if since.decided == asked.get("decided", since.decided) else "",
        **counts,
    )


def _best(story: Story) -> list[int]:
    return prepared.fetch(
        lambda: (
            Entry.objects.filter(SHELVES["ranked"], story=story).order_by("-overall", "pk").values_list("pk", flat=True)
        ),
        TOP,
    )


def _among(entries: QuerySet[Entry], ids: list[int]) -> list[int]:
    found = set(entries.filter(pk__in=ids).values_list("pk", flat=True)) if ids else set()
    return [pk for pk in ids if pk in found]


def changes_since(story: Story | None, cursor: int | None) -> Changes:
    """In one story, or in all."""
    if cursor is None:
        return Changes([], [], changes.latest(story))
    rows = prepared.fetch(lambda: changes.of(story).filter(pk__gt=cursor).order_by("pk"), MAX_CHANGES)
    shelved, rescored = [row.entry for row in rows if row.shelved], any(row.rescored for row in rows)
    return Changes(sorted({row.entry for row in rows} - {0}), shelved, rows[-1].pk if rows else cursor, rescored)
