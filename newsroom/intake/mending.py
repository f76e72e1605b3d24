"""Clearing away refusals whose cause has been mended. The caller has locked the story."""

from collections.abc import Collection, Mapping

from django.db.models import Q

from newsroom.models import Arrival, Attachment, Copy, Post, Story
from newsroom.pipeline import tallies
from newsroom.storage import erasing
from ranking.models import Picture, State

# Stored as a picture or a video, and never read as one.
UNREADABLE = Q(picture__state=State.REFUSED, picture__width=0) | Q(video__state=State.REFUSED)


def supersede(story: Story, successors: Mapping[str, str], spared: Collection[str]) -> list[int]:
    """Replace what was refused under each key, or came unreadable from that path, with the arrival of another key.

    Its posts pass to that arrival. Returns pictures for `leftovers.release`.
    """
    own = Arrival.objects.filter(story=story)
    damaged = Arrival.objects.filter(UNREADABLE, file__in=successors).values_list("pk", "file", "key", "story")
    mended = dict(own.filter(key__in=successors, state=State.REFUSED).values_list("pk", "key"))
    mended |= {pk: str(file) for pk, file, key, owner in damaged if owner == story.pk and key not in spared}
    if not mended:
        return []
    for pk, key in mended.items():
        heir = own.get(key=successors[key])
        posts = Attachment.objects.filter(arrival=heir).values("post")
        orphans = Attachment.objects.filter(arrival=pk).exclude(post__in=posts)
        with tallies.following(story.pk, orphans.values_list("post", flat=True)):
            moved = orphans.update(arrival=heir)
        if moved:
            copies = Copy.objects.filter(picture__in=Arrival.pictures_of([heir.pk]), story=story)
            copies.update(dirty=True)
    arrivals = Arrival.objects.filter(pk__in=mended)
    pictures = list(filter(None, arrivals.values_list("picture", flat=True)))
    erasing.drop_arrivals(arrivals)
    drop_unread_copies(story.pk, pictures)
    return pictures


def drop_unread_copies(story: int, pictures: Collection[int]) -> None:
    """Those that were never analysed, and that no input of the story gives any longer."""
    unread = Picture.objects.filter(pk__in=pictures, width=0).exclude(arrivals__story=story)
    Copy.objects.filter(picture__in=unread, story=story).delete()


def forget(arrivals: Collection[int], said: Collection[int]) -> None:
    """Drop refusals that a post file no longer gives rise to, and the posts that are left with no picture.

    Another file may have had the same name, so one stays unless each of its posts is among those now `said`.
    """
    ids = set(arrivals)
    rows = Attachment.objects.filter(arrival__in=ids).values_list("arrival", "post", "post__author", "post__text")
    ids -= {arrival for arrival, _, author, text in rows if signature(author, text) not in said}
    Arrival.objects.filter(pk__in=ids).delete()
    Post.objects.filter(pk__in=[post for _, post, *_ in rows], attachments=None, deleted_at=None).delete()


def signature(author: str, text: str) -> int:
    return hash((author, text))
