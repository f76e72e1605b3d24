"""The admin's page for the desk's accounts with outside services."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters

from newsroom.accounts.access import SignedIn, needs
from newsroom.listening import controls, labelling
from newsroom.listening.forms import ServicesForm
from newsroom.models import Role, Story
from newsroom.models.services import Labelling, Services
from newsroom.models.sources import Kind, Source, Watch
from newsroom.models.stories import Vision


@needs(Role.ADMIN)
@sensitive_post_parameters()
def page(request: SignedIn) -> HttpResponse:
    form = ServicesForm(request.POST if request.method == "POST" else None, instance=Services.current())
    if form.is_valid():
        form.save()
        controls.revive(Source.objects.filter(kind__in=(Kind.X, Kind.BLUESKY_SEARCH), failed=True))
        controls.wake(Watch.objects.filter(source=None))
        messages.success(request, "Saved.")
        return redirect("services")
    stored = Services.current()
    context = {
        "form": form,
        "is_set": [name for name in Services.SECRETS if getattr(stored, name)],
        "lost": stored.lost,
        "on_hold": stored.on_hold,
        "sending": Story.objects.filter(closed_at=None).exclude(vision=Vision.OFF).order_by("name"),
        "vision_cap": stored.vision_cap,
        "vision_error": stored.vision_error,
        "sent": labelling.sent_this_month(),
        "failures": Labelling.objects.exclude(error="").order_by("-created_at")[:5],
    }
    return render(request, "listening/services.html", context)
