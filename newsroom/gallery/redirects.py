"""Addresses of an entry that has joined another."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin

from newsroom.pipeline import changes

MERGED = "This picture has been merged with another since you saw it. Look again."


class MergedEntryMiddleware(MiddlewareMixin):
    """A read follows the picture. A write does not, since it was meant for what the editor saw."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        match = request.resolver_match
        if response.status_code != 404 or not match or not match.route.removeprefix("api/").startswith("entries/<"):
            return response
        if not (successor := changes.successor(match.kwargs["pk"])):
            return response
        if request.method in ("GET", "HEAD"):
            query = request.GET.urlencode()
            return redirect(
                reverse(match.view_name, kwargs={**match.kwargs, "pk": successor}) + (query and f"?{query}")
            )
        if match.route.startswith("api/"):
            return JsonResponse({"detail": MERGED}, status=409)
        messages.error(request, MERGED)
        return redirect("picture", successor)
