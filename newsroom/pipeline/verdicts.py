"""Which copies of a picture are fit for a story's gallery, and which of them stands for the rest."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from newsroom.models import Copy, Override, Status, Story, Verdict, Verification


class CopyFacts(NamedTuple):
    """What matters about one copy."""

    picture: int
    width: int
    height: int
    merit: float
    override: str
    chosen: bool
    status: str
    verification: str
    manipulated: bool
    hidden: bool

    @property
    def picked(self) -> bool:
        return self.status == Status.PICKED


# Where a query of `Copy` finds them.
COLUMNS = (
    *("picture_id", "picture__width", "picture__height", "picture__merit", "override", "chosen", "status"),
    *("verification", "picture__manipulated", "hidden"),
)
DISCREDITING = (Verification.MISCAPTIONED, Verification.MANIPULATED)
CONTENDERS = 4  # the best copies, which are compared with one that an editor marked as spam
_read = attrgetter(*(column.replace("__", ".") for column in COLUMNS))


def facts_of(copy: Copy) -> CopyFacts:
    return CopyFacts._make(_read(copy))


def verdict_of(kind: str) -> str:
    return Verdict.DISCREDITED if kind in DISCREDITING else Verdict.SPAM if kind else Verdict.KEPT


def objections(
    story: Story, copies: Sequence[CopyFacts], spam: Mapping[int, str], muted: bool, marked: bool
) -> dict[int, str]:
    """For each picture of one stack, the key in REASONS that sets it aside, or "". `spam` is the model's view.

    Hidden copies get none, but the marks against them still count.
    """
    miscaptioned = Verification.MISCAPTIONED in [copy.verification for copy in copies]
    covered = _covered_by_spam_marks(copies, spam)

    def objection(copy: CopyFacts) -> str:
        if copy.manipulated or miscaptioned:
            return Verification.MANIPULATED.value if copy.manipulated else Verification.MISCAPTIONED.value
        if copy.picked or copy.override == Override.KEEP:
            return ""
        if copy.picture in covered:
            return "editor"
        # An editor has looked at a chosen copy, so only the rules about its posts are left.
        if not copy.chosen and min(copy.width, copy.height) < story.min_side:
            return "small"
        if muted:
            return "muted"
        return (not copy.chosen and spam[copy.picture]) or ("post_rule" if marked and story.enforce_post_rule else "")

    return {copy.picture: objection(copy) for copy in copies if not copy.hidden}


def choose(copies: Sequence[CopyFacts], against: Mapping[int, str]) -> tuple[int, int]:
    """The picture that stands for a stack, and the one that would if no editor had pinned any."""
    visible = [copy for copy in copies if not copy.hidden]
    if len(visible) == 1:
        return visible[0].picture, visible[0].picture

    def quality(copy: CopyFacts) -> tuple[bool, bool, float, int]:
        return not copy.manipulated, not against[copy.picture], copy.merit, -copy.picture

    def pins(copy: CopyFacts) -> tuple[bool, bool, bool]:
        # A pick that proves to be a fake stays in sight, so that nothing unchecked takes its place on the shortlist.
        chosen = copy.chosen and not copy.manipulated and against[copy.picture] != "editor"
        return copy.picked, chosen, chosen and copy.verification == Verification.VERIFIED

    return max(visible, key=lambda copy: (pins(copy), quality(copy))).picture, max(visible, key=quality).picture


def _covered_by_spam_marks(copies: Sequence[CopyFacts], spam: Mapping[int, str]) -> set[int]:
    """A mark covers copies of any size, but a meme must never hide the photograph that it was made from."""
    marked = [copy for copy in copies if copy.override == Override.SPAM]
    if not marked:
        return set()
    from ranking.matching import Matcher

    meme, matcher = max(marked, key=lambda copy: (copy.merit, -copy.picture)), Matcher([])
    better = sorted((copy for copy in copies if copy.merit > meme.merit), key=lambda copy: -copy.merit)
    clean = {
        copy.picture
        for copy in better[:CONTENDERS]
        if (spam[meme.picture] == "captioned" and not spam[copy.picture])
        or matcher.altered(meme.picture, copy.picture) == meme.picture
    }
    return {copy.picture for copy in copies} - clean
