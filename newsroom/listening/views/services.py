"""The admin's page for the desk's accounts with outside services."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.text import get_text_list
from django.views.decorators.debug import sensitive_post_parameters

from newsroom.accounts.access import SignedIn, needs
from newsroom.listening import controls, labelling
from newsroom.listening.forms import ServicesForm
from newsroom.models import Role, Story
from newsroom.models.services import Services
from newsroom.models.sources import Kind, Source, Watch
from newsroom.models.stories import Vision


@needs(Role.ADMIN)
@sensitive_post_parameters()
def page(request: SignedIn) -> HttpResponse:
    form = ServicesForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        _save(form.changes | {"vision_error": "", "vision_due_at": timezone.now()})
        controls.wake(Watch.objects.filter(source=None))
        words = f"Saved. Stored the new {_names(form)}." if form.keys else "Saved. No new key was given."
        if resent := form.cleaned_data["resend"] and labelling.resend(form.cleaned_data["resend"]):
            words += f" Pictures to be sent to Google again: {resent:,}."
        messages.success(request, words)
        return redirect("services")
    if form.is_bound:
        # Their boxes come back empty, so keys that were not stored now would be lost.
        _save(form.keys)
        stored_keys = f"Stored the new {_names(form)}, and nothing else." if form.keys else "Nothing was saved."
        messages.error(request, f"{stored_keys} Correct what is marked below, and save again.")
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
        "failures": labelling.failures()[:5],
        "failure_count": labelling.failures().count(),
    }
    return render(request, "listening/services.html", context)


def _save(values: dict[str, Any]) -> None:
    if values:
        Services.objects.update_or_create(pk=1, defaults=values)
        controls.revive(Source.objects.filter(kind__in=(Kind.X, Kind.BLUESKY_SEARCH), failed=True))


def _names(form: ServicesForm) -> str:
    return get_text_list([str(form[name].label) for name in form.keys], "and")
