"""Links that need no account, and what witnesses and readers sent through them."""

import secrets
from typing import Any, Self

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.urls import reverse
from django.utils import timezone

from newsroom.models.people import digest
from newsroom.models.secrets import SecretField
from newsroom.models.trust import Clearance, Permission


class WitnessLink(models.Model):
    """It asks about one copy or, with none, is the story's page for readers' pictures."""

    story = models.ForeignKey("Story", models.CASCADE, related_name="witness_links")
    copy = models.ForeignKey("Copy", models.CASCADE, null=True, related_name="witness_links")
    post = models.ForeignKey("Post", models.SET_NULL, null=True, related_name="+", help_text="Whose author it is for.")
    prompt = models.CharField(max_length=300, blank=True, help_text="What readers are asked for.")
    digest = models.CharField(max_length=64, unique=True)
    token = SecretField(help_text="So that editors can copy the link again.")
    revoked = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)

    @classmethod
    def new(cls, **values: Any) -> Self:
        token = secrets.token_urlsafe(16)
        return cls(token=token, digest=digest(token), **values)

    @classmethod
    def usable(cls) -> models.QuerySet[Self]:
        current = Q(expires_at=None) | Q(expires_at__gt=timezone.now())
        return cls.objects.filter(current, Q(copy=None) | Q(copy__hidden=False), revoked=False, story__closed_at=None)

    @property
    def path(self) -> str:
        """Empty on a restored site, which lacks the key. The link itself still works there."""
        return reverse("witness", args=[self.token]) if self.token else ""


class Reply(models.TextChoices):
    AGREED = "agreed", "took it, and agrees"
    REFUSED = "refused", "refuses"
    NOT_THEIRS = "not_theirs", "did not take it"


class Answer(models.Model):
    """What someone said about one file, which is a claim until an editor confirms it."""

    link = models.ForeignKey(WitnessLink, models.CASCADE, related_name="answers")
    copy = models.ForeignKey("Copy", models.CASCADE, related_name="answers")
    submitted = models.BooleanField(default=False, help_text="It came with its picture, through the readers' page.")
    receipt = models.CharField(max_length=64, db_index=True, help_text="The digest of its form's own secret.")
    at = models.DateTimeField(default=timezone.now)

    reply = models.CharField(max_length=16, choices=Reply)
    terms = models.TextField(help_text="Word for word, as the page showed them.")
    credit = models.TextField(blank=True)
    anonymous = models.BooleanField(default=False)
    caption = models.TextField(blank=True)
    place = models.TextField(blank=True)
    taken = models.TextField(blank=True)
    contact = models.TextField(blank=True, help_text="For editors alone.")
    upload = models.ForeignKey("ranking.Picture", models.PROTECT, null=True, related_name="+")
    comparison = models.JSONField(null=True, help_text="Of the upload with the copy, once a worker has made it.")
    dismissed = models.BooleanField(default=False)

    @classmethod
    def unsettled(cls) -> models.QuerySet[Self]:
        grants = Permission.objects.filter(answer=OuterRef("pk"), state=Clearance.GRANTED)
        return cls.objects.filter(~Exists(grants), dismissed=False)

    @property
    def confirmed(self) -> bool:
        return any(step.state == Clearance.GRANTED for step in self.steps.all())

    @property
    def code(self) -> str:
        """Shown to whoever answered. Sent back from the account that posted, it ties the answer to that account."""
        return f"{int(self.receipt, 16) % 10**6:06}"
