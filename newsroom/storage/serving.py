"""A stored picture as an HTTP response. The caller has checked who asks."""

from typing import IO

from django.core.files.storage import default_storage
from django.http import FileResponse, Http404, HttpResponseBase

from newsroom.core.memory import converting, filling
from ranking.models import Picture

SHOWN_BY_BROWSERS = {"JPEG": "image/jpeg", "PNG": "image/png", "WEBP": "image/webp"}


def serve(picture: Picture, kind: str) -> HttpResponseBase:
    """A "thumbnail" or "preview", which carry no metadata, or the "full" picture for a close look."""
    try:
        if kind != "full":
            response = FileResponse(default_storage.open(picture.path(kind)), content_type="image/jpeg")
        elif picture.format in SHOWN_BY_BROWSERS and "colour" not in picture.metadata:
            response = FileResponse(
                default_storage.open(picture.path()), content_type=SHOWN_BY_BROWSERS[picture.format]
            )
        else:
            response = FileResponse(_converted(picture), content_type="image/jpeg")
    except FileNotFoundError:
        raise Http404 from None
    del response["Content-Disposition"]  # it would give the picture's hash to an annotator
    response["Cache-Control"] = "private, max-age=86400"
    return response


def _converted(picture: Picture) -> IO[bytes]:
    from ranking.vision import renditions

    with converting(), filling() as out:
        renditions.write_full(picture.read(), out)
    return out
