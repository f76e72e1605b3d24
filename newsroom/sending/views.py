"""The admin's pages for destinations, and the editors' Send button."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST, require_safe

from newsroom.accounts.access import SignedIn, needs
from newsroom.core.validation import validated
from newsroom.models import Role, Story
from newsroom.models.sending import Destination, Send
from newsroom.models.sending import DestinationKind as Kind
from newsroom.sending import destinations, sends
from newsroom.sending.api import SendingSerializer
from ranking.errors import Refusal

SERVER = "Server", "Its name, or name:port."
# Labels and help, where a kind's differ from the model's.
WORDING: dict[tuple[Kind, str], tuple[str, str]] = {
    (Kind.FOLDER, "folder"): ("Folder", "Its whole path. It must exist on every machine that runs a worker."),
    (Kind.SFTP, "address"): SERVER,
    (Kind.FTPS, "address"): SERVER,
    (Kind.SFTP, "secret"): ("Password or private key", "A key must have no passphrase."),
    (Kind.FTPS, "secret"): ("Password", ""),
    (Kind.SFTP, "host_key"): ("Server's fingerprint", "Left empty, the first one seen is kept."),
    (Kind.WEBHOOK, "address"): ("URL", "It gets each picture in a signed POST."),
    (Kind.WEBHOOK, "secret"): ("Signing secret", f"At least {destinations.MIN_SECRET} characters."),
    (Kind.CHAT, "address"): ("Webhook URL", "An incoming webhook of Slack, or of a chat that takes the same."),
}


class DestinationForm(forms.ModelForm):
    """Each kind shows only its own fields. A stored secret is never sent to the browser."""

    class Meta:
        model = Destination
        fields = ["name", "address", "folder", "username", "secret", "host_key"]
        widgets = {name: forms.TextInput({"autocomplete": "off"}) for name in fields}

    def __init__(self, data: Any, destination: Destination) -> None:
        kind = Kind(destination.kind)
        hidden = ["secret", *(["address"] if kind in (Kind.WEBHOOK, Kind.CHAT) else [])]
        super().__init__(data, instance=Destination(pk=destination.pk), label_suffix="")
        self.instance._state.adding = destination.pk is None
        self.fields = {name: self.fields[name] for name in ("name", *destinations.FIELDS[kind])}
        self.initial = {name: getattr(destination, name) for name in self.fields if name not in hidden}
        for name, field in self.fields.items():
            field.label, field.help_text = WORDING.get((kind, name), (field.label, ""))
            if name in hidden and getattr(destination, name):
                field.help_text = f"{field.help_text} One is stored. Leave this empty to keep it."
        if secret := self.fields.get("secret"):
            options = {"autocomplete": "new-password", "spellcheck": "false", "rows": 2}
            secret.widget = forms.Textarea(options) if kind == Kind.SFTP else forms.PasswordInput(options, True)


@needs(Role.ADMIN)
@require_safe
def listing(request: SignedIn) -> HttpResponse:
    context = {"destinations": Destination.objects.order_by("pk"), "kinds": Kind.choices}
    return render(request, "sending/destinations.html", context)


@needs(Role.ADMIN)
@sensitive_post_parameters()
def edit(request: SignedIn, pk: int | None = None) -> HttpResponse:
    if pk is None and request.GET.get("kind") not in Kind.values:
        raise Http404
    destination = Destination(kind=request.GET["kind"]) if pk is None else get_object_or_404(Destination, pk=pk)
    form = DestinationForm(request.POST if request.method == "POST" else None, destination)
    if form.is_valid():
        try:
            destinations.save(destination, form.cleaned_data, request.build_absolute_uri("/")[:-1])
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            return _checked(request, destination, "is saved, ")
    return render(request, "sending/destination.html", {"form": form, "destination": destination})


@needs(Role.ADMIN)
@require_POST
def check(request: SignedIn, pk: int) -> HttpResponse:
    return _checked(request, get_object_or_404(Destination, pk=pk), "was tried, ")


def _checked(request: SignedIn, destination: Destination, done: str) -> HttpResponse:
    try:
        destinations.check(destination)
    except Refusal as refusal:
        messages.error(request, f"{destination} {done}but does not work. {refusal}")
    else:
        messages.success(request, f"{destination} {done}and works.")
    return redirect("destinations")


@needs(Role.ADMIN)
@require_POST
def remove(request: SignedIn, pk: int) -> HttpResponse:
    get_object_or_404(Destination, pk=pk).delete()
    messages.success(request, "The destination is removed. What was sent there stays on record.")
    return redirect("destinations")


@require_POST
def send(request: SignedIn, pk: int) -> HttpResponse:
    """From the page that lists what goes out, to which a refusal returns."""
    story = get_object_or_404(Story, pk=pk)
    try:
        outcomes = sends.request(story, request.user, validated(SendingSerializer(data=request.POST)))
    except Refusal as refusal:
        messages.error(request, str(refusal))
        return redirect(f"{reverse('export', args=[pk])}?{request.GET.urlencode()}")
    messages.success(request, sends.summary(outcomes))
    return redirect("shortlist", pk)


@require_POST
def dismiss(request: SignedIn, pk: int) -> HttpResponse:
    Send.objects.filter(pk=pk).update(dismissed=True)
    return redirect("home")
