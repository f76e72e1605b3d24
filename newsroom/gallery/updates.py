"""What has happened in a story since a gallery was opened."""

from dataclasses import dataclass

from django.db.models import Count, Max, Q

from newsroom.gallery import query
from newsroom.gallery.filters import NEWSWORTHY, SHELVES
from newsroom.models import Entry, Story
from newsroom.models.gallery import Decision
from newsroom.pipeline.progress import progress_of

TOP = 10  # an arrival among a story's best this many is worth an interruption


@dataclass(frozen=True)
class Updates:
    total: int
    new: int
    waiting: int
    top: list[Entry]
    changed: list[int]
    decided: int


def updates_of(story: Story, asked: query.Asked) -> Updates:
    newest = asked["newest"]
    counts = query.matching(story, asked).aggregate(total=Count("pk"), new=Count("pk", filter=Q(pk__gt=newest)))
    best = Entry.objects.filter(SHELVES["ranked"], story=story).order_by("-score", "pk").values_list("pk", flat=True)
    arrived = query.matching(story, asked).filter(NEWSWORTHY, pk__in=[pk for pk in best[:TOP] if pk > newest])
    top = query.loaded(arrived.order_by("-score").values_list("pk", flat=True))

    decided = latest_decision()
    since = Decision.objects.filter(pk__gt=asked.get("decided", decided), pk__lte=decided, story=story)
    changed = set(since.values_list("copies__entry", flat=True)) - {None}
    return Updates(waiting=progress_of(story).waiting, top=top, changed=sorted(changed), decided=decided, **counts)


def latest_decision() -> int:
    return Decision.objects.aggregate(latest=Max("pk"))["latest"] or 0
