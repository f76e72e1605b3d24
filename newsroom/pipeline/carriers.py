"""Reading posts together with the pictures that they carry. A still has the name and the posts of its video."""

from collections.abc import Collection, Container
from datetime import datetime
from typing import Any, NamedTuple, Self

from django.db import DEFAULT_DB_ALIAS
from django.db.models import BigIntegerField, F, Q, QuerySet
from django.db.models.functions import Coalesce
from django.db.models.lookups import GreaterThan, In

from newsroom.models import Arrival, Attachment, Post
from ranking.prepared import fetch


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


class Brought(NamedTuple):
    """How a picture came."""

    arrival: int
    picture: int
    video: int | None
    name: str
    file: str | None


PICTURE = Coalesce("arrival__picture", "arrival__video__stills__picture", output_field=BigIntegerField())
_PLACE = (PICTURE, "arrival__name", "alt", "hidden_at")
_ROWS = Attachment.objects.values_list(*_PLACE, "post", *(f"post__{name}" for name in Posted._fields[1:]))
_NAME, _FILE = (Coalesce(f"still_of__arrival__{column}", column) for column in ("name", "file"))
_BROUGHT = ("pk", "picture", "still_of", _NAME, _FILE)


def arrivals_of(story: int, pictures: Collection[int]) -> QuerySet[Arrival]:
    # The sum keeps SQLite's planner from starting with the story, and reading all of it.
    return Arrival.objects.alias(owner=F("story") + 0).filter(picture__in=pictures, owner=story)


def files_of(story: int, pictures: Collection[int], after: int = 0, most: int | None = None) -> list[Brought]:
    """In order, from the arrival `after` this id."""
    rows = fetch(lambda: arrivals_of(story, pictures).filter(pk__gt=after).order_by("pk").values_list(*_BROUGHT), most)
    return list(map(Brought._make, rows))


def attachments_of(story: int, pictures: Collection[int]) -> QuerySet[Attachment]:
    return Attachment.objects.filter(_carrying(story, pictures))


def of_pictures(story: int, pictures: Collection[int], after: int = 0) -> dict[int, Carrier]:
    """By post, from the one `after` this id. One may lack its places for other pictures."""
    return _read(fetch(lambda: _ROWS.filter(_carrying(story, pictures), GreaterThan(F("post") + 0, after))))


def of_posts(ids: Collection[int], pictures: Collection[int] = ()) -> dict[int, Carrier]:
    """By post. If only some `pictures` matter, places for the others may be left out."""
    if 0 < len(pictures) < 10 * len(ids):
        return _read(fetch(lambda: _ROWS.filter(In(PICTURE, pictures), post__in=ids)))
    return _read(fetch(lambda: _ROWS.filter(post__in=ids)))


def _carrying(story: int, pictures: Collection[int]) -> Q:
    posted = Coalesce("still_of__arrival", "pk", output_field=BigIntegerField())
    return Q(arrival__in=arrivals_of(story, pictures).values_list(posted))


def _read(rows: list[tuple[Any, ...]]) -> dict[int, Carrier]:
    found: dict[int, Carrier] = {}
    for row in rows:
        if row[0]:
            if (post := row[len(_PLACE)]) not in found:
                found[post] = Carrier(Posted._make(row[len(_PLACE) :]), [])
            found[post].places.append(Place._make(row[: len(_PLACE)]))
    return dict(sorted(found.items()))
