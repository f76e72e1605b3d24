from collections.abc import Collection
from typing import Any

from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from ranking.models import Picture

NEWS_QUALITY = 0.5
# A picture whose relevance is below this is probably not of its story.
STRAY = 0.1
# The columns that the gallery filters by. Two indexes carry them, so that filtering never visits the table.
FILTERED = (
    *("status", "scene", "posted_at", "network", "width", "height", "faces", "news"),
    *("verification", "permission", "repost", "agency", "ai_generated", "kind"),
)


class Status(models.TextChoices):
    """A pick holds for one copy, which is then the one shown. A rejection holds for its stack."""

    UNDECIDED = "undecided"
    REJECTED = "rejected"
    PICKED = "picked"


class Verification(models.TextChoices):
    """Here "verified" holds for one copy, "miscaptioned" for its stack in one story, and "manipulated" for one file."""

    UNCHECKED = "unchecked"
    VERIFIED = "verified"
    MISCAPTIONED = "miscaptioned"
    MANIPULATED = "manipulated"


class Override(models.TextChoices):
    KEEP = "keep"
    SPAM = "spam"


class Verdict(models.TextChoices):
    KEPT = "kept"
    SPAM = "spam"
    DISCREDITED = "discredited"  # miscaptioned or manipulated


class Days(models.Func):
    """A time as a number of days."""

    template = "julianday(%(expressions)s)"
    output_field = models.FloatField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        days = "(date_part('epoch', %(expressions)s AT TIME ZONE 'UTC') / 86400)"
        return self.as_sql(compiler, connection, template=days)


def _sort_index(column: str, *more: str, **options: Any) -> models.Index:
    """It has only what an unfiltered page reads, since a new model or a pick's relevance rewrites it whole."""
    fields = ["story", "verdict", f"-{column}", "id", "status", "scene", *more]
    return models.Index(fields=fields, name=f"entry_by_{column}", **options)


class Copy(models.Model):
    """A picture in a story, with what editors decided about it there. Stacks merge and split; this stays."""

    story = models.ForeignKey("Story", models.CASCADE, related_name="copies", db_index=False)
    picture = models.ForeignKey("ranking.Picture", models.PROTECT, related_name="copies")
    entry = models.ForeignKey("Entry", models.SET_NULL, null=True, related_name="copies")
    # Its entry has yet to catch up with it.
    dirty = models.BooleanField(default=True)
    failed_at = models.DateTimeField(null=True, help_text="When deriving its entry last raised an error.")
    # Derived: every post that carries it has gone missing, and may yet come back.
    hidden = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    override = models.CharField(max_length=8, choices=Override, blank=True)
    chosen = models.BooleanField(default=False, help_text="An editor wants it to stand for its stack.")
    verification = models.CharField(max_length=16, choices=Verification, default=Verification.UNCHECKED)
    status = models.CharField(max_length=16, choices=Status, default=Status.UNDECIDED)
    off_topic = models.BooleanField(default=False, help_text="It was rejected as no part of this story.")
    position = models.BigIntegerField(null=True, help_text="On the shortlist, lowest first. It outlasts the pick.")
    crop = models.CharField(max_length=32, blank=True, help_text='"x,y,width,height", in pixels of the upright file.')

    class Meta:
        constraints = [models.UniqueConstraint(fields=["story", "picture"], name="one_copy_a_picture")]
        indexes = [
            models.Index(fields=["id"], condition=Q(dirty=True), name="copy_dirty"),
            models.Index(fields=["story", "picture"], condition=Q(dirty=True), name="copy_dirty_in_story"),
            models.Index(fields=["story", "id"], condition=Q(off_topic=True), name="copy_off_topic"),
            models.Index(fields=["story", "position"], condition=Q(position__isnull=False), name="copy_by_position"),
        ]

    @classmethod
    def in_stacks(cls, stack_ids: Collection[int]) -> models.QuerySet["Copy"]:
        """By way of the pictures' ids, since SQLite's planner would start a join from the story and read all of it."""
        return cls.objects.filter(picture__in=Picture.objects.filter(stack__in=stack_ids).values("pk"))


class Entry(models.Model):
    """A stack's place in one story: all that the gallery reads, and all of it derived from other rows."""

    BORROWS_PICTURE = True

    story = models.ForeignKey("Story", models.CASCADE, related_name="entries", db_index=False)
    stack = models.ForeignKey("ranking.Stack", models.PROTECT, related_name="entries")
    picture = models.ForeignKey("ranking.Picture", models.PROTECT, related_name="entries")
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    verdict = models.CharField(max_length=16, choices=Verdict)
    kind = models.CharField(max_length=16, blank=True, help_text="Why it is set aside: a key of verdicts.REASONS.")
    marked = models.BooleanField(default=False, help_text="Every post that carries it breaks the post rule.")
    provisional = models.BooleanField(default=False, help_text="Its verdict and score await the deep analysis.")
    score = models.FloatField()
    plain = models.FloatField(help_text="The score without social signals.")
    newsworthy = models.FloatField()
    # Whether that is at least NEWS_QUALITY. Indexes carry this, which a new model seldom changes, and not the number.
    news = models.BooleanField(default=False)
    interest = models.FloatField(null=True)
    relevance = models.FloatField(default=1, help_text="The factor on the score's odds for belonging to the story.")
    overall = models.GeneratedField(
        expression=F("score") * F("relevance") / (1.0 + F("score") * (F("relevance") - 1.0)),
        output_field=models.FloatField(),
        db_persist=True,
    )
    # For "best recent". A day's age costs as much as the whole range of scores, so the order needs no clock.
    recency = models.GeneratedField(
        expression=F("score") + Days("posted_at"), output_field=models.FloatField(), db_persist=True
    )

    copy_count = models.PositiveIntegerField(default=1)
    scene = models.BigIntegerField(null=True)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    faces = models.PositiveSmallIntegerField(default=0)

    # The paper's #RT, #FL, #UN and #DD. Null is "not known".
    reposts = models.BigIntegerField(null=True)
    followers = models.BigIntegerField(null=True)
    posts = models.PositiveIntegerField(null=True)
    copy_posts = models.PositiveIntegerField(null=True)
    shares = models.BigIntegerField(default=0, help_text="Posts and reposts together.")

    # Of the earliest post, or of the upload when there is none.
    network = models.CharField(max_length=16)
    author = models.TextField(blank=True)
    file_name = models.TextField(blank=True, help_text="Of the copy that is shown, if it came as a file.")
    timecode = models.CharField(max_length=12, blank=True, help_text="If it is a still: where in its video.")
    posted_at = models.DateTimeField()
    first_seen_at = models.DateTimeField(help_text="The earliest in any story.")

    status = models.CharField(max_length=16, choices=Status, default=Status.UNDECIDED)
    verification = models.CharField(max_length=16, choices=Verification, default=Verification.UNCHECKED)
    permission = models.CharField(max_length=16, default="not_asked")
    permission_step = models.BigIntegerField(default=0, help_text="The id of the Permission that stands.")
    anonymous = models.BooleanField(default=False)
    caption_step = models.BigIntegerField(default=0, help_text="The id of the Caption that stands.")
    crop = models.CharField(max_length=32, blank=True)
    sent = models.BooleanField(default=False, help_text="This copy has reached a destination.")
    pinned = models.BooleanField(default=False, help_text="An editor's decision keeps this copy on show.")
    better_copy = models.BooleanField(default=False, help_text="One has arrived since, and is only offered.")
    manipulated_copies = models.PositiveIntegerField(default=0, help_text="Other files of its stack, in any story.")
    conflict = models.TextField(blank=True, help_text="How the decisions on its copies disagree.")
    sensitive = models.BooleanField(default=False)

    disputed = models.PositiveIntegerField(default=0)
    repost = models.BooleanField(default=False)
    agency = models.TextField(blank=True)
    ai_generated = models.BooleanField(default=False)
    taken_at = models.DateTimeField(null=True)

    # Not stored: how many other shots of its scene a page of the gallery has folded behind it.
    folded = 0

    class Meta:
        constraints = [models.UniqueConstraint(fields=["story", "stack"], name="one_entry_a_stack")]
        indexes = [
            *map(_sort_index, ("overall", "score", "plain", "recency", "posted_at", "shares")),
            models.Index(
                fields=["story", "verdict", "picture"], condition=Q(provisional=True), name="entry_provisional"
            ),
            _sort_index("interest", "news", condition=Q(interest__isnull=False)),
            models.Index(fields=["story", "verdict", *FILTERED, "id"], name="entry_filtered"),
            models.Index(
                fields=["scene", "story", "verdict", "id", *(name for name in FILTERED if name != "scene")],
                name="entry_in_scene",
            ),
        ]
