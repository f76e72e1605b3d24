"""A view of the gallery as a URL spells it. Pages and the API read the same parameters."""

from collections.abc import Mapping
from typing import Any

from rest_framework import serializers

from newsroom.core.validation import validated
from newsroom.gallery.filters import FILTERS, SHELVES, SORTS
from newsroom.pipeline.reasons import REASONS

PAGE_SIZE = 60
MAX_PAGE_SIZE = 200


class Id(serializers.IntegerField):
    def __init__(self, min_value: int = 1, **options: Any) -> None:
        super().__init__(min_value=min_value, max_value=2**53, **options)


class Filters(serializers.Serializer):
    q = serializers.CharField(
        required=False,
        allow_blank=True,
        max_length=1000,
        help_text='A description, or words of posts, labels and authors. "-word" excludes, and "word*" is a prefix.',
    )
    since = serializers.DateTimeField(required=False, help_text="First posted at or after this time.")
    until = serializers.DateTimeField(required=False, help_text="First posted before this time.")
    shelf = serializers.ChoiceField(list(SHELVES), required=False, help_text="Ranked pictures unless told.")
    kind = serializers.ChoiceField(list(REASONS), required=False, help_text="Why it is set aside.")
    scene = Id(required=False, help_text="Every shot of this scene.")

    angle = Id(required=False, help_text="The angle that this entry is in. Only in one story.")
    shortlist = serializers.BooleanField(required=False, help_text="One story's picks in their own order, unfiltered.")
    suggested = serializers.BooleanField(required=False, help_text="A varied, strong, undisputed eight of one story.")

    def get_fields(self) -> dict[str, serializers.Field]:
        return super().get_fields() | {
            name: serializers.ChoiceField(
                [(value, label) for value, (label, _) in filter_.options.items()],
                required=False,
                help_text=f"{filter_.label}. {filter_.unset} unless told.",
            )
            for name, filter_ in FILTERS.items()
        }

    @classmethod
    def read(cls, params: Mapping[str, Any]) -> dict[str, Any]:
        return validated(cls(data=params), 'The address has a bad "{name}": {error}')


class Browsing(Filters):
    sort = serializers.ChoiceField([(key, sort.label) for key, sort in SORTS.items()], default="best")
    fold = serializers.ChoiceField(
        ["scenes", "none"], default="scenes", help_text="Whether other shots of a scene fold behind the best."
    )
    like = Id(required=False, help_text="Order by likeness to this entry, in place of a sort. There is one page.")
    look = serializers.CharField(
        required=False, max_length=1000, help_text='As "like", for a picture that was sent to /api/looks/.'
    )
    cursor = serializers.CharField(required=False, max_length=200)
    limit = serializers.IntegerField(min_value=1, max_value=MAX_PAGE_SIZE, default=PAGE_SIZE)


class Showing(Browsing):
    """What pages take besides."""

    picture = Id(required=False, help_text="The entry that is open in the viewer.")
    part = serializers.ChoiceField(["tiles"], required=False, help_text="The grid alone, for a script.")
    only = serializers.ListField(child=Id(), required=False, max_length=MAX_PAGE_SIZE, help_text="Just these entries.")


class Following(serializers.Serializer):
    decided = Id(0, required=False, help_text='The "decided" of the last answer.')


class Watching(Filters, Following):
    newest = Id(0, help_text='The "newest" of the first page: later entries count as new.')
    unless = serializers.CharField(
        required=False,
        allow_blank=True,
        help_text='The "stamp" of the last answer. While nothing has arrived or been decided, the answer is 204.',
    )
