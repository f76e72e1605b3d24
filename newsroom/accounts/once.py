"""Every form acts once. Sent again, by a double click or a reload, it gets the answer that it got the first time.

Django masks a page's CSRF token anew each time that it is drawn, so the token and the fields name one submission.
A page's script names one by an Idempotency-Key header instead: see static/js/once.js.
An answer can hold a new token, a link or a session, so it is kept under a key that only the same request yields.
"""

import hashlib
import json
import time
from base64 import urlsafe_b64encode
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any

from cryptography.fernet import Fernet
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db import IntegrityError, InterfaceError, OperationalError, connection, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin

from newsroom.core.errors import error_page
from newsroom.models.people import Submission, digest
from newsroom.pipeline.seen import Stale

# A redirect cannot be reloaded, so only a double click repeats it. Later, the same form is meant again.
# Nor is a page kept long that changed nothing, such as a refusal whose cause may pass.
BRIEFLY, LONG = timedelta(seconds=10), timedelta(days=1)
LONGEST_VIEW = timedelta(minutes=10)
WAIT_SECONDS = 60
KEY = "Idempotency-Key"


class Turn:
    """One request's part in its form's submission."""

    def __init__(self, request: HttpRequest, name: list[Any]) -> None:
        secret = salted_hmac("once", json.dumps([request.get_full_path(), name]), algorithm="sha256")
        self.key, self.cipher = digest(secret.hexdigest()), Fernet(urlsafe_b64encode(secret.digest()))
        self.session = request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")
        self.row = Submission.objects.filter(pk=self.key)
        self.repeated: HttpResponse | None = None
        self.scripted, self.wrote = KEY in request.headers, False

    def take(self) -> None:
        """Be the first, or else wait for the answer of the request that was."""
        end = time.monotonic() + WAIT_SECONDS
        while time.monotonic() < end:
            if (first := self.row.filter(expires_at__gt=timezone.now()).first()) is None:
                if self._claim():
                    return
            elif first.response:
                self.repeated = self._unpack(bytes(first.response))
                return
            time.sleep(0.05)
        raise Stale("This form was sent already, and is still being worked on. Look again in a minute.")

    def watch(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        self.wrote |= sql.startswith(("INSERT", "UPDATE", "DELETE"))
        return execute(sql, *rest)

    def keep(self, response: HttpResponseBase) -> None:
        if not isinstance(response, HttpResponse) or response.status_code >= 400:
            self.row.delete()  # a download does no harm twice, and a failure may be tried again
            return
        redirect = "Location" in response
        packed = {
            "status": response.status_code,
            "headers": dict(response.headers),
            "cookies": [cookie.OutputString() for cookie in response.cookies.values()],
            "content": response.content.decode("latin-1"),
            "session": None if redirect else self.session,
        }
        expires_at = timezone.now() + (LONG if self.wrote and (self.scripted or not redirect) else BRIEFLY)
        self.row.update(response=self.cipher.encrypt(json.dumps(packed).encode()), expires_at=expires_at)

    def _claim(self) -> bool:
        try:
            with transaction.atomic():
                self.row.filter(expires_at__lte=timezone.now()).delete()
                Submission.objects.create(pk=self.key, expires_at=timezone.now() + LONGEST_VIEW)
        except IntegrityError:
            return False
        return True

    def _unpack(self, stored: bytes) -> HttpResponse:
        packed = json.loads(self.cipher.decrypt(stored))
        if packed["session"] not in (None, self.session):
            raise Stale("This form was sent already, before you last signed in.")
        response = HttpResponse(packed["content"].encode("latin-1"), status=packed["status"], headers=packed["headers"])
        for cookie in packed["cookies"]:
            response.cookies.load(cookie)
        return response


def _name(request: HttpRequest, view: Callable[..., Any]) -> list[Any] | None:
    """What tells this submission from any other, if it is one."""
    if request.method != "POST":
        return None
    # The API checks access and CSRF later. No other site can send this header with a session.
    if KEY in request.headers and request.user.is_authenticated:
        return [request.session.session_key, request.headers[KEY]]
    if getattr(view, "csrf_exempt", False) or len(request.POST.get("csrfmiddlewaretoken", "")) != CSRF_TOKEN_LENGTH:
        return None
    files = [(name, file.name, _hash(file)) for name, many in request.FILES.lists() for file in many]
    return [sorted(request.POST.lists()), files]


def _hash(file: UploadedFile) -> str:
    found = hashlib.sha256()
    for chunk in file.chunks():
        found.update(chunk)
    file.seek(0)
    return found.hexdigest()


class OnceMiddleware(MiddlewareMixin):
    """It comes after the checks of access and of CSRF, so that a stranger's request writes nothing."""

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: Any) -> HttpResponse | None:
        if (name := _name(request, view)) is None:
            return None
        turn = Turn(request, name)
        try:
            turn.take()
        except Exception as error:  # no middleware hears of what another raises
            if (refused := error_page(request, error)) is None:
                raise
            return refused
        request.turn = turn  # type: ignore[attr-defined]
        connection.execute_wrappers.append(turn.watch)
        return turn.repeated and HttpResponse()


class AnswerMiddleware(MiddlewareMixin):
    """It comes before sessions and messages, and so sees an answer with their cookies."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        turn: Turn | None = getattr(request, "turn", None)
        if turn is None:
            return response
        connection.execute_wrappers.remove(turn.watch)
        if turn.repeated:
            return turn.repeated
        with suppress(OperationalError, InterfaceError):  # the form's own work is done, and deserves its answer
            turn.keep(response)
        return response


def forget_old() -> None:
    Submission.objects.filter(expires_at__lt=timezone.now()).delete()
