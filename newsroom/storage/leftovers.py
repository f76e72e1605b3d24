"""Pictures that no story, campaign or publisher has any longer."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from more_itertools import chunked

from newsroom.models import Article, Illustration
from newsroom.storage import cleanup, erasing
from ranking.locks import exclusive
from ranking.models import Picture

# An import of analytics holds this lock from storing its pictures until its articles name them.
ANALYTICS = "analytics"
BATCH_SIZE = 200
REASON = "Nothing used it any longer."


def release(ids: Collection[int | None]) -> None:
    """Let go of those of these pictures that nothing has, in short steps. Call it outside any transaction."""
    for batch in chunked(filter(None, ids), BATCH_SIZE):
        with exclusive("stacking"), transaction.atomic():
            cleanup.pause_intake()
            erasing.release(batch, REASON)


def release_illustrations() -> None:
    """Forget the pictures that no article names. The caller holds ANALYTICS."""
    while batch := dict(_unnamed().values_list("pk", "picture")[:BATCH_SIZE]):
        Illustration.objects.filter(pk__in=batch).delete()
        release(batch.values())


def unused() -> set[str]:
    """The originals of those that a crash or an earlier release left behind."""
    with exclusive(ANALYTICS):
        named = Exists(Article.objects.filter(illustration__picture=OuterRef("pk")))
        idle = Picture.objects.filter(erased=False).exclude(named).exclude(erasing.is_protected())
        return {picture.path() for picture in idle.only("sha256")}


def _unnamed() -> QuerySet[Illustration]:
    return Illustration.objects.exclude(Exists(Article.objects.filter(illustration=OuterRef("pk"))))
