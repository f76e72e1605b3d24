"""The health check and the status page."""

from django.contrib import messages
from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from newsroom.accounts.access import SignedIn, needs, public
from newsroom.core.validation import validated
from newsroom.models import Role
from newsroom.models.operations import Process
from newsroom.operations import failures
from newsroom.operations.api import RetryFailuresSerializer
from newsroom.operations.status import status as read_status


@public
@never_cache
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    """A site without workers still serves its galleries, so a load balancer should keep it."""
    try:
        return JsonResponse({"database": True, "workers": Process.workers().exists()})
    except Error:
        return JsonResponse({"database": False, "workers": False}, status=503)


@needs(Role.ADMIN)
@never_cache
@require_safe
def status(request: SignedIn) -> HttpResponse:
    return render(request, "operations/status.html", {"status": read_status()})


@needs(Role.ADMIN)
@require_POST
def retry(request: SignedIn) -> HttpResponse:
    count = failures.retry(**validated(RetryFailuresSerializer(data=request.POST)))
    messages.info(request, f"{count:,} job{pluralize(count)} will be tried again.")
    return redirect("status")
