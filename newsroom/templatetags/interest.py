"""Reader interest on the desk. Without a publisher, each of these shows nothing."""

from typing import Any

from django import template

from newsroom.models import Entry, Publisher, Story, Verdict
from newsroom.models.stories import Vision
from newsroom.pipeline import estimates

register = template.Library()


@register.inclusion_tag("interest/notice.html")
def interest_notice(story: Story) -> dict[str, Any]:
    publisher = story.publisher_id and Publisher.listed().filter(pk=story.publisher_id).first()
    if not publisher:
        return {}
    obstacle, caution = estimates.obstacle(publisher), ""
    if story.shows_interest and not obstacle:
        kept = story.entries.filter(verdict=Verdict.KEPT)
        if publisher.buys_labels and story.vision == Vision.OFF:
            caution = "Estimates need Google Vision's labels, which this story's Settings do not ask for."
        elif publisher.buys_labels:
            caution = "Estimates use Google Vision's labels. A picture counts as typical until it has them."
        elif not kept.exclude(interest=estimates.TYPICAL).exists() and kept.exists():
            caution = "The publisher's labels and this gallery's do not overlap, so every picture counts as typical."
        elif publisher.foreign:
            caution = "Estimates match another provider's labels by word."
    return {"publisher": publisher, "obstacle": obstacle, "caution": caution}


@register.inclusion_tag("interest/panel.html")
def interest_panel(entry: Entry) -> dict[str, Any]:
    publisher = entry.interest is not None and Publisher.listed().filter(stories=entry.story_id).first()
    if not publisher:
        return {}
    return {"publisher": publisher, "estimate": estimates.explain_entry(entry, publisher)}


@register.filter
def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"
