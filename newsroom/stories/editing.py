"""Changing a story's settings."""

from django.db import transaction

from newsroom.models import Copy, Story
from newsroom.pipeline import enqueueing, relevance

FILTER_FIELDS = ("min_side", "max_hashtags", "max_mentions", "max_links", "enforce_post_rule")


@transaction.atomic
def change(story: Story, values: dict[str, object]) -> Story:
    """Save these fields alone, and have the workers apply a changed filter to what the story holds already."""
    story = Story.lock(story.pk)
    changed = [name for name, value in values.items() if getattr(story, name) != value]
    for name in changed:
        setattr(story, name, values[name])
    story.save(update_fields=changed)
    if set(changed) & set(FILTER_FIELDS):
        enqueueing.mark_dirty(Copy.objects.filter(story=story))
    if "about" in changed:
        relevance.outdate(story)
        enqueueing.wake()
    return story
