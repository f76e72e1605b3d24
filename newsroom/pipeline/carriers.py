"""Reading posts together with the pictures that they carry. A still has the name and the posts of its video."""

from collections.abc import Collection, Container
from datetime import datetime
from typing import NamedTuple, Self

from django.db import DEFAULT_DB_ALIAS
from django.db.models import BigIntegerField, F, Q, QuerySet
from django.db.models.functions import Coalesce
from django.db.models.lookups import GreaterThan, In

from newsroom.models import Arrival, Attachment, Post


class Posted(NamedTuple):
    """Columns of `Post`, in its order. A tuple is made several times as quickly."""

    id: int
    story_id: int
    network: str
    text: str
    author: str
    author_key: str
    url: str
    created_at: datetime | None
    reposts: int | None
    followers: int | None
    hashtags: int
    mentions: int
    links: int
    sensitive: bool
    warning: str
    doubt: str
    is_repost: bool
    muted: bool

    def as_model(self) -> Post:
        return Post.from_db(DEFAULT_DB_ALIAS, self._fields, self)


class Place(NamedTuple):
    """Of a picture in a post."""

    picture: int
    name: str  # the path or URL that it came from
    alt: str
    hidden_at: datetime | None


class Carrier(NamedTuple):
    post: Posted
    places: list[Place]

    @property
    def shown(self) -> list[Place]:
        return [place for place in self.places if not place.hidden_at]

    def of(self, pictures: Container[int]) -> Self:
        return type(self)(self.post, [place for place in self.places if place.picture in pictures])


PICTURE = Coalesce("arrival__picture", "arrival__video__stills__picture", output_field=BigIntegerField())
_PLACE = (PICTURE, "arrival__name", "alt", "hidden_at")
# Built once, since that takes longer than reading a few posts.
_ROWS = Attachment.objects.values_list(*_PLACE, "post", *(f"post__{name}" for name in Posted._fields[1:]))


def arrivals_of(story: int, pictures: Collection[int]) -> QuerySet[Arrival]:
    # The sum keeps SQLite's planner from starting with the story, and reading all of it.
    return Arrival.objects.alias(owner=F("story") + 0).filter(picture__in=pictures, owner=story)


def attachments_of(story: int, pictures: Collection[int]) -> QuerySet[Attachment]:
    return Attachment.objects.filter(_carrying(story, pictures))


def of_pictures(story: int, pictures: Collection[int], after: int = 0) -> dict[int, Carrier]:
    """By post, from the one `after` this id. One may lack its places for other pictures."""
    return _read(_carrying(story, pictures) & Q(GreaterThan(F("post") + 0, after))) if pictures else {}


def of_posts(ids: Collection[int], pictures: Collection[int] = ()) -> dict[int, Carrier]:
    """By post. If only some `pictures` matter, places for the others may be left out."""
    wanted = Q(In(PICTURE, list(pictures))) if 0 < len(pictures) < 10 * len(ids) else Q()
    return _read(Q(post__in=list(ids)) & wanted) if ids else {}


def _carrying(story: int, pictures: Collection[int]) -> Q:
    posted = Coalesce("still_of__arrival", "pk", output_field=BigIntegerField())
    return Q(arrival__in=arrivals_of(story, pictures).values_list(posted))


def _read(condition: Q) -> dict[int, Carrier]:
    found: dict[int, Carrier] = {}
    for row in _ROWS.filter(condition):
        if row[0]:
            if (post := row[len(_PLACE)]) not in found:
                found[post] = Carrier(Posted._make(row[len(_PLACE) :]), [])
            found[post].places.append(Place._make(row[: len(_PLACE)]))
    return dict(sorted(found.items()))
