"""Finding and changing stories."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from django.db import transaction

from newsroom import tasks
from newsroom.models import Arrival, Copy, Story
from newsroom.posts import printable
from ranking.errors import Refusal
from ranking.locks import exclusive

FILTER_FIELDS = ("min_side", "max_hashtags", "max_mentions", "max_links", "enforce_post_rule")
MAX_NAME = 200


def story_named(name: str) -> Story:
    name = printable(name).strip()
    if not 0 < len(name) <= MAX_NAME:
        raise Refusal(f"A story's name must have 1 to {MAX_NAME} characters.")
    return Story.objects.get_or_create(name=name)[0]


def story_for(paths: Sequence[Path]) -> Story:
    """The story that these very paths made before, or a new one named after them."""
    resolved = sorted({path.resolve() for path in paths})
    origin = Arrival.key_of(*map(str, resolved))
    base = printable(", ".join(map(_title, resolved[:3])))[: MAX_NAME - 10]
    with exclusive("naming"):
        if story := Story.objects.filter(origin=origin).first():
            return story
        names = (base if number == 1 else f"{base} ({number})" for number in count(1))
        return Story.objects.create(name=next(n for n in names if not Story.objects.filter(name=n)), origin=origin)


def _title(path: Path) -> str:
    # "sandy/posts.csv" is about Sandy.
    telling = [part for part in (path.stem, path.parent.name) if part.lower() not in ("", "posts", "images", "photos")]
    return telling[0] if telling else "Pictures"


@transaction.atomic
def change(story: Story, values: dict[str, object]) -> Story:
    """Save these fields alone, and have the workers apply a changed filter to what the story holds already."""
    story = Story.lock(story.pk)
    changed = [name for name, value in values.items() if getattr(story, name) != value]
    for name in changed:
        setattr(story, name, values[name])
    story.save(update_fields=changed)
    if set(changed) & set(FILTER_FIELDS):
        Copy.objects.filter(story=story).update(dirty=True)
        tasks.wake()
    return story
