"""Every route of the site."""

import uuid

from django.urls import get_resolver, reverse


def routes(patterns=None):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        yield from routes(pattern.url_patterns) if hasattr(pattern, "url_patterns") else [pattern]


def address(route, pk=1, sha256="0" * 64):
    values = {"sha256": sha256, "kind": "thumbnail", "token": uuid.UUID(int=0)}
    return reverse(route.name, kwargs={name: values.get(name, pk) for name in route.pattern.regex.groupindex})
