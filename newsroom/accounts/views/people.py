"""The admin's page of users and open invites."""

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models.functions import Lower
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from newsroom.accounts import people
from newsroom.accounts.access import SignedIn, needs
from newsroom.accounts.api import UserSerializer
from newsroom.core.validation import validated
from newsroom.models import Invite, Role, User
from ranking.errors import Refusal

USERS_A_PAGE = 200


class InviteForm(forms.Form):
    role = forms.ChoiceField(choices=Role.choices, initial=Role.EDITOR)
    uses = forms.IntegerField(label="People", min_value=1, max_value=people.MAX_USES, initial=1)
    days = forms.IntegerField(
        label="Valid for days", min_value=1, max_value=people.MAX_DAYS, initial=people.INVITE_DAYS
    )


@needs(Role.ADMIN)
@never_cache
def listing(request: SignedIn) -> HttpResponse:
    form = InviteForm(request.POST or None, label_suffix="")
    return _page(request, form, people.invite(by=request.user, **form.cleaned_data) if form.is_valid() else None)


@needs(Role.ADMIN)
@never_cache
@require_POST
def reset(request: SignedIn, pk: int) -> HttpResponse:
    return _page(request, InviteForm(label_suffix=""), people.reset(get_object_or_404(User, pk=pk), request.user))


def _page(request: SignedIn, form: InviteForm, issued: tuple[Invite, str] | None) -> HttpResponse:
    users = User.objects.order_by("-is_active", Lower("username"))
    context = {
        "form": form,
        "page": Paginator(users, USERS_A_PAGE).get_page(request.GET.get("page")),
        "roles": Role.choices,
        "invites": people.open_invites(),
        # Shown in this response alone: a redirect would have to keep it in the session or a cookie.
        "issued": issued and {"invite": issued[0], "link": request.build_absolute_uri(issued[1])},
    }
    return render(request, "accounts/people.html", context)


@needs(Role.ADMIN)
@require_POST
def change(request: SignedIn, pk: int) -> HttpResponse:
    user = get_object_or_404(User, pk=pk)
    sent = validated(UserSerializer(data=request.POST, partial=True))
    try:
        user = people.change(user, sent, request.user)
    except Refusal as refusal:
        messages.error(request, str(refusal))
    else:
        messages.success(request, f"{user} is an {user.role}." if user.is_active else f"{user} is disabled.")
    return redirect("home" if user == request.user and not user.is_admin else "people")


@needs(Role.ADMIN)
@require_POST
def revoke(request: SignedIn, pk: int) -> HttpResponse:
    people.revoke(get_object_or_404(Invite, pk=pk), request.user)
    messages.success(request, "The link is revoked.")
    return redirect("people")
