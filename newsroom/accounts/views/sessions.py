"""Signing in and out, joining by a link, and changing one's own password."""

import logging
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, SetPasswordForm, UserCreationForm
from django.contrib.auth.views import LoginView, LogoutView
from django.core.exceptions import NON_FIELD_ERRORS
from django.db import IntegrityError, transaction
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.csrf import csrf_failure
from django.views.decorators.cache import never_cache

from newsroom.accounts import people, throttle
from newsroom.accounts.access import SignedIn, needs, public
from newsroom.models import Invite, Role, Story, User
from newsroom.models.people import digest

log = logging.getLogger(__name__)

TAKEN = "That name is taken. If it is yours, sign in. Otherwise choose another."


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
        error_messages = {"username": {"unique": TAKEN}}


@public
@never_cache
def join(request: HttpRequest, token: str) -> HttpResponse:
    usable = Invite.usable().filter(digest=digest(token))
    invite = usable.first()
    if invite is None:
        return _spent(request)
    if isinstance(request.user, User) and not invite.user and "username" not in request.POST:
        return _accept(request, request.user, invite, usable)
    data = request.POST or None
    form = SetPasswordForm(invite.user, data) if invite.user else JoinForm(data, instance=User(role=invite.role))
    if not form.is_valid():
        return render(request, "accounts/join.html", {"form": form, "invite": invite})
    user = form.save(commit=False)  # hashing the password is slow, so it stays outside the transaction
    try:
        with transaction.atomic():
            if not usable.update(uses_left=F("uses_left") - 1):
                return _spent(request)
            if invite.user:
                people.save_password(user)
            else:
                user.save()
    except IntegrityError:
        form.add_error("username", TAKEN)
        return render(request, "accounts/join.html", {"form": form, "invite": invite})
    login(request, user)
    log.info("%s used invite %d.", user, invite.pk)
    # Whoever has just ranked a first story wants to see it.
    stories = list(Story.objects.all()[:2]) if user.is_editor else []
    return throttle.remember_browser(redirect(stories[0] if len(stories) == 1 else "home"), user.username)


def _accept(request: HttpRequest, user: User, invite: Invite, usable: QuerySet[Invite]) -> HttpResponse:
    """Whoever has an account keeps it. The link is used only if it gives them a greater role."""
    promotes = not user.acts_as(invite.role)
    if request.method != "POST":
        return render(request, "accounts/join.html", {"invite": invite, "promotes": promotes})
    if promotes:
        with transaction.atomic():
            if not usable.update(uses_left=F("uses_left") - 1):
                return _spent(request)
            people.change(user, {"role": invite.role}, invite.created_by)
    return redirect("home")


def _spent(request: HttpRequest) -> HttpResponse:
    return render(request, "accounts/join.html", status=410)


def out_of_date(request: HttpRequest, reason: str = "") -> HttpResponse:
    """For a form that fails the CSRF check. Signing in changes the token, and so outdates the forms of other tabs."""
    page = request.resolver_match
    had_token = "csrfmiddlewaretoken" in request.POST and settings.CSRF_COOKIE_NAME in request.COOKIES
    if not page or page.url_name not in ("sign-in", "join") or not had_token:
        return csrf_failure(request, reason)
    # A link that sets a password has done its work only if it is spent.
    waits = Invite.usable().filter(digest=digest(page.kwargs.get("token", ""))).exclude(user=None)
    if not isinstance(request.user, User):
        messages.warning(request, "That page was out of date. Please try again.")
    elif request.POST.get("username") == request.user.username and not waits.exists():
        return redirect(SignIn(request=request).get_success_url())
    else:
        messages.warning(request, f"You signed in as {request.user} after that page was opened, so it did nothing.")
    return redirect(request.get_full_path())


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
