"""Pictures themselves. They pass through here so that each needs a sign-in."""

from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from newsroom.accounts.access import SignedIn, takes_token
from newsroom.models.visibility import is_hidden
from newsroom.storage.serving import serve
from ranking.models import Picture


@takes_token
@require_safe
def picture(request: SignedIn, sha256: str, kind: str) -> HttpResponseBase:
    shown = Picture.objects.filter(~is_hidden(), erased=False, width__gt=0)
    return serve(get_object_or_404(shown.defer("metadata"), sha256=sha256), kind)
