"""What running the site needs. A model marked TRANSIENT describes this installation alone, and is not backed up."""

from datetime import datetime, timedelta

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from ranking import prepared


class Expiry(models.Model):
    """A story's end: some days after it is closed or, once deleting has begun, as soon as can be."""

    story = models.OneToOneField("Story", models.CASCADE, primary_key=True, related_name="expiry")
    days = models.PositiveSmallIntegerField(
        "days after closing", null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(3650)]
    )
    set_at = models.DateTimeField(default=timezone.now)
    begun = models.BooleanField(default=False)

    @property
    def due_at(self) -> datetime | None:
        """Counted from no earlier than its setting, so that choosing a number never deletes a story on the spot."""
        closed_at = self.story.closed_at
        return max(closed_at, self.set_at) + timedelta(days=self.days) if closed_at and self.days else None

    @property
    def is_due(self) -> bool:
        return self.begun or (self.due_at is not None and self.due_at <= timezone.now())


class Discard(models.Model):
    """A stored file that no row needs any longer, and that is about to be removed."""

    TRANSIENT = True

    path = models.CharField(max_length=200, db_index=True)


class Process(models.Model):
    """A web server, worker or listener, as its supervisor last saw it."""

    TRANSIENT = True
    SILENT_AFTER = timedelta(seconds=45)

    supervisor = models.CharField(max_length=32)
    host = models.CharField(max_length=300)
    name = models.CharField(max_length=32)
    started_at = models.DateTimeField(default=timezone.now)
    seen_at = models.DateTimeField(default=timezone.now)
    restarts = models.PositiveIntegerField(default=0)
    tesseract = models.BooleanField()
    deep_model = models.FloatField(
        null=True, help_text="How much of it is there: 1 is ready, and null is none to come."
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["supervisor", "name"], name="one_process_a_name")]

    @property
    def running(self) -> bool:
        return timezone.now() - self.seen_at < self.SILENT_AFTER

    @classmethod
    def workers(cls) -> models.QuerySet["Process"]:
        return cls.objects.filter(name="worker", seen_at__gt=prepared.now(-cls.SILENT_AFTER))

    @classmethod
    def deep_model_share(cls) -> float | None:
        """On the worker that is furthest."""
        shares = prepared.fetch(lambda: cls.workers().values_list("deep_model", flat=True))
        return max((share for share in shares if share is not None), default=None)
