"""Limits on guessing passwords and on strangers' uploads, kept in the database so that all web processes share them.

A browser in which a user has signed in before has a rate limit of its own, so no stranger can lock them out of it.
"""

import ipaddress
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from newsroom.models.people import Guess
from ranking.locks import exclusive

log = logging.getLogger(__name__)

MINUTES = 5
# Wrong passwords allowed in that time.
FOR_NAME_AT_ADDRESS = 5
FOR_NAME = 20
AT_ADDRESS = 50
IN_KNOWN_BROWSER = 10

COOKIE = "known"
COOKIE_AGE = timedelta(days=365)
TOO_MANY = "too_many"
# Stored counts and browsers' cookies were made with it, so it cannot change.
SALT = "newsroom.guesses"


@contextmanager
def counted(request: HttpRequest, username: str) -> Iterator[None]:
    """Check a password inside, and raise if it is wrong. It is counted first, so parallel guesses gain nothing."""
    address = address_of(request)
    if request.get_signed_cookie(COOKIE, None, salt=COOKIE, max_age=COOKIE_AGE) == _key(username):
        limits = {_key("known", username): IN_KNOWN_BROWSER}
    else:
        limits = {
            _key("both", address, username): FOR_NAME_AT_ADDRESS,
            _key("name", username): FOR_NAME,
            _key("address", address): AT_ADDRESS,
        }
    with exclusive("guesses"):
        if any(_recent().filter(key=key).count() >= most for key, most in limits.items()):
            raise ValidationError(f"Too many wrong passwords. Try again in {MINUTES} minutes.", TOO_MANY)
        guesses = Guess.objects.bulk_create(Guess(key=key) for key in limits)
    try:
        yield
    except ValidationError:
        # Without the name, where people sometimes type their password.
        log.warning("A wrong name or password came from %s.", address)
        raise
    # The narrowest limit starts afresh. The others also count strangers' guesses, which stay.
    Guess.objects.filter(Q(pk__in=[guess.pk for guess in guesses]) | Q(key=guesses[0].key)).delete()


def spend(request: HttpRequest, what: str, count: int, most: int) -> bool:
    """Count this many uses of something against the visitor's address, unless that would pass the most allowed."""
    key = _key(what, address_of(request))
    with exclusive("guesses"):
        if _recent().filter(key=key).count() + count > most:
            return False
        Guess.objects.bulk_create(Guess(key=key) for _ in range(count))
    return True


def _recent() -> QuerySet[Guess]:
    return Guess.objects.filter(at__gt=timezone.now() - timedelta(minutes=MINUTES))


def remember_browser(response: HttpResponse, username: str) -> HttpResponse:
    secure = settings.SESSION_COOKIE_SECURE
    response.set_signed_cookie(
        COOKIE, _key(username), salt=COOKIE, max_age=COOKIE_AGE, secure=secure, httponly=True, samesite="Lax"
    )
    return response


def forget_old() -> None:
    Guess.objects.filter(at__lt=timezone.now() - timedelta(minutes=MINUTES)).delete()


def address_of(request: HttpRequest) -> str:
    address = request.META["REMOTE_ADDR"]
    # One subscriber has a whole /64.
    return str(ipaddress.ip_network(f"{address}/64", strict=False)) if ":" in address else address


def _key(*parts: str) -> str:
    return salted_hmac(SALT, "\0".join(parts), algorithm="sha256").hexdigest()
