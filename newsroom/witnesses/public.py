"""The only pages of the desk that need no account. They show the desk's name and terms, and at most one picture."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.cache import add_never_cache_headers
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_safe

from newsroom.accounts import throttle
from newsroom.accounts.access import public
from newsroom.models.people import digest
from newsroom.models.services import Desk
from newsroom.models.witnesses import WitnessLink
from newsroom.storage.serving import serve
from newsroom.witnesses import receiving
from newsroom.witnesses.forms import AnswerForm
from ranking.errors import Refusal
from ranking.vision.limits import MAX_BYTES

# From one address, in `throttle.MINUTES`. A phone network gives many people one address.
RATE = 30


class TooLarge(Refusal):
    status = 413


class TooFast(Refusal):
    status = 429


def for_strangers(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    """The secret in the address does what a CSRF cookie would, and the browsers inside apps often keep no cookies."""

    @public
    @csrf_exempt
    @wraps(view)
    def guarded(request: HttpRequest, token: str, **rest: Any) -> HttpResponseBase:
        try:
            if (link := WitnessLink.usable().filter(digest=digest(token)).first()) is None:
                raise receiving.Closed
            response = view(request, link, token, **rest)
        except Refusal as refusal:
            context = {"desk": Desk.current(), "reason": refusal}
            response = render(request, "witnesses/closed.html", context, status=getattr(refusal, "status", 400))
        del response["Cache-Control"]
        add_never_cache_headers(response)
        response["X-Robots-Tag"] = "noindex"
        return response

    return guarded


@for_strangers
@require_http_methods(["GET", "HEAD", "POST"])
def page(request: HttpRequest, link: WitnessLink, token: str) -> HttpResponse:
    desk = Desk.current()
    receiving.check_room(link)
    form = AnswerForm(link, desk)
    if request.method == "POST":
        # Both before the body is read.
        if int(request.META.get("CONTENT_LENGTH") or 0) > MAX_BYTES:
            raise TooLarge(f"That is over {MAX_BYTES >> 20} MB. Go back, and send fewer or smaller pictures.")
        _spend(request, 1)
        form = AnswerForm(link, desk, request.POST, request.FILES)
        if form.is_valid():
            _spend(request, len(form.cleaned_data["uploads"][1:]))
            receiving.receive(link, form.cleaned_data, form.terms)
            return redirect("witness-receipt", token, form.cleaned_data["receipt"])
    context = {"link": link, "token": token, "desk": desk, "form": form, "max_bytes": MAX_BYTES}
    return render(request, "witnesses/page.html", context, status=400 if form.errors else 200)


@for_strangers
@require_safe
def receipt(request: HttpRequest, link: WitnessLink, token: str, receipt: str) -> HttpResponse:
    """Others may hold the link too, so only the form's own secret leads to its answer."""
    if not (answers := list(link.answers.filter(receipt=digest(receipt)).order_by("pk"))):
        raise receiving.Closed
    context = {"link": link, "token": token, "desk": Desk.current(), "answer": answers[-1], "count": len(answers)}
    return render(request, "witnesses/receipt.html", context)


@for_strangers
@require_safe
def picture(request: HttpRequest, link: WitnessLink, token: str) -> HttpResponseBase:
    if not link.copy:
        raise receiving.Closed
    return serve(link.copy.picture, "preview")


def _spend(request: HttpRequest, count: int) -> None:
    if count and not throttle.spend(request, "witness", count, RATE):
        raise TooFast(f"Too much has been sent from your connection. Go back, and try in {throttle.MINUTES} minutes.")
