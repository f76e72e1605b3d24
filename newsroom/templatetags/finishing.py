"""The parts of a picture's panel, and of the shortlist, that take it to publication."""

from collections.abc import Sequence
from typing import Any

from django import template
from django.conf import settings

from newsroom.core.addresses import absolute
from newsroom.export import captions, notice
from newsroom.models import Entry, Story, User
from newsroom.models.sending import Destination
from newsroom.sending import sends
from newsroom.trust.dossier import Dossier, dossiers
from newsroom.witnesses import answers, links
from ranking.vision.box import Box

register = template.Library()

register.filter("description", captions.description_of)
register.filter("notice", notice.notice_of)
register.filter("match", answers.match_of)


@register.filter
def plain_time(taken: str) -> str:
    """As people write it, and as it is read back."""
    day, _, time = taken.partition("T")
    return " ".join(filter(None, (day, time[:5] if time[6:8] == "00" else time[:8], time[8:].replace("+00:00", "UTC"))))


@register.filter
def outside_crop(entry: Entry) -> str:
    """An SVG path."""
    x, y, width, height = Box.parse(entry.crop)
    return f"M0 0H{entry.width}V{entry.height}H0z M{x} {y}v{height}h{width}v-{height}z"


@register.simple_tag
def shortlist_rows(story: Story, entries: Sequence[Entry]) -> dict[int, dict[str, Any]]:
    sent = sends.of_entries([entry.pk for entry in entries])
    return {each.entry.pk: {"dossier": each, "sends": sent.get(each.entry.pk)} for each in dossiers(story, entries)}


@register.simple_tag
def destinations_for(user: User, chosen: str = "") -> list[Destination]:
    """The one with the `chosen` id first, or else their usual one."""
    found = list(Destination.for_pictures())
    usual = sends.usual_destination(user) if found[1:] else None
    return sorted(found, key=lambda destination: (str(destination.pk) != chosen, destination != usual))


@register.simple_tag
def sends_of(dossier: Dossier) -> list[Any]:
    return sends.of_entries([dossier.entry.pk]).get(dossier.entry.pk, [])


@register.inclusion_tag("witnesses/panel.html", takes_context=True)
def witness_panel(context: template.RequestContext, dossier: Dossier) -> dict[str, Any]:
    request = context.request
    found = [(link, link.path and absolute(request, link.path)) for link in links.links_of(dossier)]
    return {
        "entry": dossier.entry,
        "dossier": dossier,
        "posters": context["posters"],
        "links": [(link, url and links.message(url)) for link, url in found],
        "answers": answers.answers_of(dossier) if dossier.stack_data.rights.answers else [],
        "lineage": dossier.stack_data.rights.lineage(dossier.copy),
        "is_local": not settings.SITE_URL,
        "csrf_token": context["csrf_token"],
    }
