from typing import Self

from django.core.files.storage import default_storage
from django.db import models
from django.db.models import Q

from ranking.faults import one_file
from ranking.models.jobs import Job


class Picture(Job):
    """One file's bytes, stored once under their hash. As a job, it waits to be analysed."""

    FILES = ("original", "preview", "thumbnail")

    sha256 = models.CharField(max_length=64, unique=True)
    size = models.PositiveIntegerField()
    format = models.CharField(max_length=8, blank=True)
    width = models.PositiveIntegerField(default=0)
    height = models.PositiveIntegerField(default=0)
    metadata = models.JSONField(default=dict)

    stack = models.ForeignKey("Stack", models.SET_NULL, null=True, related_name="pictures")
    # Stacking has seen its latest analysis.
    stacked = models.BooleanField(default=False)
    # How well it would stand for its stack, against the other copies.
    merit = models.FloatField(default=0)

    # An editor's marks, which hold in every story.
    sensitive = models.BooleanField(default=False)
    manipulated = models.BooleanField(default=False)
    # A stranger sent it, and neither the deep analysis nor an editor has seen it yet.
    unscreened = models.BooleanField(default=False)
    # The files are gone, and the row stays for its votes and features.
    erased = models.BooleanField(default=False)

    # An earlier release read it, and may have got its colours, size or credit wrong.
    stale = models.BooleanField(default=False)

    # Not stored: its bytes, between `pictures.write` and `pictures.register`.
    spare = b""

    class Meta(Job.Meta):
        indexes = [
            *Job.Meta.indexes,
            models.Index(fields=["priority", "id"], condition=Q(state="done", stacked=False), name="picture_unstacked"),
            models.Index(fields=["id"], condition=Q(stale=True), name="picture_stale"),
        ]

    @classmethod
    def retryable(cls) -> models.QuerySet[Self]:
        return super().retryable().filter(erased=False)

    def path(self, kind: str = "original") -> str:
        """Where one of FILES is kept in storage."""
        return f"{kind}s/{self.sha256[:2]}/{self.sha256}"

    def read(self, kind: str = "original") -> bytes:
        with one_file(), default_storage.open(self.path(kind)) as stream:
            return stream.read()


class Analysis(models.Model):
    """Every number that later stages need, so that none of them touches pixels."""

    picture = models.OneToOneField(Picture, models.CASCADE, primary_key=True, related_name="analysis")
    version = models.CharField(max_length=64, db_index=True)
    phash = models.BigIntegerField()
    vocabulary = models.CharField(max_length=64)
    labels = models.JSONField(help_text="Pairs of label and confidence, likeliest first.")
    features = models.BinaryField(help_text="float32, in the order of schema.FEATURES.")
    embedding = models.BinaryField(help_text="float16.")
    # Last, since it is the largest and SQLite reads a row only as far as it must.
    fingerprint = models.BinaryField()
