from collections.abc import Collection
from datetime import timedelta
from typing import Self

from django.db import models
from django.db.models import Max, Q
from django.utils import timezone

from ranking.models.jobs import Job
from ranking.models.pictures import Picture


class DeepAnalysis(Job):
    """What SigLIP 2 sees in a picture. As a job, it waits to be made, and until then it is empty."""

    picture = models.OneToOneField(Picture, models.CASCADE, primary_key=True, related_name="deep_analysis")
    urgency = models.FloatField(default=0, help_text="Within one priority, the highest goes first.")
    # When all that is derived from the picture took account of how the job ended. It rises in the order of commits.
    applied_at = models.DateTimeField(null=True, db_index=True)
    version = models.CharField(max_length=64, blank=True, db_index=True)
    labels = models.JSONField(default=list, help_text="Pairs of label and confidence, likeliest first.")
    embedding = models.BinaryField(default=b"", help_text="float16.")

    class Meta:
        verbose_name_plural = "deep analyses"
        indexes = [
            models.Index(fields=["priority", "-urgency", "picture"], condition=Q(state="waiting"), name="deep_waiting"),
            models.Index(fields=["picture"], condition=Q(state="refused"), name="deep_refused"),
            models.Index(fields=["picture"], condition=Q(applied_at=None) & ~Q(state="waiting"), name="deep_unapplied"),
        ]

    @classmethod
    def due(cls) -> models.QuerySet[Self]:
        return super().due().order_by("priority", "-urgency", "pk")

    @classmethod
    def retryable(cls) -> models.QuerySet[Self]:
        return super().retryable().filter(picture__erased=False)

    @classmethod
    def unapplied(cls) -> "models.QuerySet[DeepAnalysis]":
        """The jobs that have ended, well or not, since their pictures were last scored."""
        return cls.objects.filter(Q(applied_at=None) & ~Q(state="waiting"))

    @classmethod
    def mark_applied(cls, ids: Collection[int]) -> None:
        """The caller holds the stacking lock. Machines' clocks differ, so the time is never before the last."""
        latest = cls.objects.aggregate(latest=Max("applied_at", default=timezone.now()))["latest"]
        cls.unapplied().filter(pk__in=ids).update(applied_at=max(timezone.now(), latest + timedelta(milliseconds=1)))
