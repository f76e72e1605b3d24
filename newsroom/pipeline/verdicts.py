"""Which copies of a picture are fit for a story's gallery, and which of them stands for the rest."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from newsroom.models import Copy, Override, Story


class CopyFacts(NamedTuple):
    """What matters about one copy."""

    picture: int
    width: int
    height: int
    merit: float
    override: str
    chosen: bool


# Where a query of `Copy` finds them.
COLUMNS = ("picture_id", "picture__width", "picture__height", "picture__merit", "override", "chosen")
_read = attrgetter(*(column.replace("__", ".") for column in COLUMNS))


def facts_of(copy: Copy) -> CopyFacts:
    return CopyFacts._make(_read(copy))


def objections(
    story: Story, copies: Sequence[CopyFacts], spam: Mapping[int, str], muted: bool, marked: bool
) -> dict[int, str]:
    """For each picture of one stack, the key in REASONS that sets it aside, or "". `spam` is the model's view."""
    # An editor's mark covers later copies too, but not a better one: a meme must never hide its photograph.
    covered = max((copy.merit for copy in copies if copy.override == Override.SPAM), default=float("-inf"))

    def objection(copy: CopyFacts) -> str:
        if copy.override == Override.KEEP or (copy.chosen and not copy.override):
            return ""
        if copy.merit <= covered:
            return "editor"
        if min(copy.width, copy.height) < story.min_side:
            return "small"
        if muted:
            return "muted"
        return spam[copy.picture] or ("post_rule" if marked and story.enforce_post_rule else "")

    return {copy.picture: objection(copy) for copy in copies}


def choose(copies: Sequence[CopyFacts], against: Mapping[int, str]) -> int:
    """The picture that stands for a stack. It has an objection only if every copy has one."""
    return max(copies, key=lambda copy: (not against[copy.picture], copy.chosen, copy.merit, -copy.picture)).picture
