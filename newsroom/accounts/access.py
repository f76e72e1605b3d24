"""Who may open a page. A view that says nothing is for editors, so forgetting to say leaks nothing."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from newsroom.accounts.authentication import BearerToken
from newsroom.models import Role, User

View = TypeVar("View", bound=Callable[..., Any])
public = login_not_required


class SignedIn(HttpRequest):
    """The request that a view gets, unless it is public."""

    user: User


def needs(role: Role) -> Callable[[View], View]:
    def mark(view: View) -> View:
        view.role = role  # type: ignore[attr-defined]
        return view

    return mark


def takes_token(view: View) -> View:
    """For a file whose address the API gives out."""
    view.takes_token = True  # type: ignore[attr-defined]
    return view


class AccessMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: Any) -> HttpResponse | None:
        # API views count as public here, since their own permission classes also know tokens.
        if not getattr(view, "login_required", True):
            return None
        if getattr(view, "takes_token", False):
            try:
                request.user, _token = BearerToken().authenticate(cast(Request, request)) or (request.user, None)
            except AuthenticationFailed as failure:
                return JsonResponse({"detail": failure.detail}, status=401, headers={"WWW-Authenticate": "Bearer"})
        if not isinstance(request.user, User):
            return redirect_to_login(request.get_full_path())
        if not request.user.acts_as(getattr(view, "role", Role.EDITOR)):
            raise PermissionDenied
        return None
