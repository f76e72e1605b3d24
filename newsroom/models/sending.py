"""Where pictures and alerts go, and each one's way there."""

from typing import Self

from django.db import models
from django.db.models import Exists, OuterRef
from django.utils import timezone

from newsroom.models.secrets import AddressField, Lost, SecretField
from ranking.models import Job, State


class DestinationKind(models.TextChoices):
    FOLDER = "folder", "Watched folder"
    SFTP = "sftp", "SFTP"
    FTPS = "ftps", "FTPS"
    WEBHOOK = "webhook", "Signed webhook"
    CHAT = "chat", "Chat alerts"


class Destination(models.Model):
    name = models.CharField(
        max_length=100, unique=True, error_messages={"unique": "Another destination has this name."}
    )
    kind = models.CharField(max_length=16, choices=DestinationKind)
    address = AddressField(blank=True, help_text="A server, or a webhook's whole URL.")
    folder = models.TextField(blank=True)
    username = models.TextField(blank=True)
    secret = SecretField(blank=True, help_text="A password, a private key, or the key that signs.")
    host_key = models.TextField(blank=True, help_text="An SFTP server's fingerprint. The first one seen, unless told.")
    site = models.TextField(blank=True, help_text="Where its admin reached Photodesk, for the links in alerts.")
    created_at = models.DateTimeField(default=timezone.now)
    error = models.TextField(blank=True, help_text="Of the last test or alert.")
    due_at = models.DateTimeField(default=timezone.now, help_text="No alert is posted before it.")

    def __str__(self) -> str:
        return self.name

    @classmethod
    def for_pictures(cls) -> models.QuerySet[Self]:
        return cls.objects.exclude(kind=DestinationKind.CHAT).order_by("pk")

    @property
    def lost(self) -> bool:
        return isinstance(self.address, Lost) or isinstance(self.secret, Lost)

    @property
    def where(self) -> str:
        """With no secret in it."""
        server = self.address.in_clear if isinstance(self.address, Lost) else AddressField().in_clear(self.address)
        return f"{server}/{self.folder.lstrip('/')}" if server and self.folder else server or self.folder


class Send(Job):
    """One file for one destination. As a job, it waits to be delivered."""

    MAX_ATTEMPTS = 8
    LONGEST_WAIT = 600

    decision = models.ForeignKey("Decision", models.CASCADE, related_name="sends")
    copy = models.ForeignKey("Copy", models.CASCADE, related_name="sends")
    destination = models.ForeignKey(Destination, models.SET_NULL, null=True, related_name="sends")
    version = models.CharField(max_length=64, help_text="Of the file as its editor saw it: see `notice.version_of`.")
    post = models.ForeignKey("Post", models.SET_NULL, null=True, related_name="+", help_text="The one credited.")
    trouble = models.TextField(blank=True, help_text="What its editor knew to be wrong with it.")
    key = models.CharField(max_length=32, help_text="Random, and the same in every attempt.")
    name = models.TextField(help_text="The file's. It gets its suffix when the file is made.")
    staged = models.BooleanField(default=False, help_text="It is at the destination, whole, under a hidden name.")
    sent_at = models.DateTimeField(null=True)
    dismissed = models.BooleanField(default=False)

    @classmethod
    def retryable(cls) -> models.QuerySet[Self]:
        """Those that failed, unless an editor has since given up on the picture or sent it there again."""
        later = cls.objects.filter(copy=OuterRef("copy"), destination=OuterRef("destination"), pk__gt=OuterRef("pk"))
        return cls.objects.filter(~Exists(later), state=State.REFUSED, dismissed=False)


class Alert(models.Model):
    """Something that a chat has been told of: a picture, or an answer."""

    destination = models.ForeignKey(Destination, models.CASCADE, related_name="alerts")
    copy = models.ForeignKey("Copy", models.CASCADE, related_name="+")
    answer = models.ForeignKey("Answer", models.CASCADE, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)
