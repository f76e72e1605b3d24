from datetime import datetime
from operator import attrgetter
from typing import Any

from django import template
from django.utils import timezone

from newsroom.gallery.filters import SOURCE_NAMES
from newsroom.models import Entry
from newsroom.pipeline.reasons import REASONS
from newsroom.pipeline.seen import Seen

register = template.Library()

FIRST_SCREEN = 20
_columns = attrgetter(*(field.attname for field in Entry._meta.fields))


@register.filter
def points(score: float) -> str:
    return f"{100 * score:.0f}"


@register.filter
def source(entry: Entry) -> str:
    """A post file names no network, so its author says it all. An upload goes by its file's name."""
    if entry.network in ("upload", "reader") and entry.file_name:
        return entry.file_name
    if entry.author and entry.network == "file":
        return entry.author
    return " · ".join(filter(None, [entry.author, SOURCE_NAMES.get(entry.network)]))


@register.filter
def number(entry: Entry, sort: str | None) -> float:
    """The one that a tile shows: that of its sort, if the sort is by a score."""
    return {"quality": entry.score, "plain": entry.plain}.get(sort or "", entry.overall)


@register.filter
def measure(entry: Entry, sort: str) -> str:
    """What a tile says of the order that it is in, beside its score."""
    if sort.startswith("interest") and entry.interest is not None:
        return f"{entry.interest:.1f}×"
    if sort == "shared":
        return f"{entry.shares:,} share{'s' * (entry.shares != 1)}"
    return ""


@register.filter
def when(moment: datetime) -> str:
    minutes = (timezone.now() - moment).total_seconds() // 60
    if 0 <= minutes < 60:
        return f"{minutes:.0f} min ago" if minutes else "just now"
    return f"{minutes // 60:.0f} h ago" if 0 <= minutes < 24 * 60 else f"{moment.day} {moment:%b %Y %H:%M}"


@register.filter
def kind_label(kind: str) -> str:
    return REASONS[kind].label


@register.filter
def reason(kind: str) -> str:
    return REASONS[kind].text


@register.filter
def of(values: dict[int, Any], entry: Entry) -> Any:
    return values.get(entry.pk, ())


@register.filter
def seen(entry: Entry) -> str:
    return str(Seen.of(entry))


@register.filter
def is_late(place: int) -> bool:
    return place > FIRST_SCREEN


@register.filter
def drawn_from(entry: Entry) -> str:
    story = entry.story
    return repr((_columns(entry), entry.folded, when(entry.posted_at), story.name, story.event_start))
