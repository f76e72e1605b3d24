"""The editors' page for readers' pictures, and the admin's for the terms."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from newsroom.accounts import throttle
from newsroom.accounts.access import SignedIn, needs
from newsroom.core.addresses import absolute
from newsroom.core.validation import validated
from newsroom.models import Role, Story
from newsroom.models.services import Desk
from newsroom.models.witnesses import Answer, WitnessLink
from newsroom.witnesses import links, public, receiving
from newsroom.witnesses.api import ReadersPageSerializer
from newsroom.witnesses.forms import MAX_FILES, OWN_WORK
from ranking.errors import Refusal
from ranking.vision.limits import MAX_BYTES


class DeskForm(forms.ModelForm):
    class Meta:
        model = Desk
        fields = ["name", "terms"]


def readers(request: SignedIn, pk: int) -> HttpResponse:
    story = get_object_or_404(Story, pk=pk)
    if request.method == "POST":
        try:
            sent = validated(ReadersPageSerializer(data=request.POST))
            links.set_readers_page(story, sent["open"], sent.get("prompt"), sent["renew"])
        except Refusal as refusal:
            messages.error(request, str(refusal))
        return redirect("readers", pk)
    link = links.readers_page(story)
    is_open = link is not None and not link.revoked and not story.closed_at
    url = absolute(request, link.path) if link and is_open and link.path else ""
    context = {
        "story": story,
        "link": link,
        "is_open": is_open,
        "url": url,
        "qr": url and _qr_code(url),
        "is_local": not settings.SITE_URL,
        "count": Answer.objects.filter(link__story=story, submitted=True).count(),
        "at_once": (MAX_FILES, MAX_BYTES),
        "rate": (public.RATE, throttle.MINUTES),
        "in_all": (receiving.MAX_PICTURES, receiving.MAX_BYTES),
    }
    return render(request, "witnesses/readers.html", context)


@require_POST
def revoke(request: SignedIn, pk: int) -> HttpResponse:
    link = get_object_or_404(WitnessLink, pk=pk)
    links.revoke(link)
    messages.success(request, "The link no longer works.")
    return redirect("readers", link.story_id)


@needs(Role.ADMIN)
def terms(request: SignedIn) -> HttpResponse:
    form = DeskForm(request.POST if request.method == "POST" else None, instance=Desk.current())
    if form.is_valid():
        form.save()
        messages.success(request, "Saved.")
        return redirect("terms")
    return render(request, "witnesses/terms.html", {"form": form, "own_work": OWN_WORK})


def _qr_code(url: str) -> str:
    import segno

    return segno.make_qr(url, error="m").svg_data_uri(scale=8, light="white")
