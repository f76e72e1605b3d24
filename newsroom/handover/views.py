from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe
from rest_framework import serializers

from newsroom.accounts.access import SignedIn
from newsroom.core.validation import validated
from newsroom.gallery.params import Id
from newsroom.handover import log, notes
from newsroom.handover.api import PinnedNoteSerializer
from newsroom.models import Story
from ranking.errors import Refusal

LINES_A_PAGE = 60


class Paging(serializers.Serializer):
    before = Id(required=False)


@require_http_methods(["GET", "HEAD", "POST"])
def page(request: SignedIn, pk: int) -> HttpResponse:
    """The pinned note, to be written, above the log."""
    story, typed = get_object_or_404(Story, pk=pk), None
    if request.method == "POST":
        try:
            notes.pin(story, request.user, **validated(PinnedNoteSerializer(data=request.POST)))
            return redirect("handover", pk)
        except Refusal as refusal:
            messages.error(request, f"Your note is not saved yet. {refusal}")
            typed = request.POST.get("text")
    lines, before = log.lines_of(story, LINES_A_PAGE, validated(Paging(data=request.GET)).get("before"))
    context = {"story": story, "note": notes.pinned(story), "typed": typed, "lines": lines, "before": before}
    return render(request, "handover/page.html", context, status=200 if typed is None else 409)


@require_safe
def waiting(request: SignedIn) -> HttpResponse:
    """For a home page that stays open."""
    return render(request, "handover/waiting.html")
