"""What a story listens for, and where."""

from datetime import datetime, timedelta
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple
from urllib.parse import urlsplit

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.utils import timezone

from newsroom.models.posts import Attachment, Post
from newsroom.models.secrets import AddressField, Lost, SecretField
from ranking import prepared
from ranking.models.jobs import State

# A source whose turn came this long ago has no listener.
STALLED_AFTER = timedelta(minutes=2)
FAULTS_BEFORE_ALARM = 4
RECENT_POSTS = 20  # by whose pictures a source's picture hosts are judged


class Brief(models.Model):
    """A story's words, as the editor typed them."""

    story = models.OneToOneField("Story", models.CASCADE, primary_key=True, related_name="+")
    keywords = models.TextField(
        "keywords and hashtags",
        max_length=2000,
        blank=True,
        help_text='Separated by commas. A post needs any one: hurricane sandy, #frankenstorm, "red hook"',
    )
    excluded = models.TextField(
        "excluded words", max_length=2000, blank=True, help_text="A post with any of these is left out."
    )
    # Set while the story's posts are looked at again, after its excluded words or its mutes have changed.
    sifted_to = models.BigIntegerField(null=True, editable=False, help_text="The last post that has been.")


class Mute(models.Model):
    story = models.ForeignKey("Story", models.CASCADE, related_name="mutes")
    author = models.TextField(help_text='In lower case, without a leading "@".')
    # Known when the author has posted in the story.
    network = models.CharField(max_length=16, blank=True)
    author_key = models.TextField(blank=True)


class Kind(models.TextChoices):
    BLUESKY = "bluesky", "Bluesky"
    BLUESKY_SEARCH = "bluesky_search", "Bluesky, earlier posts"
    MASTODON = "mastodon", "Mastodon"
    X = "x", "X"
    FEED = "feed", "Feed"


class SourceState(models.TextChoices):
    STARTING = "starting"
    LISTENING = "listening"
    RETRYING = "retrying"
    FAILED = "failed"
    NO_PICTURES = "no_pictures"
    STALLED = "stalled"
    PAUSED = "paused"
    CLOSED = "closed"


class Fetches(NamedTuple):
    """How the pictures of a source's latest posts have fared, of those that have been tried."""

    tried: int
    failed: int
    in_a_row: int  # failures, up to the newest
    cause: str  # of the newest failure

    @property
    def failing(self) -> bool:
        return self.in_a_row >= FAULTS_BEFORE_ALARM or (self.in_a_row > 0 and self.failed * 2 > self.tried)


class Source(models.Model):
    story = models.ForeignKey("Story", models.CASCADE, related_name="sources")
    kind = models.CharField(max_length=16, choices=Kind)
    # Neither is shown again: a feed's address can be a secret too.
    address = AddressField(max_length=2000, blank=True, help_text="A Mastodon server, or a feed's URL.")
    token = SecretField("access token", max_length=500, blank=True, help_text="If a Mastodon server needs one.")
    filtered = models.BooleanField("only entries with the story's keywords", default=False)
    reach_back = models.PositiveSmallIntegerField(
        "hours to reach back", default=24, validators=[MaxValueValidator(24 * 30)]
    )
    cap = models.PositiveIntegerField(
        "most posts to read", default=1000, validators=[MinValueValidator(10)], help_text="X bills for each one."
    )
    paused = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    cursor = models.JSONField(default=dict)
    due_at = models.DateTimeField(default=timezone.now)
    faults = models.PositiveIntegerField(default=0, help_text="In a row.")
    failed = models.BooleanField(default=False, help_text="Trying again will not help until something is changed.")
    last_success_at = models.DateTimeField(null=True)
    last_error = models.TextField(blank=True)
    last_error_at = models.DateTimeField(null=True)

    posts = models.PositiveIntegerField(default=0, help_text="New to the story.")
    left_out = models.PositiveIntegerField(default=0, help_text="For an excluded word or a muted author.")
    billed = models.PositiveIntegerField(default=0)

    @classmethod
    def switched_on(cls) -> models.QuerySet["Source"]:
        return cls.objects.filter(paused=False, story__closed_at=None).select_related("story")

    @classmethod
    def due(cls) -> models.QuerySet["Source"]:
        return cls.switched_on().filter(failed=False, due_at__lte=prepared.now()).order_by("due_at")

    @classmethod
    def dead(cls) -> list["Source"]:
        return [source for source in prepared.fetch(lambda: cls.switched_on().order_by("pk")) if source.is_dead]

    @property
    def is_dead(self) -> bool:
        if self.state in (SourceState.FAILED, SourceState.STALLED):
            return True
        return (self.faults or self.fetches.in_a_row) >= FAULTS_BEFORE_ALARM

    @cached_property
    def fetches(self) -> Fetches:
        recent = Post.objects.filter(source=self).order_by("-pk").values("pk")[:RECENT_POSTS]
        tried = Attachment.objects.filter(post__in=recent).exclude(arrival__state=State.WAITING, arrival__reason="")
        reasons = list(tried.order_by("-pk").values_list("arrival__reason", flat=True)) if self.posts else []
        failures = list(filter(None, reasons))
        return Fetches(len(reasons), len(failures), len(list(takewhile(bool, reasons))), next(iter(failures), ""))

    @property
    def name(self) -> str:
        address = self.address.in_clear if isinstance(self.address, Lost) else self.address
        if not address:
            return self.get_kind_display()
        title = self.cursor.get("title") if self.kind == Kind.FEED else ""
        return f"{title or self.get_kind_display()} at {urlsplit(address).hostname}"

    @property
    def since(self) -> datetime:
        return self.story.created_at - timedelta(hours=self.reach_back)

    @property
    def lost(self) -> str:
        """A request for the secret that must be entered again, or ""."""
        for name, value in {"address": self.address, "access token": self.token}.items():
            if isinstance(value, Lost):
                return f"Enter its {name} again. It was stored under a key that this site does not have."
        return ""

    @property
    def state(self) -> str:
        if self.story.closed_at:
            return SourceState.CLOSED
        if self.paused:
            return SourceState.PAUSED
        if self.failed:
            return SourceState.FAILED
        if self.due_at < timezone.now() - STALLED_AFTER:
            return SourceState.STALLED
        if self.faults:
            return SourceState.RETRYING
        if self.fetches.failing:
            return SourceState.NO_PICTURES
        return SourceState.LISTENING if self.last_success_at else SourceState.STARTING

    @property
    def trouble(self) -> str:
        """Why it brings no posts or no pictures just now, or ""."""
        if self.lost:
            return self.lost
        if self.state == SourceState.STALLED:
            return "The listener is not running."
        if self.state == SourceState.NO_PICTURES:
            return f"Its posts come, but their pictures cannot be had. {self.fetches.cause}"
        return self.last_error if self.state in (SourceState.FAILED, SourceState.RETRYING) else ""


class Watch(models.Model):
    """A post that is looked up again now and then, for its counts and in case it has been deleted."""

    post = models.OneToOneField("Post", models.CASCADE, primary_key=True, related_name="+")
    source = models.ForeignKey(Source, models.SET_NULL, null=True, related_name="watches")
    network = models.CharField(max_length=16)
    ref = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    checked_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(null=True, help_text="Null once its story has been closed for long.")
    missed = models.BooleanField(default=False, help_text="The last lookup did not find it.")
    dormant = models.BooleanField(default=False, help_text="Its account is deactivated or suspended, and may return.")

    class Meta:
        indexes = [models.Index(fields=["network", "due_at"], name="watch_due")]
