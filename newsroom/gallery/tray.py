"""What a story has set aside, and why."""

from typing import Any

from django.db.models import Count, F, QuerySet, TextField, Value
from django.db.models.functions import Coalesce, NullIf

from newsroom import progress, tasks
from newsroom.gallery.menus import SHELVES
from newsroom.models import Arrival, Entry, Story
from ranking.models import State

KINDS = {
    "small": "Too small",
    "post_rule": "Spammy posts",
    "captioned": "Captioned",
    "advert": "Advert",
    "screenshot": "Screenshot",
    "graphic": "Graphic",
    "collage": "Collage",
    "muted": "Muted",
    "editor": "Marked as spam",
    "miscaptioned": "Miscaptioned",
    "manipulated": "Manipulated",
}


def counts(story: Story) -> dict[str, int]:
    """By the keys of `verdicts.REASONS`, commonest first."""
    aside = Entry.objects.filter(SHELVES["aside"], story=story)
    return dict(aside.values_list("kind").annotate(count=Count("pk")).order_by("-count", "kind"))


def refusals(story: Story) -> QuerySet[Any]:
    """Arrivals, each with its `cause`."""
    cause = Coalesce(NullIf("reason", Value("")), F("picture__reason"), output_field=TextField())
    return progress.refusals(story).select_related(None).annotate(cause=cause)


def unfetched(story: Story) -> QuerySet[Arrival]:
    """Refusals that another try may cure, since a server was at fault and not a file."""
    return Arrival.objects.filter(story=story, state=State.REFUSED, remark=False, name__iregex="^https?://")


def fetch_again(story: Story) -> int:
    count = unfetched(story).update(**Arrival.fresh())
    tasks.wake()
    return count
