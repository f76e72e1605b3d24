from typing import Any

from django import template

from newsroom.models import User
from newsroom.models.deletions import Notice
from newsroom.models.sources import Source, SourceState
from newsroom.pipeline import providers
from ranking import prepared

register = template.Library()

MAX_SHOWN = 3
BADGES = {
    "listening": "success",
    "starting": "info",
    **dict.fromkeys(("retrying", "no_pictures"), "warning"),
    **dict.fromkeys(("failed", "stalled"), "error"),
}


@register.simple_tag
def alerts_for(user: User) -> dict[str, Any]:
    dead = Source.dead()
    notices = prepared.fetch(
        lambda: Notice.objects.filter(user=user, note=None).select_related("story", "copy").order_by("pk"), MAX_SHOWN
    )
    return {
        "notices": notices,
        "dead": dead[:MAX_SHOWN],
        "more": len(dead[MAX_SHOWN:]),
    }


@register.simple_tag
def google_labels(picture_id: int) -> list[str]:
    return providers.labels_of([picture_id]).get(picture_id, [])


@register.filter
def state_name(state: str) -> str:
    return SourceState(state).label.capitalize()


@register.filter
def badge(state: str) -> str:
    return BADGES.get(state, "")
