"""Signing in and out, joining by a link, and changing one's own password."""

import logging
from typing import Any

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, SetPasswordForm, UserCreationForm
from django.contrib.auth.views import LoginView, LogoutView
from django.core.exceptions import NON_FIELD_ERRORS
from django.db import IntegrityError, transaction
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from newsroom.accounts import people, throttle
from newsroom.accounts.access import SignedIn, needs, public
from newsroom.models import Invite, Role, Story, User
from newsroom.models.people import digest
from ranking.errors import Refusal

log = logging.getLogger(__name__)


class SignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        if self.errors or self.request is None:
            return self.cleaned_data
        with throttle.counted(self.request, self.cleaned_data["username"]):
            return super().clean()


class SignIn(LoginView):
    template_name = "accounts/sign_in.html"
    form_class = SignInForm

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        name = form.get_user().get_username()
        log.info("%s signed in from %s.", name, throttle.address_of(self.request))
        return throttle.remember_browser(super().form_valid(form), name)

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        response = super().form_invalid(form)
        if form.has_error(NON_FIELD_ERRORS, throttle.TOO_MANY):
            response.status_code, response["Retry-After"] = 429, throttle.MINUTES * 60
        return response


sign_out = public(LogoutView.as_view())


class JoinForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]


@public
@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    spent = {"reason": "This link has been used, has expired or was revoked. Ask an admin for a new one."}
    usable = Invite.usable().filter(digest=digest(token))
    invite = usable.first()
    if invite is None:
        return render(request, "refused.html", spent, status=410)
    data = request.POST or None
    form = SetPasswordForm(invite.user, data) if invite.user else JoinForm(data, instance=User(role=invite.role))
    if not form.is_valid():
        return render(request, "accounts/join.html", {"form": form, "invite": invite})
    user = form.save(commit=False)  # hashing the password is slow, so it stays outside the transaction
    try:
        with transaction.atomic():
            if not usable.update(uses_left=F("uses_left") - 1):
                return render(request, "refused.html", spent, status=410)
            if invite.user:
                people.save_password(user)
            else:
                user.save()
    except IntegrityError:
        raise Refusal("Someone has just taken that name. Open the link again, and choose another.") from None
    login(request, user)
    log.info("%s used invite %d.", user, invite.pk)
    # Whoever has just ranked a first story wants to see it.
    stories = list(Story.objects.all()[:2]) if user.is_editor else []
    return throttle.remember_browser(redirect(stories[0] if len(stories) == 1 else "home"), user.username)


class PasswordForm(PasswordChangeForm):
    def __init__(self, request: SignedIn) -> None:
        super().__init__(request.user, request.POST or None)
        self.request = request

    def clean_old_password(self) -> str:
        with throttle.counted(self.request, self.request.user.username):
            return super().clean_old_password()


@needs(Role.ANNOTATOR)
def password(request: SignedIn) -> HttpResponse:
    form = PasswordForm(request)
    if not form.is_valid():
        return render(request, "accounts/password.html", {"form": form})
    people.save_password(form.save(commit=False))
    update_session_auth_hash(request, request.user)
    messages.success(
        request, "Your password is changed. Your other browsers are signed out, and your API tokens revoked."
    )
    return redirect("password")
