"""The desk's accounts with outside services, and the labels bought from one of them."""

from datetime import UTC, datetime

from django.db import models
from django.utils import timezone

from newsroom.models.secrets import Lost, SecretField

# When paid work is due on a restored site, until an admin resumes it.
NEVER = datetime(9999, 1, 1, tzinfo=UTC)


class Services(models.Model):
    """One row, which an admin edits."""

    SECRETS = ("bluesky_password", "x_token", "vision_key")

    bluesky_handle = models.CharField("Bluesky handle", max_length=253, blank=True)
    bluesky_password = SecretField("Bluesky app password", max_length=200, blank=True)
    x_token = SecretField("X bearer token", max_length=500, blank=True)
    vision_key = SecretField("Google Cloud API key", max_length=200, blank=True)
    vision_cap = models.PositiveIntegerField("most pictures a month", default=1000)

    vision_error = models.TextField(blank=True)
    vision_due_at = models.DateTimeField(default=timezone.now)

    @classmethod
    def current(cls) -> "Services":
        return cls.objects.filter(pk=1).first() or cls(pk=1)

    @property
    def lost(self) -> list[str]:
        """The names of the secrets that must be entered again."""
        return [name for name in self.SECRETS if isinstance(getattr(self, name), Lost)]

    @property
    def on_hold(self) -> bool:
        return self.vision_due_at == NEVER


class Labelling(models.Model):
    """One picture sent to a paid provider. Kept by hash, it outlives the picture, which is never paid for twice."""

    sha256 = models.CharField(max_length=64, primary_key=True)
    provider = models.CharField(max_length=64)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    labels = models.JSONField(default=list, help_text="Pairs of label and confidence, likeliest first.")
    error = models.TextField(blank=True)
