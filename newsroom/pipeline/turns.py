"""Writing to a whole story without keeping its editors waiting."""

from collections.abc import Callable, Sequence
from typing import Any

from django.db import transaction

from newsroom.models import Story


def in_turns(story: Story, rows: Sequence[Any], size: int, write: Callable[[Sequence[Any]], object]) -> None:
    """Write `size` rows at a time under the story's lock. Whoever waits for it goes in between."""
    for start in range(0, len(rows), size):
        with transaction.atomic():
            for _ in Story.locking(story.pk):
                write(rows[start : start + size])
