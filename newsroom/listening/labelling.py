"""Buying labels from Google Cloud Vision for the open stories that ask for them, best picture first."""

from contextlib import suppress

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from newsroom.listening import vision
from newsroom.models import Attachment, Copy, Entry, Verdict
from newsroom.models.operations import Process
from newsroom.models.publishers import GOOGLE
from newsroom.models.services import Labelling, Services
from newsroom.models.stories import Vision
from newsroom.models.visibility import is_sensitive
from newsroom.pipeline import enqueueing
from ranking.models import Picture
from ranking.models.jobs import in_seconds

IDLE_SECONDS = 10
FAULT_WAIT_SECONDS = 120
NO_REPLY = "Google did not reply. It may have charged, so the picture is not sent again."


def sent_this_month() -> int:
    start = timezone.now().replace(day=1, hour=0, minute=0, second=0, microsecond=0)
    return Labelling.objects.filter(created_at__gte=start).count()


def is_due() -> bool:
    return any(Services.objects.filter(vision_due_at__lte=timezone.now()).values_list("vision_key", flat=True))


def label_next() -> None:
    """Send one batch. Only the listener calls this, so no two batches race for the cap."""
    services = Services.current()
    room = min(vision.BATCH, services.vision_cap - sent_this_month())
    images = _next_images(room) if room > 0 else {}
    if not images:
        return _rest(IDLE_SECONDS, "" if room > 0 else "This month's cap is reached.")
    # Written first, so that a crash in mid-call cannot lead to a second charge.
    Labelling.objects.bulk_create(Labelling(sha256=sha256, provider=GOOGLE, error=NO_REPLY) for sha256 in images)
    try:
        answers = vision.label(list(images.values()), services.vision_key)
    except vision.Fault as fault:
        if not fault.may_be_charged:
            Labelling.objects.filter(pk__in=images).delete()
        return _rest(FAULT_WAIT_SECONDS, str(fault))
    for sha256, answer in zip(images, answers, strict=False):
        row = Labelling.objects.filter(pk=sha256)
        if answer.over_quota:
            row.delete()
        else:
            row.update(labels=answer.labels, error=answer.error)
    # Their entries' search words and interest estimates follow.
    enqueueing.mark_dirty(Copy.objects.filter(picture__sha256__in=images))
    return _rest(FAULT_WAIT_SECONDS, vision.OVER_QUOTA) if any(a.over_quota for a in answers) else _rest(0, "")


def _next_images(most: int) -> dict[str, bytes]:
    sent = Labelling.objects.filter(pk=OuterRef("picture__sha256"))
    shown = Entry.objects.filter(~Exists(sent), verdict=Verdict.KEPT, story__closed_at=None, picture__erased=False)
    fetched = Attachment.objects.filter(
        post__story=OuterRef("story"), arrival__picture=OuterRef("picture"), arrival__file=None
    )
    chosen = Q(story__vision=Vision.ALL) | Q(Exists(fetched), story__vision=Vision.POSTED)
    # Not the entry's own flag, which follows a mark in another story only after a moment.
    allowed = shown.filter(chosen).exclude(is_sensitive("picture__"))
    if Process.deep_model_share() is not None:
        allowed = allowed.filter(provisional=False)  # the deep analysis may yet find it sensitive
    images = {}
    for sha256 in allowed.order_by("-overall").values_list("picture__sha256", flat=True)[:most]:
        with suppress(FileNotFoundError):
            # A thumbnail is large enough for labels, and carries no metadata.
            images[sha256] = Picture(sha256=sha256).read("thumbnail")
    return images


def _rest(seconds: float, error: str) -> None:
    Services.objects.update(vision_due_at=in_seconds(seconds), vision_error=error)
