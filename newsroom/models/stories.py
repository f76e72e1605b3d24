from django.db import models
from django.urls import reverse
from django.utils import timezone

from ranking import prepared

MAX_ABOUT = 500
FILTER_FIELDS = ("min_side", "max_hashtags", "max_mentions", "max_links", "enforce_post_rule")


class Vision(models.TextChoices):
    OFF = "off", "None"
    POSTED = "posted", "Those fetched from posts and feeds"
    ALL = "all", "Those and uploads too"


class Story(models.Model):
    name = models.CharField(max_length=200, unique=True, error_messages={"unique": "Another story has this name."})
    about = models.CharField(
        "what happened",
        max_length=MAX_ABOUT,
        blank=True,
        help_text="A few words, in any language. Pictures that show it come first, and none is set aside for it.",
    )
    created_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True, blank=True)
    event_start = models.DateTimeField(null=True, blank=True, help_text="Pictures seen before it get a warning.")
    publisher = models.ForeignKey(
        "Publisher",
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="stories",
        help_text="Lets the gallery sort by the interest of this publisher's readers.",
    )
    vision = models.CharField(
        "pictures to send to Google Cloud Vision",
        max_length=8,
        choices=Vision,
        default=Vision.OFF,
        help_text="Google labels their thumbnails, and bills for each. A picture marked as sensitive is never sent.",
    )
    # Whether every entry has an estimate of interest, and the stamp of the publisher's model behind them.
    shows_interest = models.BooleanField(default=False)
    estimated_with = models.CharField(max_length=32, blank=True)
    # Identifies the paths that `photodesk rank` made it from, so that the same command finds it again.
    origin = models.CharField(max_length=64, blank=True)
    # The model behind every score in the story, and whether some entries have yet to catch up with it or the filter.
    scored_with = models.CharField(max_length=64, blank=True)
    unsettled = models.BooleanField(default=False)

    min_side = models.PositiveSmallIntegerField(
        "shortest side", default=200, help_text="A picture with a side under this many pixels is set aside."
    )
    max_hashtags = models.PositiveSmallIntegerField("most hashtags", default=3)
    max_mentions = models.PositiveSmallIntegerField("most mentions", default=3)
    max_links = models.PositiveSmallIntegerField("most links", default=2)
    enforce_post_rule = models.BooleanField(
        "set aside pictures whose every post is over these limits",
        default=False,
        help_text="Otherwise they are only marked, since eyewitnesses use many hashtags too.",
    )

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("gallery", args=[self.pk])

    @classmethod
    def lock(cls, pk: int) -> "Story":
        """The story as it is now. Inside a transaction, others who would change its contents wait until the end."""
        if not (story := cls.locking(pk)):
            raise cls.DoesNotExist("The story has been deleted.")
        return story

    @classmethod
    def locking(cls, pk: int) -> "Story | None":
        """The same, or None if the story has been deleted meanwhile."""
        return prepared.first(lambda: cls.objects.select_for_update(no_key=True).filter(pk=pk))


class Topic(models.Model):
    """What has been worked out about a story's subject. It is all derived, and changes under the story's lock."""

    TRANSIENT = True

    story = models.OneToOneField(Story, models.CASCADE, primary_key=True, related_name="topic")
    phrases = models.JSONField(default=list, help_text="The description, and the keywords or the posts' own words.")
    vector = models.BinaryField(default=b"", help_text="Of the phrases, in float32.")
    model = models.BinaryField(default=b"", help_text="Empty while every picture is as relevant as any other.")
    # The story has changed since the model was fitted, which is done again no sooner than this.
    outdated = models.BooleanField(default=True)
    due_at = models.DateTimeField(default=timezone.now)
    # How many decisions of editors there are to learn from, and how many of them the model has seen.
    judgements = models.PositiveIntegerField(default=0)
    learnt = models.PositiveIntegerField(default=0)
    fitted_at = models.DateTimeField(null=True)
    applied_to = models.BigIntegerField(null=True, help_text="Entries of later stacks await the model. Null for none.")
