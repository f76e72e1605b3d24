from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views import defaults
from rest_framework.response import Response
from rest_framework.views import exception_handler

from newsroom.refusals import in_words


def explain(error: Exception, context: dict[str, Any]) -> Response | None:
    if found := in_words(error):
        return Response({"detail": found[0]}, status=found[1])
    return exception_handler(error, context)


# Django answers these two before any view is reached, and a program wants no page.


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": "Not found."}, status=404)
    return defaults.page_not_found(request, exception)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": "The request is malformed, too large, or has over 500 files."}, status=400)
    return defaults.bad_request(request, exception)
