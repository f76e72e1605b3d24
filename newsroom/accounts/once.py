"""Every form acts once. Sent again, by a double click or a reload, it gets the answer that it got the first time.

Django masks a page's CSRF token anew each time that it is drawn, so the token and the fields name one submission.
An answer can hold a new token, a link or a session, so it is kept under a key that only the same request yields.
"""

import json
import time
from base64 import urlsafe_b64encode
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any

from cryptography.fernet import Fernet
from django.conf import settings
from django.db import IntegrityError, InterfaceError, OperationalError, transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin

from newsroom.core.errors import error_page
from newsroom.models.people import Submission, digest
from newsroom.pipeline.seen import Stale

# A redirect cannot be reloaded, so only a double click repeats it. Later, the same form is meant again.
REDIRECT_KEPT, PAGE_KEPT = timedelta(seconds=10), timedelta(days=1)
LONGEST_VIEW = timedelta(minutes=10)
WAIT_SECONDS = 60


class Turn:
    """One request's part in its form's submission."""

    def __init__(self, request: HttpRequest) -> None:
        files = [(name, file.name, file.size) for name, many in request.FILES.lists() for file in many]
        content = json.dumps([request.get_full_path(), sorted(request.POST.lists()), files])
        secret = salted_hmac("once", content, algorithm="sha256")
        self.key, self.cipher = digest(secret.hexdigest()), Fernet(urlsafe_b64encode(secret.digest()))
        self.session = request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")
        self.row = Submission.objects.filter(pk=self.key)
        self.repeated: HttpResponse | None = None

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
        expires_at = timezone.now() + (REDIRECT_KEPT if redirect else PAGE_KEPT)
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


class OnceMiddleware(MiddlewareMixin):
    """It comes after the checks of access and of CSRF, so that a stranger's request writes nothing."""

    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: Any) -> HttpResponse | None:
        if request.method != "POST" or getattr(view, "csrf_exempt", False):
            return None
        if len(request.POST.get("csrfmiddlewaretoken", "")) != CSRF_TOKEN_LENGTH:
            return None
        turn = Turn(request)
        try:
            turn.take()
        except Exception as error:  # no middleware hears of what another raises
            if (refused := error_page(request, error)) is None:
                raise
            return refused
        request.turn = turn  # type: ignore[attr-defined]
        return turn.repeated and HttpResponse()


class AnswerMiddleware(MiddlewareMixin):
    """It comes before sessions and messages, and so sees an answer with their cookies."""

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        turn: Turn | None = getattr(request, "turn", None)
        if turn and turn.repeated:
            return turn.repeated
        if turn:
            with suppress(OperationalError, InterfaceError):  # the form's own work is done, and deserves its answer
                turn.keep(response)
        return response


def forget_old() -> None:
    Submission.objects.filter(expires_at__lt=timezone.now()).delete()
