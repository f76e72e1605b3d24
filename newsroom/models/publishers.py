from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Exists, F, OuterRef, Q
from django.urls import reverse

from newsroom.models.intake import Download
from newsroom.models.services import Services
from ranking import prepared
from ranking.learning.interest.articles import MAX_LABELS
from ranking.models import DeepAnalysis, State
from ranking.vision import schema

GOOGLE = "google vision"
# A publisher that was trained under another version is trained again. Raise the last part when training changes.
VERSION = f"{schema.VERSION}.{schema.DEEP_VERSION}.2"


class Publisher(models.Model):
    """An outlet with its own readers, and what has been learnt about them."""

    name = models.CharField(max_length=200)
    key = models.TextField(unique=True, help_text="The name with its case folded.")
    label_count = models.PositiveSmallIntegerField(
        "labels a picture",
        null=True,
        blank=True,
        default=5,
        validators=[MinValueValidator(1), MaxValueValidator(MAX_LABELS)],
        help_text="Leave it empty to choose by validation.",
    )
    period = models.PositiveSmallIntegerField(
        "days of training",
        null=True,
        blank=True,
        default=0,
        help_text="0 for all. Leave it empty to choose by validation.",
    )
    match_words = models.BooleanField(
        "match another provider's labels by word",
        default=False,
        help_text="Providers mean different things by one word, and the test figures do not cover such matches.",
    )
    # Counts changes to its articles and settings. The model is out of date while `trained` is behind.
    revision = models.PositiveIntegerField(default=0)
    trained = models.PositiveIntegerField(default=0)

    stamp = models.CharField(max_length=32, blank=True, help_text="New with every training.")
    analysis_version = models.CharField(max_length=64, blank=True)
    provider = models.CharField(max_length=64, blank=True, help_text="Whose labels it learnt from.")
    deep = models.BooleanField(default=False, help_text="They were those of the deep analysis.")
    method = models.CharField(max_length=16, blank=True, help_text="Empty when none beats chance.")
    evaluations = models.JSONField(default=list)
    report = models.JSONField(default=dict)
    estimator = models.JSONField(null=True)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("publisher", args=[self.pk])

    @property
    def readable(self) -> bool:
        """It has been trained, and by this release's methods."""
        return self.analysis_version == VERSION

    @property
    def learning(self) -> bool:
        return self.trained < self.revision or not self.readable

    @property
    def typical(self) -> float | None:
        """The impressions of its typical article, which every ratio is against."""
        return self.report["typical"] if self.readable else None

    @property
    def foreign(self) -> bool:
        """Its labels are another provider's than a gallery's."""
        return self.provider != schema.VOCABULARY

    @property
    def export_provider(self) -> str:
        """Who made the labels in its exports, if it learnt from those."""
        return self.provider if self.foreign else ""

    @property
    def buys_labels(self) -> bool:
        """Galleries' pictures are sent to the very provider that it learnt from."""
        return bool(self.report.get("buys_labels"))

    @classmethod
    def listed(cls) -> models.QuerySet["Publisher"]:
        return cls.objects.defer("estimator").order_by("key")

    @classmethod
    def next_due(cls) -> "Publisher | None":
        """One to train now: out of date, and with no picture still on its way."""
        can_buy = bool(Services.current().vision_key)
        return prepared.first(lambda: cls._due(can_buy))

    @classmethod
    def _due(cls, can_buy: bool) -> models.QuerySet["Publisher"]:
        switched = Q(provider=GOOGLE, report__buys_labels=not can_buy)
        changed = Q(trained__lt=F("revision")) | ~Q(analysis_version=VERSION) | switched
        deepened = Q(deep=False) & ~Q(Exists(Article.awaiting_deep_analysis().filter(publisher=OuterRef("pk"))))
        outdated = cls.listed().filter(changed | deepened)
        return outdated.exclude(Exists(Article.awaiting_pictures().filter(publisher=OuterRef("pk"))))

    def revise(self, **settings: Any) -> None:
        Publisher.objects.filter(pk=self.pk).update(revision=F("revision") + 1, **settings)
        self.refresh_from_db(fields=["revision", *settings])


class Illustration(Download):
    """The picture that articles name. As a job, it waits for its URL to be fetched."""

    URL_FIELD = "location"

    key = models.CharField(max_length=64, unique=True)
    location = models.TextField()
    picture = models.ForeignKey("ranking.Picture", models.SET_NULL, null=True, related_name="illustrations")

    @classmethod
    def due(cls) -> models.QuerySet["Illustration"]:
        # Nothing is fetched for a publisher that was deleted.
        return super().due().filter(Exists(Article.objects.filter(illustration=OuterRef("pk"))))


class Article(models.Model):
    publisher = models.ForeignKey(Publisher, models.CASCADE, related_name="articles", db_index=False)
    key = models.TextField()
    day = models.FloatField(null=True, help_text="Since 1970, or since week 0 where an export only numbers its weeks.")
    counts = models.TextField(help_text="Impressions by period, as JSON.")
    impressions = models.BigIntegerField()
    labels = models.TextField(blank=True, help_text="From the export, joined by |.")
    provider = models.CharField(max_length=64, blank=True)
    illustration = models.ForeignKey(Illustration, models.PROTECT, null=True, related_name="articles")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["publisher", "key"], name="one_article_a_key")]

    @classmethod
    def awaiting_pictures(cls) -> models.QuerySet["Article"]:
        outdated = Q(picture__state=State.DONE, picture__erased=False) & ~Q(picture__analysis__version=schema.VERSION)
        pending = Illustration.objects.filter(Q(state=State.WAITING) | Q(picture__state=State.WAITING) | outdated)
        return cls.objects.filter(illustration__in=pending)

    @classmethod
    def awaiting_deep_analysis(cls) -> models.QuerySet["Article"]:
        outdated = Q(state=State.DONE, picture__erased=False) & ~Q(version=schema.DEEP_VERSION)
        pending = DeepAnalysis.objects.filter(Q(state=State.WAITING) | outdated, pk=OuterRef("illustration__picture"))
        return cls.objects.filter(Exists(pending))


class Subject(models.Model):
    """What one label has drawn for one publisher."""

    publisher = models.ForeignKey(Publisher, models.CASCADE, related_name="subjects")
    label = models.CharField(max_length=100)
    articles = models.PositiveIntegerField()
    impressions = models.FloatField()
    ratio = models.FloatField(help_text="Its typical article against the publisher's.")
    low = models.FloatField(help_text="Of the ratio's 95% interval.")
    high = models.FloatField()
    examples = models.JSONField(default=list, help_text="Ids of articles.")

    @property
    def mean(self) -> float:
        return self.impressions / self.articles

    @property
    def typical(self) -> float:
        return self.ratio * self.publisher.report["typical"]
