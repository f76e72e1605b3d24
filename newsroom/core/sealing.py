"""Encrypting the secrets that the database holds, under a key that neither it nor a backup has.

The key lies in storage, the one other place that every machine of a site shares, so nobody has to hand it round.
A sealed text names its key, so two processes that each make the first one at the same moment need no lock.
"""

import re
import uuid
from contextlib import suppress
from functools import cache

from cryptography.fernet import Fernet, InvalidToken
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

FOLDER = "keys"
NAME = re.compile(r"[0-9a-f]{32}")


def seal(secret: str) -> str:
    name = _usable_key() or _new_key()
    return f"{name}:{_key(name).encrypt(secret.encode()).decode()}"


def unseal(sealed: str) -> str | None:
    """None if this site lacks the key, as a restored one does."""
    name, _, token = sealed.partition(":")
    with suppress(FileNotFoundError, ValueError, InvalidToken):
        return _key(name).decrypt(token).decode()
    return None


@cache
def _key(name: str) -> Fernet:
    if not NAME.fullmatch(name):
        raise ValueError("That names no key.")
    with default_storage.open(f"{FOLDER}/{name}") as file:
        return Fernet(file.read())


def _usable_key() -> str:
    """Read afresh, since a key that only this process remembers is of no use to the others."""
    _key.cache_clear()
    with suppress(FileNotFoundError):
        for name in sorted(default_storage.listdir(FOLDER)[1]):
            with suppress(ValueError):
                _key(name)
                return name
    return ""


def _new_key() -> str:
    name = uuid.uuid4().hex
    default_storage.save(f"{FOLDER}/{name}", ContentFile(Fernet.generate_key()))
    return name
