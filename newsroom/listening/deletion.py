"""Following an author who deletes a post: its words and the pictures that only it carried go, in every story."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from newsroom.listening import evidence
from newsroom.models import Arrival, Copy, Entry, Post, Status, Story, Verification
from newsroom.models.deletions import Notice
from newsroom.models.gallery import Action, Decision
from newsroom.models.sources import Watch
from newsroom.pipeline import enqueueing
from newsroom.storage import erasing
from ranking.locks import exclusive
from ranking.models import Picture


def withdraw(posts: QuerySet[Post]) -> None:
    """Safe to repeat. Each post goes in one transaction, so a crash leaves none half removed."""
    for network, key in set(posts.filter(deleted_at=None).values_list("network", "key")):
        same = Post.objects.filter(network=network, key=key, deleted_at=None)
        with exclusive("stacking"), transaction.atomic():
            for story in sorted(same.values_list("story", flat=True)):
                Story.lock(story)
            left = [picture.pk for post in same.select_related("story") for picture in _empty(post)]
            unused = Picture.objects.filter(pk__in=left).exclude(erasing.in_use(by_borrowers=False))
            erasing.erase(list(unused), "Its post was deleted.")


def _empty(post: Post) -> list[Picture]:
    """Leave only a tombstone, and return the pictures that have left the story with it."""
    arrivals = list(post.attachments.values_list("arrival", flat=True))
    pictures = Arrival.objects.filter(pk__in=arrivals).values("picture")
    copies = list(Copy.objects.filter(story=post.story, picture__in=pictures).select_related("picture", "entry"))
    post.attachments.all().delete()
    Arrival.objects.filter(pk__in=arrivals, attachments=None, file=None).delete()
    left = []
    for copy in copies:
        shared = Arrival.objects.filter(picture=copy.picture, story=post.story).exists() or copy.originals.exists()
        evidence.keep(post, copy, leaving=not shared)
        _tell_pickers(post, copy, shared)
        enqueueing.mark_dirty(Copy.objects.filter(story=post.story, picture__stack=copy.picture.stack_id or 0))
        if not shared:
            _remove(copy)
            left.append(copy.picture)
    Watch.objects.filter(post=post).delete()
    emptied = dict.fromkeys(("text", "author", "author_key", "url", "warning"), "")
    Post.objects.filter(pk=post.pk).update(deleted_at=timezone.now(), **emptied)
    return left


def _tell_pickers(post: Post, copy: Copy, shared: bool) -> None:
    if not copy.entry or copy.entry.status != Status.PICKED:
        return
    if shared or copy.entry.copies.count() > 1:
        outcome = "The picture stays because others posted it too, so check its credit and permission."
    else:
        outcome = "The picture has been removed."
    text = f"A post by {post.author} has been deleted, and you had picked its picture. {outcome}"
    for user in set(Decision.objects.filter(copies__entry=copy.entry, action=Action.PICK).values_list("by", flat=True)):
        Notice.objects.get_or_create(user_id=user, story=post.story, text=text)


def _remove(copy: Copy) -> None:
    """What editors decided about the stack passes to another of its copies, if there is one."""
    heir = Copy.objects.filter(entry=copy.entry_id or 0).exclude(pk=copy.pk).first()
    if heir:
        heir.status = heir.status if copy.status == Status.UNDECIDED or heir.status == Status.PICKED else copy.status
        if copy.verification == Verification.MISCAPTIONED:
            heir.verification = copy.verification
        heir.save(update_fields=["status", "verification"])
        heir.decisions.add(*copy.decisions.all())
        # Until the workers choose afresh, so that the gallery never shows the erased picture.
        Entry.objects.filter(pk=heir.entry_id or 0, picture=copy.picture).update(picture=heir.picture)
    else:
        Entry.objects.filter(pk=copy.entry_id or 0).delete()
    copy.delete()
