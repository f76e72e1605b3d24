"""The download page and its buttons. The API's serializers check their input too."""

from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_http_methods, require_POST

from newsroom.accounts.access import SignedIn
from newsroom.core.validation import validated
from newsroom.export import delivery, responses
from newsroom.export.api import DownloadSerializer, ExportSerializer, asked_for
from newsroom.models import Entry, Story
from ranking.errors import Refusal


@require_POST
def download(request: SignedIn, pk: int) -> HttpResponseBase:
    confirm = validated(DownloadSerializer(data=request.POST))["confirm"]
    return responses.one_picture(get_object_or_404(Entry, pk=pk), confirm)


@require_http_methods(["GET", "HEAD", "POST"])
def export(request: SignedIn, pk: int) -> HttpResponseBase:
    """The form names each picture that it showed, so nothing that arrives meanwhile goes out unconfirmed."""
    story = get_object_or_404(Story, pk=pk)
    if request.method == "POST":
        sent = validated(ExportSerializer(data=request.POST))
        return responses.archive(story, asked_for(story, sent), sent["confirm"])
    context: dict[str, Any] = {"story": story, "limit": delivery.MAX_ON_THE_WEB}
    try:
        asked = validated(ExportSerializer(data=request.GET))
        found = list(delivery.in_batches(story, asked_for(story, asked)))
        context |= {"dossiers": found, "uncleared": sum(bool(d.obstacle) for d in found), **asked}
    except Refusal as refusal:
        context["reason"] = str(refusal)
    return render(request, "export/export.html", context)
