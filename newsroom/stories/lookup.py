"""Finding the story that a command means."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from newsroom.core.text import clean_text
from newsroom.models import Arrival, Story
from ranking.errors import Refusal
from ranking.locks import exclusive

MAX_NAME = 200


def find(typed: str, loosely: bool = False) -> Story:
    """The story of this name. `loosely` also takes its number or another letter case, where that leaves no doubt."""
    name = as_name(typed)
    names = dict(Story.objects.order_by("-pk").values_list("pk", "name"))
    matches = [pk for pk, known in names.items() if known == name]
    if loosely and not matches:
        matches = [pk for pk, known in names.items() if name.casefold() in (known.casefold(), str(pk))]
    if len(matches) != 1:
        latest = ", ".join(f'"{known}"' for known in list(names.values())[:10])
        raise Refusal(
            f'No story is named "{name}". ' + (f"The latest are {latest}." if latest else "There are none yet.")
        )
    return Story.objects.get(pk=matches[0])


def find_or_create(typed: str) -> Story:
    return Story.objects.get_or_create(name=as_name(typed))[0]


def as_name(typed: str) -> str:
    name = clean_text(typed).strip()
    if not 0 < len(name) <= MAX_NAME:
        raise Refusal(f"A story's name must have 1 to {MAX_NAME} characters.")
    return name


def story_for(paths: Sequence[Path]) -> Story:
    """The story that these very paths made before, or a new one named after them."""
    resolved = sorted({path.resolve() for path in paths})
    origin = Arrival.key_of(*map(str, resolved))
    base = clean_text(", ".join(map(_title, resolved[:3])))[: MAX_NAME - 10]
    with exclusive("naming"):
        if story := Story.objects.filter(origin=origin).first():
            return story
        names = (base if number == 1 else f"{base} ({number})" for number in count(1))
        return Story.objects.create(name=next(n for n in names if not Story.objects.filter(name=n)), origin=origin)


def _title(path: Path) -> str:
    # "sandy/posts.csv" is about Sandy.
    telling = [part for part in (path.stem, path.parent.name) if part.lower() not in ("", "posts", "images", "photos")]
    return telling[0] if telling else "Pictures"
