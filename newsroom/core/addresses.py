from django.conf import settings
from django.http import HttpRequest
from rest_framework.request import Request


def absolute(request: HttpRequest | Request, path: str) -> str:
    """For a link that leaves the desk, and so must not name the way that this visitor came in."""
    return settings.SITE_URL + path if settings.SITE_URL else request.build_absolute_uri(path)
