"""Which copies of a picture are fit for a story's gallery, and which of them stands for the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

from newsroom.models import Override, Post, Story

MODEL_KINDS = ("captioned", "advert", "screenshot", "graphic", "collage")
REASONS = {
    "small": "Too small: a side is under the story's limit",
    "post_rule": "Every post that carries it has too many hashtags, mentions or links",
    "captioned": "Captioned: text is laid over the picture, as in a meme",
    "advert": "An advert, poster or flyer",
    "screenshot": "A screenshot",
    "graphic": "A graphic, not a photograph",
    "collage": "A collage of several pictures",
    "muted": "Its author is muted, or its post has an excluded word",
    "editor": "An editor marked it as spam",
    "miscaptioned": "An editor found it miscaptioned in this story",
    "manipulated": "An editor found it manipulated",
}


@dataclass(frozen=True, slots=True)
class Candidate:
    """What matters about one copy."""

    picture: int
    short_side: int
    merit: float
    spam: str  # the kind that the model sees in it, if any
    override: str
    chosen: bool


def breaks_post_rule(story: Story, posts: Sequence[Post]) -> bool:
    return bool(posts) and all(
        post.hashtags > story.max_hashtags or post.mentions > story.max_mentions or post.links > story.max_links
        for post in posts
    )


def objections(story: Story, copies: Sequence[Candidate], marked: bool) -> dict[int, str]:
    """For each picture of one stack, the key in REASONS that sets it aside, or "" for none."""
    # An editor's mark covers later copies too, but not a better one: a meme must never hide its photograph.
    covered = max((copy.merit for copy in copies if copy.override == Override.SPAM), default=float("-inf"))

    def objection(copy: Candidate) -> str:
        if copy.override == Override.KEEP or (copy.chosen and not copy.override):
            return ""
        if copy.merit <= covered:
            return "editor"
        if copy.short_side < story.min_side:
            return "small"
        return copy.spam or ("post_rule" if marked and story.enforce_post_rule else "")

    return {copy.picture: objection(copy) for copy in copies}


def choose(story: Story, copies: Sequence[Candidate], marked: bool) -> tuple[int, str]:
    """The picture that stands for a stack, and the objection to it, which it has only if every copy has one."""
    against = objections(story, copies, marked)
    best = max(copies, key=lambda copy: (not against[copy.picture], copy.chosen, copy.merit, -copy.picture))
    return best.picture, against[best.picture]
