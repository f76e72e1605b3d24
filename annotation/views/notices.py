from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.forms import BaseForm
from django.http import HttpRequest

from ranking.errors import Refusal


@contextmanager
def refusal_as_notice(request: HttpRequest) -> Iterator[None]:
    """Show a refusal at the top of the next page, so that the admin stays where the cause can be put right."""
    try:
        yield
    except Refusal as refusal:
        messages.error(request, str(refusal))


def valid(form: BaseForm) -> dict:
    """The data of a small form that is not shown again."""
    if not form.is_valid():
        name, errors = next(iter(form.errors.items()))
        raise Refusal(f"{form[name].label}: {errors[0]}")
    return form.cleaned_data
