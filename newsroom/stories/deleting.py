"""Deleting a story, now or when it expires. It goes in short steps, so others keep working and a crash is harmless."""

import logging
import math
import re
import time
import uuid

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from newsroom.models import Arrival, Copy, Entry, Post, Story, Upload, Video
from newsroom.models.gallery import Decision
from newsroom.models.operations import Expiry
from newsroom.models.witnesses import Answer
from newsroom.pipeline import enqueueing
from newsroom.storage import cleanup, erasing
from ranking import prepared
from ranking.errors import Refusal
from ranking.locks import exclusive
from ranking.models import Picture

log = logging.getLogger(__name__)

COPY_BATCH_SIZE = 200
ROW_BATCH_SIZE = 2000
NAME_KEPT = 150
# How long a request works on a deletion before it leaves the rest to the workers.
REQUEST_SECONDS = 5
# SQLite hands its one lock to no waiter in particular, and they look only this often.
PAUSE_SECONDS = 0.1


def delete(story: Story, by: str, seconds: float = math.inf) -> bool:
    """False if the time ran out. The workers then finish it."""
    with transaction.atomic():
        _begin(expiry_of(Story.lock(story.pk)))
    log.info("%s is deleting story %d, %r.", by, story.pk, story.name)
    end = time.monotonic() + seconds
    while _step(story.pk):
        if time.monotonic() > end:
            return False
    return True


@transaction.atomic
def set_expiry(story: Story, days: int | None) -> Expiry:
    expiry, _ = Expiry.objects.get_or_create(story=Story.lock(story.pk))
    if expiry.begun:
        raise Refusal("The story is being deleted already.")
    if days != expiry.days:
        expiry.days, expiry.set_at = days, timezone.now()
        expiry.save()
    return expiry


def expiry_of(story: Story) -> Expiry:
    return Expiry.objects.filter(story=story).first() or Expiry(story=story)


def unfinished(name: str) -> list[Story]:
    """The stories that had this name when deleting them began."""
    renamed = re.compile(rf"{re.escape(name[:NAME_KEPT])} \(deleting \w+\)")
    return [story for story in Story.objects.filter(expiry__begun=True) if renamed.fullmatch(story.name)]


def delete_next() -> int:
    """Take a step on a story whose time has come, and return 0 if there is none."""
    candidates = prepared.fetch(
        lambda: Expiry.objects.filter(
            Q(begun=True) | Q(days__isnull=False, story__closed_at__isnull=False)
        ).select_related("story")
    )
    due = next((expiry for expiry in candidates if expiry.is_due), None)
    if due:
        _step(due.story_id)
    return int(due is not None)


def _begin(expiry: Expiry) -> None:
    """The story gives up its name and its paths, so that `photodesk rank` adds nothing to what is about to go."""
    if not expiry.begun:
        expiry.begun, story = True, expiry.story
        expiry.save()
        name = f"{story.name[:NAME_KEPT]} (deleting {uuid.uuid4().hex[:6]})"
        Story.objects.filter(pk=story.pk).update(name=name, origin="", closed_at=story.closed_at or timezone.now())


def _step(pk: int) -> bool:
    """False once there is nothing more to do."""
    with exclusive("stacking"), transaction.atomic():
        cleanup.pause_intake()
        # Looked at again under the lock, since the story may just have been reopened.
        expiry = Expiry.objects.filter(story=pk).select_related("story").first()
        if expiry is None or not expiry.is_due:
            return False
        _begin(expiry)
        story = expiry.story
        if not (_drop_uploads(story) or _drop_pictures(story) or _drop_videos(story) or _drop_rows(story)):
            story.delete()
            log.info("Story %d, %r, is deleted.", pk, story.name)
            return False
    time.sleep(PAUSE_SECONDS)
    return True


def _drop_uploads(story: Story) -> int:
    uploads = Upload.objects.filter(story=story)
    cleanup.discard(list(uploads.values_list("path", flat=True)))
    return uploads.delete()[0]


def _drop_pictures(story: Story) -> int:
    """Whole stacks at a time, so that what is left of the gallery stays sound."""
    copies = Copy.objects.filter(story=story)
    first = list(copies.order_by("picture").values_list("picture", "picture__stack", "entry")[:COPY_BATCH_SIZE])
    stacks = {stack for _, stack, _ in first if stack}
    mates = Picture.objects.filter(stack__in=stacks).values("pk")
    ids = {picture for picture, *_ in first} | set(copies.filter(picture__in=mates).values_list("picture", flat=True))

    Entry.objects.filter(pk__in=[entry for *_, entry in first if entry]).only("pk").delete()
    offered = set(Answer.objects.filter(copy__in=copies.filter(picture__in=ids)).values_list("upload__pk", flat=True))
    copies.filter(picture__in=ids).delete()
    # By picture alone, since SQLite would otherwise read all of the story's rows at every step.
    for model in (Entry, Arrival):
        rows = model.objects.filter(picture__in=ids).values_list("pk", "story")
        model.objects.filter(pk__in=[pk for pk, owner in rows if owner == story.pk]).only("pk").delete()
    erasing.release({*ids, *filter(None, offered)}, "Its story was deleted.")
    # Other stories' entries say when any story first saw the picture.
    enqueueing.mark_dirty(Copy.objects.filter(picture__in=mates))
    return len(ids)


def _drop_videos(story: Story) -> int:
    ids = list(Video.objects.filter(arrival__story=story).values_list("arrival", flat=True)[:COPY_BATCH_SIZE])
    erasing.drop_arrivals(Arrival.objects.filter(pk__in=ids))
    return len(ids)


def _drop_rows(story: Story) -> int:
    """The kinds of row that can be many. The rest go with the story."""
    for model in (Entry, Post, Arrival, Decision):
        if ids := list(model.objects.filter(story=story).values_list("pk", flat=True)[:ROW_BATCH_SIZE]):
            return model.objects.filter(pk__in=ids).only("pk").delete()[0]
    return 0
