from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from ranking.errors import Refusal


class RefusalMiddleware(MiddlewareMixin):
    """Shows a refusal that no view caught as a page with its cause."""

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, Refusal):
            return render(request, "refused.html", {"reason": str(exception)}, status=400)
        return None
