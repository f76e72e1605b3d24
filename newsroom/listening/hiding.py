"""A picture whose post has gone missing is hidden at once, and comes back if the post does."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from newsroom.intake.posts import copies_behind
from newsroom.models import Attachment, Copy, Status, Story
from newsroom.models.deletions import Notice
from newsroom.models.gallery import Action, Decision
from newsroom.models.sources import Watch
from newsroom.pipeline import changes, enqueueing, entries, tallies


def in_every_story(attachments: QuerySet[Attachment]) -> QuerySet[Attachment]:
    """The same pictures of the same posts."""
    keys = list(attachments.values_list("post__key", flat=True))
    same = attachments.filter(
        post__key=OuterRef("post__key"), post__network=OuterRef("post__network"), arrival__key=OuterRef("arrival__key")
    )
    return Attachment.objects.filter(Exists(same), post__key__in=keys)


def hide(attachments: QuerySet[Attachment], check_at: datetime) -> None:
    """`check_at` is when the posts are to be looked up, which alone can erase them or bring them back."""
    for story, own in _by_story(in_every_story(attachments).filter(hidden_at=None)):
        with transaction.atomic():
            Watch.objects.filter(post__in=[each.post_id for each in own]).update(due_at=check_at, missed=False)
            _set(story, own, timezone.now(), "has been deleted or made private")


def bring_back(attachments: QuerySet[Attachment]) -> None:
    for story, own in _by_story(in_every_story(attachments.exclude(hidden_at=None)).exclude(hidden_at=None)):
        _set(story, own, None, "is back")


def _by_story(attachments: QuerySet[Attachment]) -> Iterator[tuple[Story, list[Attachment]]]:
    found = defaultdict(list)
    for attachment in attachments.select_related("post__story").order_by("post__story"):
        found[attachment.post.story].append(attachment)
    return iter(found.items())


@transaction.atomic
def _set(story: Story, attachments: list[Attachment], hidden_at: datetime | None, news: str) -> None:
    if not (locked := Story.locking(story.pk)):
        return
    rows = Attachment.objects.filter(pk__in=[attachment.pk for attachment in attachments])
    with tallies.following(story.pk, [attachment.post_id for attachment in attachments]):
        rows.update(hidden_at=hidden_at, missing_seconds=0)
    copies = copies_behind(story, {attachment.arrival_id for attachment in attachments})
    enqueueing.mark_dirty(copies)
    # Not left to the workers, who may be far behind.
    entries.refresh_story(locked, set(filter(None, copies.values_list("picture__stack", flat=True))))
    changes.touch(story, set(filter(None, copies.values_list("entry", flat=True))))
    for attachment in attachments:
        for copy in copies_behind(story, [attachment.arrival_id]).filter(status=Status.PICKED):
            _tell_picker(copy, f"A post by {attachment.post.author} {news}", hidden_at is not None)


def _tell_picker(copy: Copy, news: str, missing: bool) -> None:
    if not missing:
        outcome = "The picture is on the shortlist."
    elif copy.hidden:
        outcome = "The picture is hidden, and will be erased unless the post comes back."
    else:
        outcome = "The picture stays because others posted it too, so check its credit and permission."
    picks = Decision.objects.filter(copies=copy, action__in=(Action.PICK, Action.CHOOSE))
    text = f"{news}, and you had picked its picture. {outcome}"
    for user in set(picks.values_list("by", flat=True)):
        Notice.objects.get_or_create(user_id=user, story_id=copy.story_id, text=text)
