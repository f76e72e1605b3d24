"""The forms of the trust panel, and the download page. The API's serializers check their input too."""

from typing import Any, TypeVar

from django.contrib import messages
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST
from rest_framework.serializers import Serializer

from newsroom.access import SignedIn
from newsroom.api.export import DownloadSerializer, ExportSerializer
from newsroom.api.trust import FindingSerializer, OriginalSerializer, PermissionSerializer
from newsroom.export import delivery, responses
from newsroom.models import Clearance, Entry, Story
from newsroom.trust import states
from ranking.errors import Refusal

Checked = TypeVar("Checked", bound=Serializer)


def _checked(kind: type[Checked], data: Any) -> Checked:
    serializer = kind(data=data)
    if not serializer.is_valid():
        name, problems = next(iter(serializer.errors.items()))
        problem = problems[0] if isinstance(problems, list) else next(iter(problems.values()))[0]
        raise Refusal(f"{name.capitalize()}: {problem}")
    return serializer


@require_POST
def verify(request: SignedIn, pk: int) -> HttpResponse:
    sent = _checked(FindingSerializer, request.POST).validated_data
    states.verify(get_object_or_404(Entry, pk=pk), request.user, **sent)
    messages.success(request, f"Marked as {sent['state']}.")
    return redirect("picture", pk)


@require_POST
def clear(request: SignedIn, pk: int) -> HttpResponse:
    sent = _checked(PermissionSerializer, request.POST).validated_data
    states.clear(get_object_or_404(Entry, pk=pk), request.user, **sent)
    messages.success(request, f"Permission: {Clearance(sent['state']).label.lower()}.")
    return redirect("picture", pk)


@require_POST
def attach_original(request: SignedIn, pk: int) -> HttpResponse:
    data = _checked(OriginalSerializer, request.FILES).validated_data["file"]
    entry = states.attach_original(get_object_or_404(Entry, pk=pk), request.user, data)
    messages.success(request, "The original is attached, and is now the copy that is exported.")
    return redirect("picture", entry.pk)


@require_POST
def download(request: SignedIn, pk: int) -> HttpResponseBase:
    confirm = _checked(DownloadSerializer, request.POST).validated_data["confirm"]
    return responses.one_picture(get_object_or_404(Entry, pk=pk), confirm)


@require_http_methods(["GET", "HEAD", "POST"])
def export(request: SignedIn, pk: int) -> HttpResponseBase:
    """The form names each picture that it showed, so nothing that arrives meanwhile goes out unconfirmed."""
    story = get_object_or_404(Story, pk=pk)
    if request.method == "POST":
        sent = _checked(ExportSerializer, request.POST)
        return responses.archive(story, sent.entries(story), sent.validated_data["confirm"])
    context: dict[str, Any] = {"story": story, "limit": delivery.MAX_ON_THE_WEB}
    try:
        asked = _checked(ExportSerializer, request.GET)
        found = list(delivery.in_batches(story, asked.entries(story)))
        context |= {"dossiers": found, "uncleared": sum(bool(d.obstacle) for d in found), **asked.validated_data}
    except Refusal as refusal:
        context["reason"] = str(refusal)
    return render(request, "trust/export.html", context)
