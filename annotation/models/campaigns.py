import uuid

from django.conf import settings
from django.db import models
from django.db.models import Case, Exists, F, OuterRef, Q, When
from django.urls import reverse

from annotation.tally import TOP_GRADE, Tally
from newsroom.models import Entry, Verdict
from newsroom.models.visibility import is_hidden, is_sensitive
from ranking import prepared
from ranking.models import State

DEFAULT_QUESTION = "Could this image have appeared in the New York Times?"
# `Item.has_enough_votes`, for a query.
ENOUGH_VOTES = Q(yes__gte=F("campaign__min_votes") - F("no"))
GRADED = ENOUGH_VOTES | Q(given_grade__isnull=False)


class Sampling(models.TextChoices):
    RANDOM = "random", "At random"
    UNSURE = "unsure", "Where the model is least sure"
    POOLED = "pooled", "The pooled top pictures of several models"


class Team(models.TextChoices):
    PAPER = "paper", "Five or more people: 5 to 7 votes a picture, as in the paper"
    SMALL = "small", "Small team: 2 votes a picture, and a third if they differ"
    SOLO = "solo", "Just me: 1 vote a picture"


# The usual number of votes a picture, and the most.
TEAM_VOTES: dict[str, tuple[int, int]] = {Team.PAPER: (5, 7), Team.SMALL: (2, 3), Team.SOLO: (1, 1)}


class Campaign(models.Model):
    """One question, put to annotators about a sample of pictures."""

    name = models.CharField(max_length=100)
    question = models.CharField(max_length=200, default=DEFAULT_QUESTION)
    stories = models.ManyToManyField("newsroom.Story", related_name="campaigns")
    sampling = models.CharField(max_length=8, choices=Sampling, default=Sampling.RANDOM)
    min_votes = models.PositiveSmallIntegerField("votes a picture", default=5)
    max_votes = models.PositiveSmallIntegerField(
        "most votes while they are split", default=7, help_text="Make both numbers equal to fix the number of votes."
    )
    is_open = models.BooleanField("open for voting", default=True)
    teaches = models.BooleanField("use its votes for retraining", default=True)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("campaign", args=[self.pk])

    @property
    def team(self) -> str | None:
        return next((team for team, votes in TEAM_VOTES.items() if votes == (self.min_votes, self.max_votes)), None)

    def lock(self) -> None:
        """Inside a transaction: wait for others who are changing its votes, and see its present settings."""
        pk = self.pk
        locked = prepared.first(lambda: Campaign.objects.select_for_update(no_key=True).filter(pk=pk).values())
        if locked is None:
            raise Campaign.DoesNotExist("The campaign has been deleted.")
        vars(self).update(locked)


class Items(models.QuerySet["Item"]):
    def showable(self) -> "Items":
        """Without the pictures that have been deleted, hidden or discredited since they were drawn."""
        discredited = Entry.objects.filter(
            stack=OuterRef("picture__stack"), story__campaigns=OuterRef("campaign"), verdict=Verdict.DISCREDITED
        )
        sound = self.filter(
            ~Exists(discredited), ~is_hidden("picture__"), picture__erased=False, picture__manipulated=False
        )
        return sound.exclude(picture__state=State.REFUSED)

    def graded(self) -> "Items":
        return self.filter(GRADED)

    def best_first(self) -> "Items":
        """By `Item.share`, and then those that have none yet."""
        voted = F("yes") * 1.0 / (F("yes") + F("no"))
        share = Case(When(ENOUGH_VOTES, voted), default=F("given_grade") / TOP_GRADE, output_field=models.FloatField())
        return self.order_by(share.desc(nulls_last=True), F("no") - F("yes"), "token")

    def with_sensitivity(self) -> "Items":
        return self.annotate(sensitive=Q(flagged=True) | is_sensitive("picture__"))


class Item(models.Model):
    """A picture in a campaign."""

    BORROWS_PICTURE = True

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="items", db_index=False)
    picture = models.ForeignKey("ranking.Picture", models.PROTECT, related_name="items")
    # What its story said of it when it was drawn, which outlives the story.
    social = models.JSONField(default=dict, help_text="By the names in SOCIAL. A reference photo has none.")
    flagged = models.BooleanField(default=False, help_text="As sensitive.")
    # All that an annotator learns of it, and the order of dealing, which mixes the sample since it is random.
    token = models.UUIDField(default=uuid.uuid4, unique=True)
    reference = models.BooleanField(default=False)
    # Drawn at random and never trained on.
    held_out = models.BooleanField(default=False)
    # In a pooled campaign, its place from 1 under each model.
    places = models.JSONField(default=dict)
    gold = models.BooleanField(null=True, help_text="The right answer, if it is there to test annotators.")
    given_grade = models.FloatField(null=True, help_text="Imported, and used until it has enough votes.")

    # Derived from the votes of annotators who are not excluded.
    yes = models.PositiveIntegerField(default=0)
    no = models.PositiveIntegerField(default=0)
    missing = models.PositiveSmallIntegerField()

    objects = Items.as_manager()
    sensitive: bool  # only from `with_sensitivity`

    class Meta:
        constraints = [models.UniqueConstraint(fields=["campaign", "picture"], name="one_item_a_picture")]
        indexes = [
            models.Index(fields=["campaign", "missing", "token"], name="item_queue"),
            models.Index(fields=["campaign"], condition=Q(gold__isnull=False), name="item_gold"),
        ]

    @property
    def tally(self) -> Tally:
        return Tally(self.yes, self.no)

    @property
    def has_enough_votes(self) -> bool:
        return self.tally.suffices(self.campaign.min_votes)

    @property
    def share(self) -> float | None:
        return self.tally.share(self.campaign.min_votes, self.given_grade)

    @property
    def grade(self) -> float | None:
        share = self.share
        return None if share is None else round(share * TOP_GRADE, 2)


class Reference(models.Model):
    """An uploaded newswire photo. It becomes an item once it has been analysed, unless there is a reason against."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="references")
    picture = models.ForeignKey("ranking.Picture", models.PROTECT, null=True, related_name="+")
    name = models.TextField()
    settled = models.BooleanField(default=False)
    reason = models.TextField(blank=True, help_text="Why it was left out.")
