import secrets
from typing import Self

from django.db import models
from django.utils import timezone

from newsroom.models.people import User, digest


class Token(models.Model):
    """Lets a program use the API as its user, with the role that the user has at the time."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    used_at = models.DateTimeField(null=True)

    @classmethod
    def issue(cls, user: User, name: str) -> tuple[Self, str]:
        """The token and its secret, which cannot be had again."""
        secret = f"pd_{secrets.token_urlsafe(32)}"
        return cls.objects.create(user=user, name=name, digest=digest(secret)), secret
