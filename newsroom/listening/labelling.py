"""Buying labels from Google Cloud Vision for the open stories that ask for them, best picture first."""

from contextlib import suppress
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet, Sum
from django.utils import timezone

from newsroom.listening import vision
from newsroom.models import Attachment, Copy, Entry, Verdict
from newsroom.models.operations import Process
from newsroom.models.publishers import GOOGLE
from newsroom.models.services import Labelling, Services
from newsroom.models.stories import Vision
from newsroom.models.visibility import is_sensitive
from newsroom.pipeline import enqueueing
from ranking.faults import UnusableFile
from ranking.models import Picture
from ranking.models.jobs import in_seconds

IDLE_SECONDS = 10
FAULT_WAIT_SECONDS = 120
NO_REPLY = "Google did not reply. It may have charged, so the picture is not sent again unasked."


def _month_began() -> datetime:
    return timezone.now().replace(day=1, hour=0, minute=0, second=0, microsecond=0)


def sent_this_month() -> int:
    return Labelling.objects.filter(created_at__gte=_month_began()).aggregate(sent=Sum("charges", default=0))["sent"]


def failures() -> QuerySet[Labelling]:
    """The pictures that got no labels, and will not be sent again unless an admin asks."""
    return Labelling.objects.filter(resend=False).exclude(error="").order_by("-created_at")


def resend(sent_until: datetime) -> int:
    """A page left open knows nothing of later failures, and must not pay for them again."""
    return failures().filter(created_at__lte=sent_until).update(resend=True)


def is_due() -> bool:
    services = Services.current()
    return bool(services.vision_key) and services.vision_due_at <= timezone.now()


def label_next() -> None:
    """Send one batch. Only the listener calls this, so no two batches race for the cap."""
    services = Services.current()
    room = min(vision.BATCH, services.vision_cap - sent_this_month())
    images = _next_images(room) if room > 0 else {}
    if not images:
        return _rest(IDLE_SECONDS, "" if room > 0 else "This month's cap is reached.")
    rows = _book(list(images))
    try:
        answers = vision.label(list(images.values()), services.vision_key)
    except vision.Fault as fault:
        if fault.may_be_charged:
            rows.update(error=f"{fault} It may have charged.")
        elif fault.rejected:  # set apart, or they would hold up every picture behind them
            rows.update(error=str(fault), charges=F("charges") - 1)
        else:
            _put_back(rows)
        return _rest(FAULT_WAIT_SECONDS, str(fault))
    for sha256, answer in zip(images, answers, strict=False):
        row = rows.filter(pk=sha256)
        if answer.over_quota:
            _put_back(row)
        else:
            row.update(labels=answer.labels, error=answer.error, resend=False)
    # Their entries' search words and interest estimates follow.
    enqueueing.mark_dirty(Copy.objects.filter(picture__sha256__in=images))
    return _rest(FAULT_WAIT_SECONDS, vision.OVER_QUOTA) if any(a.over_quota for a in answers) else _rest(0, "")


@transaction.atomic
def _book(hashes: list[str]) -> QuerySet[Labelling]:
    """Written before the call, so that a crash in the middle of it cannot lead to a second charge."""
    new = [Labelling(sha256=sha256, provider=GOOGLE, charges=0) for sha256 in hashes]
    Labelling.objects.bulk_create(new, ignore_conflicts=True)
    rows = Labelling.objects.filter(pk__in=hashes)
    rows.filter(created_at__lt=_month_began()).update(charges=0)
    rows.update(charges=F("charges") + 1, created_at=timezone.now(), error=NO_REPLY, resend=False)
    return rows


@transaction.atomic
def _put_back(rows: QuerySet[Labelling]) -> None:
    """They cost nothing this time, and wait for the next call."""
    rows.filter(charges=1).delete()
    rows.update(charges=F("charges") - 1, resend=True)


def _next_images(most: int) -> dict[str, bytes]:
    sent = Labelling.objects.filter(pk=OuterRef("picture__sha256"), resend=False)
    shown = Entry.objects.filter(~Exists(sent), verdict=Verdict.KEPT, story__closed_at=None, picture__erased=False)
    fetched = Attachment.objects.filter(
        post__story=OuterRef("story"), arrival__picture=OuterRef("picture"), arrival__file=None
    )
    filmed = Attachment.objects.filter(
        post__story=OuterRef("story"), arrival__video__stills__picture=OuterRef("picture"), arrival__file=None
    )
    chosen = Q(story__vision=Vision.ALL) | Q(Exists(fetched) | Exists(filmed), story__vision=Vision.POSTED)
    # Not the entry's own flag, which follows a mark in another story only after a moment.
    allowed = shown.filter(chosen).exclude(is_sensitive("picture__"))
    if Process.deep_model_share() is not None:
        allowed = allowed.filter(provisional=False)  # the deep analysis may yet find it sensitive
    images = {}
    for sha256 in allowed.order_by("-overall").values_list("picture__sha256", flat=True)[:most]:
        with suppress(FileNotFoundError, UnusableFile):
            # A thumbnail is large enough for labels, and carries no metadata.
            images[sha256] = Picture(sha256=sha256).read("thumbnail")
    return images


def _rest(seconds: float, error: str) -> None:
    Services.objects.update(vision_due_at=in_seconds(seconds), vision_error=error)
