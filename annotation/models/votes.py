from typing import Self

from django.conf import settings
from django.db import models
from django.utils import timezone

from newsroom.models import User
from ranking import prepared


class Annotator(models.Model):
    """Someone who votes: a user of this site, or a worker in an imported file."""

    name = models.CharField(max_length=200, unique=True)
    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="annotator")
    excluded = models.BooleanField(default=False, help_text="Their votes are kept, and count nowhere.")
    skips_sensitive = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name

    @staticmethod
    def names_for(user: User) -> tuple[str, str]:
        """Their own, and one for when an imported worker has that already. No username holds a space."""
        return user.username, f"{user.username} ({user.pk})"

    @classmethod
    def of(cls, user: User) -> Self:
        if known := prepared.first(lambda: cls.objects.filter(user=user)):
            return known

        def free_name() -> str:
            own, spare = cls.names_for(user)
            return spare if cls.objects.filter(name=own).exists() else own

        return cls.objects.get_or_create(user=user, defaults={"name": free_name})[0]


class Answer(models.TextChoices):
    YES = "yes"
    NO = "no"
    SKIP = "skip"


class Votes(models.QuerySet["Vote"]):
    def given(self) -> "Votes":
        return self.exclude(answer=Answer.SKIP)

    def counted(self) -> "Votes":
        return self.given().filter(annotator__excluded=False)


class Vote(models.Model):
    item = models.ForeignKey("Item", models.CASCADE, related_name="votes", db_index=False)
    annotator = models.ForeignKey(Annotator, models.PROTECT, related_name="votes")
    answer = models.CharField(max_length=4, choices=Answer)
    seconds = models.FloatField(null=True, help_text="How long the picture was on screen.")
    source = models.ForeignKey("Import", models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    objects = Votes.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "annotator"], name="one_vote_a_person")]


class Hold(models.Model):
    """One of an item's missing votes, kept for an annotator until it lapses."""

    item = models.ForeignKey("Item", models.CASCADE, related_name="holds", db_index=False)
    annotator = models.ForeignKey(Annotator, models.CASCADE, related_name="holds")
    expires_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "annotator"], name="one_hold_a_person")]
