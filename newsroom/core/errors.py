"""Errors whose cause the user should hear, in place of a bare "server error"."""

import errno
import logging
from typing import Any

from django.db import InterfaceError, OperationalError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin
from django.views import defaults
from rest_framework.exceptions import APIException
from rest_framework.response import Response
from rest_framework.views import exception_handler

from ranking import faults
from ranking.errors import Refusal

log = logging.getLogger(__name__)

# In place of Django's sentences, such as "No Story matches the given query".
PLAIN = {
    403: "This is not open to you, or the page is out of date. Reload it and try again.",
    404: "There is nothing here. The address may be mistyped, or what it named has been deleted.",
}


def describe_error(error: Exception) -> tuple[str, int] | None:
    """The sentence and the HTTP status, or None for an error that is a bug."""
    if isinstance(error.__cause__ or error, MemoryError):
        log.error(faults.SHORT_OF_MEMORY)
        return f"{faults.SHORT_OF_MEMORY} Try again in a moment.", 503
    if isinstance(error, Refusal):
        return str(error), getattr(error, "status", 400)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        log.error("The disk is full.")
        return "The server's disk is full, so this was not saved. Tell an admin, and then try again.", 507
    if isinstance(error, OSError) and error.errno in faults.ONE_FILE:
        log.error("A file cannot be used: %s", error)
        return describe_error(faults.UnusableFile(error))
    if isinstance(error, OperationalError | InterfaceError):
        log.error("The database failed: %s", error)
        return "The database is busy, full or out of reach. Try again in a moment.", 503
    return None


class RefusalMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Any, args: Any, kwargs: dict[str, Any]) -> None:
        # No row has such an id, and SQLite fails when a foreign key is compared with one.
        if any(isinstance(value, int) and value >= 2**63 for value in kwargs.values()):
            raise Http404

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return error_page(request, exception)


def error_page(request: HttpRequest, exception: Exception) -> HttpResponse | None:
    if (found := describe_error(exception)) is None:
        return None
    reason, status = found
    if status < 500:
        return render(request, "refused.html", {"reason": reason}, status=status)
    return HttpResponse(reason, "text/plain", status)  # a whole page needs the database


def explain(error: Exception, context: dict[str, Any]) -> Response | None:
    if found := describe_error(error):
        return Response({"detail": found[0]}, status=found[1])
    response = exception_handler(error, context)
    if response and response.status_code in PLAIN and _is_the_frameworks(error):
        response.data = {"detail": PLAIN[response.status_code]}
    return response


def _is_the_frameworks(error: Exception) -> bool:
    detail = str(getattr(error, "detail", ""))
    return not isinstance(error, APIException) or detail == error.default_detail or detail.startswith("CSRF Failed")


# Django answers these two before any view is reached, and a program wants no page.


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": PLAIN[404]}, status=404)
    return defaults.page_not_found(request, exception)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": "The request is malformed, too large, or has over 500 files."}, status=400)
    return defaults.bad_request(request, exception)
