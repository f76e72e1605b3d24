"""What editors found out about a picture. Rows are only added or undone, so they are the history too."""

from django.db import models
from django.utils import timezone

from newsroom.models.entries import Verification


class Clearance(models.TextChoices):
    NOT_ASKED = "not_asked"
    ASKED = "asked"
    GRANTED = "granted"
    REFUSED = "refused"


class Finding(models.Model):
    """A change of verification. The state itself is on `Copy` and, for "manipulated", on `Picture`."""

    story = models.ForeignKey("Story", models.SET_NULL, null=True, related_name="+")
    picture = models.ForeignKey("ranking.Picture", models.CASCADE, related_name="+")
    state = models.CharField(max_length=16, choices=Verification)
    everywhere = models.BooleanField(default=False, help_text='It set or lifted "manipulated".')
    note = models.TextField(blank=True)
    by = models.ForeignKey("User", models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)


class Permission(models.Model):
    """A step in clearing one copy for one story. `pipeline.rights` says which step stands."""

    copy = models.ForeignKey("Copy", models.CASCADE, related_name="permissions")
    post = models.ForeignKey("Post", models.SET_NULL, null=True, related_name="+", help_text="Whose author was asked.")
    state = models.CharField(max_length=16, choices=Clearance)
    credit = models.TextField(blank=True)
    anonymous = models.BooleanField(default=False, help_text="Nothing that goes out may identify the giver.")
    overrules = models.JSONField(default=list, help_text="The ids of the refusals that the editor had been shown.")
    creator = models.TextField(blank=True, help_text="Who took it, if the editor has established that.")
    terms = models.TextField(blank=True)
    note = models.TextField(blank=True)
    by = models.ForeignKey("User", models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)


class Original(models.Model):
    """The photographer's own file was attached, and became its stack's chosen copy."""

    copy = models.ForeignKey("Copy", models.CASCADE, related_name="originals")
    # The copy on screen at the time, whose verification and permission hold for the original too.
    of = models.ForeignKey("Copy", models.SET_NULL, null=True, related_name="+")
    by = models.ForeignKey("User", models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)
