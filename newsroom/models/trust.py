"""What editors found out about a picture. Rows are only added or undone, so they are the history too."""

from django.db import models
from django.utils import timezone

from newsroom.models.entries import Verification
from newsroom.models.people import ByEditorOrWitness


class Clearance(models.TextChoices):
    NOT_ASKED = "not_asked"
    ASKED = "asked"
    GRANTED = "granted"
    REFUSED = "refused"
    EXPIRED = "expired"  # never recorded: a grant becomes it


class Basis(models.TextChoices):
    """Grounds for using a picture that need no asking."""

    STAFF = "staff"
    AGENCY = "agency"
    HANDOUT = "handout"


class Finding(models.Model):
    """A change of verification. The state itself is on `Copy` and, for "manipulated", on `Picture`."""

    story = models.ForeignKey("Story", models.SET_NULL, null=True, related_name="+")
    picture = models.ForeignKey("ranking.Picture", models.CASCADE, related_name="+")
    state = models.CharField(max_length=16, choices=Verification)
    everywhere = models.BooleanField(default=False, help_text='It set or lifted "manipulated".')
    note = models.TextField(blank=True)
    by = models.ForeignKey("User", models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)


class Permission(ByEditorOrWitness, models.Model):
    """A step in clearing one copy for one story. `pipeline.rights` says which step stands."""

    copy = models.ForeignKey("Copy", models.CASCADE, related_name="permissions")
    post = models.ForeignKey("Post", models.SET_NULL, null=True, related_name="+", help_text="Whose author was asked.")
    state = models.CharField(max_length=16, choices=Clearance)
    credit = models.TextField(blank=True)
    anonymous = models.BooleanField(default=False, help_text="Nothing that goes out may identify the giver.")
    overrules = models.JSONField(default=list, help_text="The ids of the refusals that the editor had been shown.")
    creator = models.TextField(blank=True, help_text="Who took it, if the editor has established that.")
    terms = models.TextField(blank=True)
    basis = models.CharField(max_length=16, choices=Basis, blank=True)
    expires_on = models.DateField(null=True, help_text="The last day of a grant, in UTC.")
    answer = models.ForeignKey("Answer", models.SET_NULL, null=True, related_name="steps")
    note = models.TextField(blank=True)
    by = models.ForeignKey("User", models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    @property
    def clearance(self) -> str:
        """Its state as of today."""
        return Clearance.EXPIRED if self.expires_on and self.expires_on < timezone.now().date() else self.state


class Proof(models.Model):
    """A screenshot of what was said. Here rather than in storage, since it is no picture to rank."""

    permission = models.OneToOneField(Permission, models.CASCADE, related_name="proof")
    format = models.CharField(max_length=8)
    file = models.BinaryField()


class Original(models.Model):
    """The photographer's own file was attached, and became its stack's chosen copy."""

    copy = models.ForeignKey("Copy", models.CASCADE, related_name="originals")
    # The copy on screen at the time, whose verification and permission hold for the original too.
    of = models.ForeignKey("Copy", models.SET_NULL, null=True, related_name="+")
    by = models.ForeignKey("User", models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)


class Caption(models.Model):
    """What an editor wrote about a picture. Its stack's latest stands, and null leaves a field to the draft."""

    FIELDS = ("caption", "alt", "place", "taken")

    copy = models.ForeignKey("Copy", models.CASCADE, related_name="captions")
    caption = models.TextField(null=True)
    alt = models.TextField(null=True)
    place = models.TextField(null=True)
    taken = models.TextField(null=True, help_text="ISO 8601, with a time and a zone only if they are known.")
    anonymous = models.BooleanField(help_text="Its writer knew that nobody may be identified.")
