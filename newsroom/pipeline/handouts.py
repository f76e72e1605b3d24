"""Telling whoever sent or downloaded a picture when something turns out to be wrong with it."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from django.db.models import QuerySet

from newsroom.models import Clearance, Post, Role, Story, User
from newsroom.models.deletions import Handout, Notice
from newsroom.pipeline.stack_data import StackData
from newsroom.pipeline.verdicts import DISCREDITING
from ranking import prepared
from ranking.models import Picture

RESOLVED = "What you were told about it has been taken back."


def review(story: Story, stack_ids: Collection[int], loaded: Mapping[int, StackData]) -> set[int]:
    """Tell of what has changed for the files of these stacks that have left. Returns the pictures that were sent."""
    own = [handout for handout in prepared.fetch(lambda: _handouts(stack_ids)) if handout.story_id == story.pk]
    changed = defaultdict(list)
    for handout in own:
        stack_data = loaded.get(handout.picture.stack_id or 0) or StackData(story)
        if (trouble := trouble_with(stack_data, handout.picture, handout.post)) != handout.trouble:
            changed[handout.by, handout.picture, trouble].append(handout)
    for (by, _, trouble), handouts in changed.items():
        _tell(story, by, handouts, trouble)
    return {handout.picture_id for handout in own if handout.destination}


def _handouts(stack_ids: Collection[int]) -> QuerySet[Handout]:
    pictures = Picture.objects.filter(stack__in=stack_ids).values("pk")
    return Handout.objects.filter(picture__in=pictures).select_related("post", "picture", "by").order_by("pk")


def trouble_with(stack_data: StackData, picture: Picture, post: Post | None) -> str:
    rights = stack_data.rights
    # If its own copy has been erased, what counted against it has passed to another.
    copy = next((copy for copy in rights.copies if copy.picture_id == picture.pk), None)
    step = rights.step(copy) if copy else next(iter(rights.refusals()), None)
    troubles = {
        "An editor found it manipulated.": picture.manipulated,
        "An editor found it miscaptioned.": any(other.verification in DISCREDITING for other in rights.copies),
        "Permission was refused.": step is not None and step.state == Clearance.REFUSED,
        "Its post has been deleted or made private.": post is not None and stack_data.has_lost(post),
    }
    return " ".join(words for words, holds in troubles.items() if holds)


def _tell(story: Story, by: User | None, handouts: list[Handout], trouble: str) -> None:
    """Admins hear for the command, and for an editor who has left."""
    present = by is not None and by.is_active and by.is_editor
    ways = dict.fromkeys(f"sent to {each.destination}" if each.destination else "downloaded" for each in handouts)
    subject = "you" if present else by.username if by else "someone"
    at = handouts[-1].at
    text = f"A picture that {subject} {' and '.join(ways)} ({at.day} {at:%b, %H:%M} UTC): {trouble or RESOLVED}"
    copy = story.copies.filter(picture=handouts[0].picture_id).first()
    users = [by] if by and present else User.objects.filter(role=Role.ADMIN, is_active=True)
    Notice.objects.bulk_create(Notice(user=user, story=story, copy=copy, text=text) for user in users)
    Handout.objects.filter(pk__in=[handout.pk for handout in handouts]).update(trouble=trouble)
