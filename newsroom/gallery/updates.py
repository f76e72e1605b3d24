"""What has happened in a story since a gallery was opened."""

from dataclasses import dataclass

from django.db.models import Count, Q

from newsroom.gallery import query
from newsroom.gallery.filters import NEWSWORTHY, SHELVES
from newsroom.models import Entry, Story
from newsroom.models.operations import Process
from newsroom.pipeline import changes, shortlist
from newsroom.pipeline.progress import progress_of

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


@dataclass(frozen=True)
class Changes:
    changed: list[int]
    shelved: list[int]
    decided: int
    rescored: bool = False


def updates_of(story: Story, asked: query.Asked) -> Updates:
    newest = asked["newest"]
    matching = query.matching(story, asked)
    counts = matching.aggregate(total=Count("pk"), new=Count("pk", filter=Q(pk__gt=newest)))
    best = Entry.objects.filter(SHELVES["ranked"], story=story).order_by("-overall", "pk").values_list("pk", flat=True)
    arrived = matching.filter(NEWSWORTHY, pk__in=[pk for pk in best[:TOP] if pk > newest])
    top = query.loaded(arrived.order_by("-overall").values_list("pk", flat=True))

    since = changes_since(story, asked.get("decided"))
    returned = matching.filter(pk__in=since.shelved, pk__lte=newest).values_list("pk", flat=True)
    return Updates(
        waiting=progress_of(story).waiting,
        provisional=story.entries.filter(SHELVES[asked.get("shelf", "ranked")], provisional=True).count(),
        deep_model=Process.deep_model_share(),
        rescored=since.rescored,
        top=top,
        changed=since.changed,
        returned=list(returned),
        decided=since.decided,
        shortlist=shortlist.entries(story) if asked.get("shortlist") and since.changed else None,
        **counts,
    )


def changes_since(story: Story | None, cursor: int | None) -> Changes:
    """In one story, or in all."""
    if cursor is None:
        return Changes([], [], changes.latest(story))
    rows = list(changes.of(story).filter(pk__gt=cursor).order_by("pk")[:MAX_CHANGES])
    shelved, rescored = [row.entry for row in rows if row.shelved], any(row.rescored for row in rows)
    return Changes(sorted({row.entry for row in rows} - {0}), shelved, rows[-1].pk if rows else cursor, rescored)
