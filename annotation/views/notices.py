from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.http import HttpRequest

from ranking.errors import Refusal


@contextmanager
def refusal_as_notice(request: HttpRequest) -> Iterator[None]:
    """Show a refusal at the top of the next page, so that the admin stays where the cause can be put right."""
    try:
        yield
    except Refusal as refusal:
        messages.error(request, str(refusal))
