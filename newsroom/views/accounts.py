"""Signing in and out, and joining by a link."""

from django.contrib.auth import login
from django.contrib.auth.forms import SetPasswordForm, UserCreationForm
from django.contrib.auth.views import LoginView, LogoutView
from django.db import transaction
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from newsroom.access import public
from newsroom.models import Invite, Role, Story, User
from newsroom.models.people import digest

sign_in = LoginView.as_view(template_name="accounts/sign_in.html")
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
    with transaction.atomic():
        if not usable.update(uses_left=F("uses_left") - 1):
            return render(request, "refused.html", spent, status=410)
        user.save()
    login(request, user, backend="django.contrib.auth.backends.ModelBackend")
    # Whoever has just ranked a first story wants to see it.
    stories = list(Story.objects.all()[:2]) if invite.role != Role.ANNOTATOR else []
    return redirect(stories[0] if len(stories) == 1 else "home")
