"""An editor's change, whose result they expect to see at once."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from django.db import transaction

from newsroom.models import Copy, Story
from newsroom.pipeline import enqueueing, entries
from newsroom.storage import erasing
from ranking.locks import exclusive
from ranking.models import Picture


@contextmanager
def changing(story_id: int, restacks: bool = False) -> Iterator[set[int]]:
    """Lock the story, and yield a set for the stacks that change. Their entries are derived again on the way out."""
    stacks: set[int] = set()
    with exclusive("stacking") if restacks else nullcontext():
        with transaction.atomic(), enqueueing.without_workers():
            Story.lock(story_id)
            yield stacks
            pictures = Picture.objects.filter(stack__in=stacks).values("pk")
            enqueueing.mark_dirty(Copy.objects.filter(story=story_id, picture__in=pictures))
        entries.refresh(filter(None, stacks))
        if restacks:
            erasing.drop_empty_stacks(stacks)
