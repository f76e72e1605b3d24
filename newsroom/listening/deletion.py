"""Erasing what an author has deleted: the words, and the pictures that nothing else carries, in every story."""

from itertools import groupby

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from newsroom.intake.posts import copies_behind
from newsroom.listening import evidence, hiding
from newsroom.models import (
    Arrival,
    Attachment,
    Clearance,
    Copy,
    Override,
    Permission,
    Post,
    Status,
    Story,
    Verification,
)
from newsroom.models.gallery import Action
from newsroom.models.sources import Watch
from newsroom.models.witnesses import Answer
from newsroom.pipeline import entries, tallies
from newsroom.pipeline.rights import Rights
from newsroom.pipeline.stack_data import load_with_hidden
from newsroom.storage import erasing
from ranking.locks import exclusive
from ranking.models import Picture


def erase(attachments: QuerySet[Attachment]) -> None:
    """Safe to repeat. Each post's go in one transaction, so a crash leaves none half removed."""
    everywhere = list(hiding.in_every_story(attachments).values_list("post__network", "post__key", "pk"))
    for _, rows in groupby(sorted(everywhere), key=lambda row: row[:2]):
        own = Attachment.objects.filter(pk__in=[pk for *_, pk in rows])
        with exclusive("stacking"), transaction.atomic():
            posts = list(Post.objects.filter(pk__in=own.values("post")).select_related("story").order_by("story"))
            for post in posts:
                Story.lock(post.story_id)
            left = [picture.pk for post in posts for picture in _detach(post, own.filter(post=post))]
            unused = Picture.objects.filter(pk__in=left).exclude(erasing.in_use(by_borrowers=False))
            erasing.erase(list(unused), "Its post was deleted.")


def _detach(post: Post, attachments: QuerySet[Attachment]) -> list[Picture]:
    """Returns the pictures that have left the story. A post that has no more becomes a tombstone."""
    arrivals = list(attachments.values_list("arrival", flat=True))
    copies = list(copies_behind(post.story, arrivals).select_related("picture"))
    with tallies.following(post.story_id, [post.pk]):
        attachments.delete()
    erasing.drop_arrivals(Arrival.objects.filter(pk__in=arrivals, attachments=None, file=None))
    left = []
    for copy in copies:
        shared = Arrival.objects.filter(picture=copy.picture, story=post.story).exists() or copy.originals.exists()
        evidence.keep(post, copy, leaving=not shared)
        if not shared:
            offered = list(Picture.objects.filter(pk__in=copy.answers.values("upload")))
            _remove(post.story, copy)
            left += [copy.picture, *offered]
    if not post.attachments.exists():
        Watch.objects.filter(post=post).delete()
        emptied = dict.fromkeys(("text", "author", "author_key", "url", "warning", "doubt"), "")
        Post.objects.filter(pk=post.pk).update(deleted_at=timezone.now(), **emptied)
    entries.refresh_story(post.story, {copy.picture.stack_id for copy in copies if copy.picture.stack_id})
    return left


def _remove(story: Story, copy: Copy) -> None:
    """What counts against the stack passes to another of its copies. An approval passes only to its original."""
    stack = copy.picture.stack_id or 0
    held = load_with_hidden(story, [stack]).get(stack)
    others = [other for other in held.rights.copies if other != copy] if held else []
    if held and others:
        rights = held.rights
        original = next((other for other in others if copy in rights.lineage(other)), None)
        heir = original or min(others, key=lambda other: (other.hidden, other.status != Status.PICKED))
        if copy.status == Status.REJECTED and heir.status == Status.UNDECIDED:
            heir.status = copy.status
        if copy.override == Override.SPAM and not heir.override:
            heir.override = copy.override
        if copy.verification == Verification.MISCAPTIONED or (original and heir.verification == Verification.UNCHECKED):
            heir.verification = copy.verification
        heir.save(update_fields=["status", "override", "verification"])
        heir.decisions.add(*copy.decisions.filter(action=Action.NOTE))
        copy.captions.update(copy=heir)
        if original:
            for rows in (copy.permissions, copy.answers, copy.witness_links):
                rows.update(copy=heir)
        else:
            _pass_on_wishes(rights, copy, heir)
    copy.delete()


def _pass_on_wishes(rights: Rights, copy: Copy, heir: Copy) -> None:
    """Deleting a post withdraws neither a refusal nor a wish not to be named."""
    step = rights.step(heir)
    wishes: list[Permission | Answer] = [*rights.steps, *rights.answers]
    if step and step.copy_id == copy.pk:
        anonymous = rights.is_anonymous(heir)
        heir.permissions.create(state=step.state, anonymous=anonymous, by=step.by, at=step.at)
    elif rights.is_anonymous(heir) and (
        wish := next((w for w in wishes if w.copy_id == copy.pk and w.anonymous), None)
    ):
        if step:
            heir.permissions.filter(pk=step.pk).update(anonymous=True)
        else:
            heir.permissions.create(state=Clearance.NOT_ASKED, anonymous=True, by=getattr(wish, "by", None), at=wish.at)
