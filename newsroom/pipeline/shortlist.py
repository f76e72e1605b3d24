"""The shortlist's own order. It is kept on the picked copies, where no score reaches it."""

from collections.abc import Sequence

from django.db.models import F, Max, QuerySet

from newsroom.core.rows import update_rows
from newsroom.models import Copy, Status, Story


def picks(story: Story) -> QuerySet[Copy]:
    """The copies that stand for picked entries, in order."""
    placed = Copy.objects.filter(story=story, position__isnull=False, status=Status.PICKED)
    return placed.filter(picture=F("entry__picture")).order_by("position", "pk")


def entries(story: Story) -> list[int]:
    return list(picks(story).values_list("entry__pk", flat=True))


def place(story: Story, copies: Sequence[Copy]) -> None:
    """Give positions to copies that are about to be picked: that of the pick that each replaces, or else the last."""
    held = dict(picks(story).filter(entry__in=[copy.entry_id for copy in copies]).values_list("entry", "position"))
    last = story.copies.filter(position__isnull=False).aggregate(last=Max("position", default=0))["last"]
    rows = [(held.get(copy.entry_id or 0) or last + number, copy.pk) for number, copy in enumerate(copies, 1)]
    update_rows(Copy, ["position"], rows)
