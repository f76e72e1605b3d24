import hashlib
import secrets
from datetime import timedelta
from typing import Any, Self

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone


def digest(token: str) -> str:
    """Tokens are stored hashed, so a copy of the database lets nobody in."""
    return hashlib.sha256(token.encode()).hexdigest()


class Role(models.TextChoices):
    """Each role may do all that the ones before it may."""

    ANNOTATOR = "annotator"
    EDITOR = "editor"
    ADMIN = "admin"


class User(AbstractBaseUser):
    USERNAME_FIELD = "username"

    username = models.CharField(max_length=150, unique=True, validators=[UnicodeUsernameValidator()])
    role = models.CharField(max_length=16, choices=Role, default=Role.ANNOTATOR)
    is_active = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now)
    times_disabled = models.PositiveIntegerField(default=0)
    blur_all = models.BooleanField("blur every picture until I ask to see it", default=False)
    grey = models.BooleanField("show pictures in grey", default=False, help_text="Downloads keep their colour.")

    objects = BaseUserManager()

    def get_session_auth_hash(self) -> str:
        # Otherwise enabling a user again would revive the sessions that disabling them ended.
        return f"{super().get_session_auth_hash()}:{self.times_disabled}"

    def acts_as(self, role: str) -> bool:
        return Role.values.index(self.role) >= Role.values.index(role)

    @property
    def is_editor(self) -> bool:
        return self.acts_as(Role.EDITOR)

    @property
    def is_admin(self) -> bool:
        return self.acts_as(Role.ADMIN)


class ByEditorOrWitness:
    """For a row whose `by` is null when it came through a witness's link."""

    by: Any

    @property
    def who(self) -> str:
        return self.by.username if self.by else "A witness"


class Invite(models.Model):
    """A link that makes an account or, when it names a user, sets that user's password."""

    digest = models.CharField(max_length=64, unique=True)
    role = models.CharField(max_length=16, choices=Role)
    user = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    uses_left = models.PositiveIntegerField(null=True, default=1, help_text="Null for any number.")
    revoked = models.BooleanField(default=False)
    created_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()

    @classmethod
    def issue(cls, role: str, days: int = 7, **values: Any) -> tuple[Self, str]:
        """The invite and its link's path, which cannot be had again."""
        token = secrets.token_urlsafe(24)
        expires_at = timezone.now() + timedelta(days=days)
        invite = cls.objects.create(digest=digest(token), role=role, expires_at=expires_at, **values)
        return invite, reverse("join", args=[token])

    @classmethod
    def usable(cls) -> models.QuerySet[Self]:
        return cls.objects.filter(Q(uses_left=None) | Q(uses_left__gt=0), revoked=False, expires_at__gt=timezone.now())


class Submission(models.Model):
    """A form that has been sent, and the answer that it got. See `accounts.once`."""

    TRANSIENT = True

    key = models.CharField(max_length=64, primary_key=True)
    response = models.BinaryField(default=b"", help_text="Encrypted, and empty until there is one.")
    expires_at = models.DateTimeField()


class Guess(models.Model):
    """A password that was wrong or is being checked, or a stranger's upload, counted against a rate limit."""

    TRANSIENT = True

    key = models.CharField(max_length=64, db_index=True)
    at = models.DateTimeField(default=timezone.now)
