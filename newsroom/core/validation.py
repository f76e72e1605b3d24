"""Input that is checked and not shown again, so that its first error has to be told in a sentence."""

from typing import Any

from django.forms import BaseForm
from django.forms.utils import pretty_name
from rest_framework.serializers import Serializer

from ranking.errors import Refusal


def validated(form: BaseForm | Serializer, sentence: str = "{label}: {error}") -> dict[str, Any]:
    """The clean data, or a Refusal. `sentence` may also use the field's `name`."""
    if form.is_valid():
        return form.cleaned_data if isinstance(form, BaseForm) else dict(form.validated_data)
    name, errors = next(iter(form.errors.items()))
    error = next(iter(errors.values()))[0] if isinstance(errors, dict) else errors[0]  # a list has them by index
    if name not in form.fields:
        raise Refusal(error)
    raise Refusal(sentence.format(name=name, label=form.fields[name].label or pretty_name(name), error=error))
