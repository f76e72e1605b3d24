"""The desk's accounts with outside services, and the labels bought from one of them."""

from datetime import UTC, datetime

from django.db import models
from django.utils import timezone

from newsroom.models.secrets import Lost, SecretField
from ranking import prepared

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
        return prepared.first(lambda: cls.objects.filter(pk=1)) or cls(pk=1)

    @property
    def lost(self) -> list[str]:
        """The names of the secrets that must be entered again."""
        return [name for name in self.SECRETS if isinstance(getattr(self, name), Lost)]

    @property
    def on_hold(self) -> bool:
        return self.vision_due_at == NEVER


class Desk(models.Model):
    """What witnesses and readers are told. One row, which an admin edits."""

    TERMS = (
        "You keep the copyright. You allow us to publish the picture, free of charge, in our reporting of the event "
        "that it shows: in print, online and on our own social media accounts. We may crop it. We will credit you "
        "as you ask. Your contact details are for our editors alone."
    )

    name = models.CharField("name of the desk", max_length=100, blank=True, help_text="As the public knows it.")
    terms = models.TextField(
        max_length=10_000, default=TERMS, help_text="Each answer keeps the words that its witness saw."
    )

    @classmethod
    def current(cls) -> "Desk":
        return cls.objects.filter(pk=1).first() or cls(pk=1)


class Labelling(models.Model):
    """One picture sent to a paid provider. Kept by hash, it outlives the picture, which is not sent twice unasked."""

    sha256 = models.CharField(max_length=64, primary_key=True)
    provider = models.CharField(max_length=64)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)
    labels = models.JSONField(default=list, help_text="Pairs of label and confidence, likeliest first.")
    error = models.TextField(blank=True)
    charges = models.PositiveSmallIntegerField(default=1, help_text="That it may have cost in the month it was sent.")
    resend = models.BooleanField(default=False, help_text="An admin has asked for another try.")
