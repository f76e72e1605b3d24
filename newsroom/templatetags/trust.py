from datetime import UTC, datetime
from typing import Any

from django import template
from django.utils import dateformat
from django.utils.html import format_html

from newsroom.models import Entry, Story, Verification
from newsroom.pipeline import signals
from newsroom.pipeline.stack_data import StackData
from newsroom.trust import states
from newsroom.trust.dossier import NETWORK_NAMES, credit_for, dossier_in
from newsroom.trust.warnings import warnings

register = template.Library()

MAX_POSTERS = 25
MIN_BARS = 12  # room is left for this many, so that two posts do not draw two slabs


@register.inclusion_tag("trust/flags.html")
def trust_flags(entry: Entry, story: Story) -> dict[str, Any]:
    return {"flags": warnings(entry, story)}


@register.inclusion_tag("trust/panel.html", takes_context=True)
def trust_panel(context: template.RequestContext, entry: Entry, stack_data: StackData) -> dict[str, Any]:
    dossier = dossier_in(stack_data, entry)
    posters = dossier.stack_data.leading("authors", MAX_POSTERS)
    if dossier.asked and dossier.asked not in posters:
        posters += dossier.stack_data.posts([dossier.asked.pk])
    own_credit = dossier.picture.metadata.get("credit") or dossier.picture.metadata.get("creator")
    return {
        "user": context["user"],
        "entry": entry,
        "dossier": dossier,
        "posters": [(post, own_credit or credit_for(post)) for post in posters],
        "credit": dossier.grant.credit if dossier.grant else own_credit or credit_for(dossier.asked),
        "message": dossier.request_from(context["user"].username),
        "verifications": Verification.choices,
        "clearances": states.STEPS,
        "recorded": (dossier.permission.basis or dossier.permission.state) if dossier.permission else dossier.clearance,
        "clock_wrong": "taken" in dossier.file and not signals.taken_at(dossier.file, entry.posted_at),
        "bars": max(len(dossier.spread.counts), MIN_BARS) if dossier.spread else 0,
    }


@register.filter
def utc(moment: datetime) -> str:
    text = dateformat.format(moment.astimezone(UTC), "j M Y, H:i")
    return format_html('<time datetime="{}">{} UTC</time>', moment.isoformat(), text)


@register.filter
def camera_time(taken: str) -> str:
    """As the file has it: a camera's clock is local, and often names no zone."""
    moment = datetime.fromisoformat(taken)
    if "T" not in taken:
        return dateformat.format(moment, "j M Y")
    return f"{dateformat.format(moment, 'j M Y, H:i')} {moment.tzname() or '(camera clock)'}"


@register.filter
def network(key: str) -> str:
    return NETWORK_NAMES.get(key, "")
