"""What a story has set aside, and why."""

from typing import Any

from django.db.models import Count, F, QuerySet, TextField, Value
from django.db.models.functions import Coalesce, NullIf

from newsroom.gallery.filters import SHELVES
from newsroom.models import Arrival, Entry, Story
from newsroom.pipeline import enqueueing, progress


def counts(story: Story) -> dict[str, int]:
    """By the keys of `REASONS`, commonest first."""
    aside = Entry.objects.filter(SHELVES["aside"], story=story)
    return dict(aside.values_list("kind").annotate(count=Count("pk")).order_by("-count", "kind"))


def refusals(story: Story) -> QuerySet[Any]:
    """Arrivals, each with its `cause`."""
    cause = Coalesce(NullIf("reason", Value("")), F("picture__reason"), F("video__reason"), output_field=TextField())
    return progress.refusals(story).select_related(None).annotate(cause=cause)


def unfetched(story: Story) -> QuerySet[Arrival]:
    return progress.unfetched(story)


def fetch_again(story: Story) -> int:
    return enqueueing.retry(unfetched(story))
