"""The forms of the trust panel. The API's serializers check their input too."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from newsroom.accounts.access import SignedIn
from newsroom.core.validation import validated
from newsroom.models import Clearance, Entry
from newsroom.trust import states
from newsroom.trust.api import FindingSerializer, OriginalSerializer, PermissionSerializer


@require_POST
def verify(request: SignedIn, pk: int) -> HttpResponse:
    sent = validated(FindingSerializer(data=request.POST))
    states.verify(get_object_or_404(Entry, pk=pk), request.user, **sent)
    messages.success(request, f"Marked as {sent['state']}.")
    return redirect("picture", pk)


@require_POST
def clear(request: SignedIn, pk: int) -> HttpResponse:
    sent = validated(PermissionSerializer(data=request.POST))
    states.clear(get_object_or_404(Entry, pk=pk), request.user, **sent)
    messages.success(request, f"Permission: {Clearance(sent['state']).label.lower()}.")
    return redirect("picture", pk)


@require_POST
def attach_original(request: SignedIn, pk: int) -> HttpResponse:
    data = validated(OriginalSerializer(data=request.FILES))["file"]
    entry = states.attach_original(get_object_or_404(Entry, pk=pk), request.user, data)
    messages.success(request, "The original is attached, and is now the copy that is exported.")
    return redirect("picture", entry.pk)
