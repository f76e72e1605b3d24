"""Changing a story's settings."""

from django.db import transaction

from newsroom.models import Story
from newsroom.models.stories import FILTER_FIELDS
from newsroom.pipeline import enqueueing, relevance


@transaction.atomic
def change(story: Story, values: dict[str, object]) -> Story:
    """Save these fields alone, and have the workers apply a changed filter to what the story holds already."""
    story = Story.lock(story.pk)
    changed = [name for name, value in values.items() if getattr(story, name) != value]
    for name in changed:
        setattr(story, name, values[name])
    if set(changed) & set(FILTER_FIELDS) and story.entries.exists():
        story.unsettled = True
        enqueueing.send("newsroom.tasks.rescore_stories")
    story.save(update_fields=[*changed, "unsettled"])
    if "about" in changed:
        relevance.outdate(story)
        enqueueing.wake()
    return story
