from django import template

from newsroom.handover import log, notes, waiting
from newsroom.models import Story

register = template.Library()

LINES_BESIDE_SHORTLIST = 15

register.simple_tag(notes.pinned, name="pinned_note")
register.simple_tag(waiting.waiting_for)


@register.simple_tag
def latest_lines(story: Story) -> list[log.Line]:
    return log.lines_of(story, LINES_BESIDE_SHORTLIST)[0]
