import hashlib
from collections.abc import Collection
from typing import ClassVar, Self

from django.db import models
from django.db.models import Exists, OuterRef, Q

from ranking import prepared
from ranking.models import Job


class Upload(Job):
    """A ZIP or a post file sent through the site. As a job, it waits to be unpacked."""

    story = models.ForeignKey("Story", models.CASCADE, related_name="uploads")
    name = models.TextField()
    path = models.CharField(max_length=100, help_text="Where it is kept in storage until it is unpacked.")


class Download(Job):
    """A job that waits for a picture to be fetched from the address in its URL_FIELD."""

    URL_FIELD: ClassVar[str]
    LONGEST_WAIT = 900

    class Meta(Job.Meta):
        abstract = True

    @property
    def url(self) -> str:
        return getattr(self, self.URL_FIELD)

    @classmethod
    def retryable(cls) -> models.QuerySet[Self]:
        # A file that could not be read left nothing to try again.
        return super().retryable().filter(**{f"{cls.URL_FIELD}__iregex": "^https?://"})


class Arrival(Download):
    """One input of a story, and how it ended. As a job, it waits for its URL to be fetched."""

    MAX_ATTEMPTS = 6
    URL_FIELD = "name"

    story = models.ForeignKey("Story", models.CASCADE, related_name="arrivals")
    key = models.CharField(max_length=64)
    name = models.TextField(help_text="Its path or URL.")
    # A file's key includes its bytes. This is the key of its path alone, by which a post file finds it.
    file = models.CharField(max_length=64, null=True, db_index=True)
    picture = models.ForeignKey("ranking.Picture", models.PROTECT, null=True, related_name="arrivals")
    # A refusal of something that never claimed to be a picture: a bad row, or a table that holds no posts.
    remark = models.BooleanField(default=False)
    table = models.CharField(max_length=64, null=True, help_text="The key of the post file that last named it.")
    # A video's own arrival has its posts and no picture. Each of its stills has an arrival too, with these.
    still_of = models.ForeignKey("Video", models.CASCADE, null=True, related_name="stills")
    microseconds = models.BigIntegerField(null=True)

    class Meta(Job.Meta):
        constraints = [models.UniqueConstraint(fields=["key", "story"], name="one_arrival_a_key")]
        indexes = [
            *Job.Meta.indexes,
            models.Index(fields=["story", "priority", "id"], condition=Q(state="waiting"), name="arrival_lanes"),
        ]

    @staticmethod
    def key_of(*parts: str) -> str:
        return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()

    @classmethod
    def pictures_of(cls, ids: Collection[int]) -> models.QuerySet:
        """The ids of the pictures that these arrivals gave, stills included, for a subquery."""
        videos = Video.objects.filter(arrival__in=ids).values("pk")
        stills = cls.objects.filter(still_of__in=videos).values("picture")
        return cls.objects.filter(pk__in=ids, picture__isnull=False).values("picture").union(stills, all=True)

    @classmethod
    def due(cls) -> models.QuerySet["Arrival"]:
        # A URL that several stories wait for is fetched once, by the first to come to it.
        taken = cls.waiting().filter(key=OuterRef("key"), attempts__gt=0, due_at__gt=prepared.now())
        return super().due().exclude(Exists(taken))

    @classmethod
    def retryable(cls) -> models.QuerySet[Self]:
        return super().retryable().filter(remark=False)


class Video(Job):
    """A video in a story. Its bytes are stored once under their hash. As a job, it waits for its stills to be taken."""

    arrival = models.OneToOneField(Arrival, models.CASCADE, related_name="video")
    sha256 = models.CharField(max_length=64, db_index=True)

    def path(self) -> str:
        return f"videos/{self.sha256[:2]}/{self.sha256}"
