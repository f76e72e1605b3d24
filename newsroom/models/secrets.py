"""Columns that are plain text in Python, and encrypted in the database."""

from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.db import models

from newsroom.core import sealing


class Lost(str):
    """A secret whose key this site lacks. It reads as empty, and saving it again leaves the column as it was."""

    stored = ""

    @property
    def in_clear(self) -> str:
        return self.stored.rpartition(" ")[0]


class SecretField(models.TextField):
    """The column holds the part that is no secret and, if there is more, a space and the whole value sealed."""

    def in_clear(self, value: str) -> str:
        return ""

    def get_db_prep_save(self, value: Any, connection: Any) -> Any:
        if isinstance(value, Lost):
            return value.stored
        if not isinstance(value, str):
            return super().get_db_prep_save(value, connection)
        clear = self.in_clear(value)
        return value if value == clear else f"{clear} {sealing.seal(value)}"

    def from_db_value(self, value: str | None, *_: Any) -> str | None:
        if value is None or " " not in value:
            return value
        if (secret := sealing.unseal(value.rpartition(" ")[2])) is None:
            secret = Lost()
            secret.stored = value
        return secret

    def get_prep_value(self, value: Any) -> Any:
        if value and value != self.in_clear(value):
            raise TypeError("A query would never find a secret, which is sealed differently each time.")
        return value

    def formfield(self, *args: Any, **kwargs: Any) -> Any:
        return super().formfield(*args, **{"widget": forms.TextInput, **kwargs})


class AddressField(SecretField):
    """The server stays readable: a Mastodon source needs no more, and a feed can be asked for again by name."""

    def in_clear(self, value: str) -> str:
        parts = urlsplit(value)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}" if parts.netloc else ""
