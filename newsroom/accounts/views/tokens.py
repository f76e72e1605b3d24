"""API tokens, and the API's reference page."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from newsroom.accounts.access import SignedIn, needs
from newsroom.models import Role, Token


class TokenForm(forms.Form):
    name = forms.CharField(max_length=100, label="What will use it?", label_suffix="")


@needs(Role.ANNOTATOR)
@never_cache
def tokens(request: SignedIn) -> HttpResponse:
    form, secret = TokenForm(request.POST or None), ""
    if form.is_valid():
        # Shown in this response alone: a redirect would have to keep it in the session or a cookie.
        _, secret = Token.issue(request.user, form.cleaned_data["name"])
        form = TokenForm()
    context = {"form": form, "secret": secret, "tokens": request.user.tokens.order_by("-pk")}
    return render(request, "accounts/tokens.html", context)


@needs(Role.ANNOTATOR)
@require_POST
def revoke(request: SignedIn, pk: int) -> HttpResponse:
    get_object_or_404(request.user.tokens, pk=pk).delete()
    messages.success(request, "The token is revoked.")
    return redirect("tokens")


@needs(Role.ANNOTATOR)
@require_safe
def reference(request: SignedIn) -> HttpResponse:
    return render(request, "accounts/reference.html")
