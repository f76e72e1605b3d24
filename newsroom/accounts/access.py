"""Who may open a page. A view that says nothing is for editors, so forgetting to say leaks nothing."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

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


class AccessMiddleware(MiddlewareMixin):
    def process_view(self, request: HttpRequest, view: Callable[..., Any], *_: Any) -> HttpResponse | None:
        # API views count as public here, since their own permission classes also know tokens.
        if not getattr(view, "login_required", True):
            return None
        if not isinstance(request.user, User):
            return redirect_to_login(request.get_full_path())
        if not request.user.acts_as(getattr(view, "role", Role.EDITOR)):
            raise PermissionDenied
        return None
