"""Pictures themselves. They pass through here so that each needs a sign-in."""

import io

from django.core.files.storage import default_storage
from django.http import FileResponse, Http404, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from newsroom.accounts.access import SignedIn
from newsroom.models.visibility import is_hidden
from ranking.models import Picture

SHOWN_BY_BROWSERS = {"JPEG": "image/jpeg", "PNG": "image/png", "WEBP": "image/webp"}


@require_safe
def picture(request: SignedIn, sha256: str, kind: str) -> HttpResponseBase:
    shown = Picture.objects.filter(~is_hidden(), erased=False, width__gt=0)
    return serve(get_object_or_404(shown.defer("metadata"), sha256=sha256), kind)


def serve(picture: Picture, kind: str) -> HttpResponseBase:
    """A "thumbnail" or "preview", which carry no metadata, or the "full" picture for a close look."""
    try:
        if kind != "full":
            response = FileResponse(default_storage.open(picture.path(kind)), content_type="image/jpeg")
        elif picture.format in SHOWN_BY_BROWSERS:
            response = FileResponse(
                default_storage.open(picture.path()), content_type=SHOWN_BY_BROWSERS[picture.format]
            )
        else:
            from ranking.vision import renditions
            from ranking.vision.decode import decode

            converted = renditions.preview(decode(picture.read(), None))
            response = FileResponse(io.BytesIO(converted), content_type="image/jpeg")
    except FileNotFoundError:
        raise Http404 from None
    del response["Content-Disposition"]  # it would give the picture's hash to an annotator
    response["Cache-Control"] = "private, max-age=86400"
    return response
