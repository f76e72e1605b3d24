"""Conditions on who may see a picture. `picture` is the path to it from the queried model, such as "picture__".

None uses EXISTS. Within an OR, PostgreSQL may answer that by reading the whole table, even under a small LIMIT.
"""

from typing import Any

from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.db.models.lookups import IsNull

from newsroom.models.entries import Copy
from newsroom.models.posts import Attachment
from ranking.models import Picture


def is_sensitive(picture: str = "") -> Q:
    """Whether an editor has marked a picture or any copy of it, or a platform has flagged one, in any story."""
    stack = OuterRef(f"{picture}stack")
    marked = Picture.objects.filter(Q(sensitive=True) | Q(unscreened=True), stack=stack)
    flagged = Attachment.objects.filter(arrival__picture__stack=stack, post__sensitive=True)
    filmed = Attachment.objects.filter(arrival__video__stills__picture__stack=stack, post__sensitive=True)
    return Q(**{f"{picture}sensitive": True}) | _any(marked) | _any(flagged) | _any(filmed)


def is_hidden(picture: str = "") -> Q:
    """Whether its posts have gone missing in every story that has it."""
    copies = Copy.objects.filter(picture=OuterRef(f"{picture}pk"))
    return Q(Coalesce(Subquery(copies.order_by("hidden").values("hidden")[:1]), False))


def _any(rows: QuerySet[Any]) -> Q:
    return Q(IsNull(Subquery(rows.order_by().values("pk")[:1]), False))
