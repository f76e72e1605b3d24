"""The download page and its buttons. The API's serializers check their input too."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from newsroom.accounts.access import SignedIn
from newsroom.core.validation import validated
from newsroom.export import delivery, responses
from newsroom.export.api.files import DownloadSerializer, ExportSerializer
from newsroom.models import Entry, Story
from newsroom.pipeline.seen import Stale
from ranking.errors import Refusal


@require_POST
def download(request: SignedIn, pk: int) -> HttpResponseBase:
    entry = get_object_or_404(Entry, pk=pk)
    try:
        return responses.one_picture(entry, validated(DownloadSerializer(data=request.POST)), request.user)
    except Stale as stale:
        messages.error(request, str(stale))
        return redirect("picture", pk)


@require_http_methods(["GET", "HEAD", "POST"])
def export(request: SignedIn, pk: int) -> HttpResponseBase:
    """The form names each picture as it showed it, so nothing that arrives or changes meanwhile goes out unseen."""
    story = get_object_or_404(Story, pk=pk)
    if request.method == "POST":
        try:
            return responses.archive(story, validated(ExportSerializer(data=request.POST)), request.user)
        except Stale as stale:
            messages.error(request, f"Nothing was downloaded. {stale}")
            return redirect(request.get_full_path())
    context: dict[str, Any] = {"story": story, "limit": delivery.MAX_ON_THE_WEB}
    try:
        asked = validated(ExportSerializer(data=request.GET))
        found = list(delivery.in_batches(story, responses.selected(story, asked)))
    except Refusal as refusal:
        context["reason"] = str(refusal)
    else:
        going = [dossier for dossier in found if not dossier.bar]
        context |= {"going": going, "barred": [dossier for dossier in found if dossier.bar], **asked}
        context["uncleared"] = sum(bool(dossier.obstacle) for dossier in going)
    return render(request, "export/export.html", context)
