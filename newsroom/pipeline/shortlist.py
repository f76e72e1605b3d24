"""The shortlist's own order. It is kept on the picked copies, where no score reaches it."""

from collections.abc import Sequence

from django.db.models import F, QuerySet

from newsroom.core.rows import update_rows
from newsroom.models import Copy, Status, Story
from ranking import prepared


def picks(story: Story) -> QuerySet[Copy]:
    """The copies that stand for picked entries, in order."""
    return _placed(story).filter(status=Status.PICKED, picture=F("entry__picture")).order_by("position", "pk")


def _placed(story: Story) -> QuerySet[Copy]:
    return Copy.objects.filter(story=story, position__isnull=False)


def entries(story: Story) -> list[int]:
    return list(picks(story).values_list("entry__pk", flat=True))


def place(story: Story, copies: Sequence[Copy]) -> None:
    """Give positions to copies that are about to be picked: that of the pick that each replaces, or else the last."""
    ids = [copy.entry_id for copy in copies]
    held = dict(prepared.fetch(lambda: picks(story).filter(entry__in=ids).values_list("entry", "position")))
    last = prepared.first(lambda: _placed(story).order_by("-position").values_list("position", flat=True)) or 0
    rows = [(held.get(copy.entry_id or 0) or last + number, copy.pk) for number, copy in enumerate(copies, 1)]
    update_rows(Copy, ["position"], rows)
