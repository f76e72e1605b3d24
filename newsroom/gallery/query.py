"""The one query behind every list of entries.

A page walks its sort's index from a cursor, so a deep page costs what the first does. Filters cost one pass over the
index that holds every filtered column, and none over the table.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django.db import connection
from django.db.models import BigIntegerField, Count, Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Cast
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode

from newsroom.gallery import angles, similarity
from newsroom.gallery.filters import FILTERS, SHELVES, SORTS, Sort
from newsroom.gallery.search import Found, Search
from newsroom.models import Entry, Story
from newsroom.pipeline import search_index, shortlist
from ranking import prepared
from ranking.errors import Refusal

Asked = Mapping[str, Any]  # as `params.Filters.read` returns it
# The parameters whose columns are all in `entries.FILTERED`.
INDEXED = (*(name for name in FILTERS if name != "warnings"), "since", "until", "kind")


@dataclass(frozen=True)
class Page:
    entries: list[Entry]
    # Later pages hold nothing that arrived after this entry, so a list does not shift while it is read.
    newest: int
    cursor: str | None = None
    # Of a search: that nothing matches well, and how many more matches are set aside.
    weak: bool = False
    set_aside: int = 0


def matching(story: Story | None, asked: Asked) -> QuerySet[Entry]:
    """The entries that pass the filters, in one story or in all."""
    entries, few = _filtered(story, asked, walked=False)
    return entries.filter(Search(story, asked["q"]).among(entries, few).condition) if asked.get("q") else entries


def _filtered(story: Story | None, asked: Asked, walked: bool = True) -> tuple[QuerySet[Entry], QuerySet[Entry]]:
    """Before any search: as a query to walk in order or else to count, and as one to pick a few from."""
    filters = _filters(asked)
    few = (within(story) if story else Entry.objects.all()).filter(filters)
    if story and (asked.get("suggested") or "angle" in asked):
        ids = angles.suggest(story) if asked.get("suggested") else _angle(story, asked["angle"])
        return few.filter(pk__in=ids), few.filter(pk__in=ids)
    # Naming every story lets the database use the indexes that begin with one.
    entries = Entry.objects.filter(Q(story=story) if story else Q(story__in=Story.objects.values("pk")))
    # PostgreSQL knows from its statistics which filters are rare. SQLite would look up each row that it walks past.
    if not (walked and connection.vendor == "sqlite" and any(asked.get(name, "any") != "any" for name in INDEXED)):
        return entries.filter(filters), few
    passing = entries.filter(_filters({name: asked[name] for name in (*INDEXED, "shelf") if name in asked}))
    # Adding zero keeps the planner to the sort's index, where it would fetch and sort all that pass.
    walk = entries.alias(own_id=F("pk") + 0).filter(own_id__in=passing.values("pk"))
    return walk.filter(_filters({name: asked[name] for name in asked.keys() - INDEXED} | {"status": "any"})), few


def _angle(story: Story, entry: int) -> list[int]:
    return next((angle.entries for angle in angles.angles_of(story) if entry in angle.entries), [])


def within(story: Story) -> QuerySet[Entry]:
    """A story's entries, for a query that picks out a few of them by scene or by stack.

    Adding zero hides the story from the planner, which would start from it and read all of it.
    """
    return Entry.objects.alias(own=Cast("story", BigIntegerField()) + 0).filter(own=story.pk)


def page(story: Story | None, asked: Asked) -> Page:
    if "like" in asked or "look" in asked:
        return _nearest(story, asked)
    if story and asked.get("shortlist"):
        return _listed(shortlist.entries(story), asked)
    entries, few = _filtered(story, asked)
    if not asked.get("q"):
        return _sorted(story, entries, asked)
    search = Search(story, asked["q"])
    found = search.among(entries, few)
    listed = (
        _by_match(entries, found, asked)
        if asked["sort"] == "best"
        else _sorted(story, entries.filter(found.condition), asked)
    )
    counted = "shelf" not in asked and "cursor" not in asked
    set_aside = search.count(*_filtered(story, {**asked, "shelf": "aside"})) if counted else 0
    return replace(listed, weak=found.weak, set_aside=set_aside)


def _by_match(entries: QuerySet[Entry], found: Found, asked: Asked) -> Page:
    _, end, newest = _span(asked)
    exact = entries.filter(found.exact, SORTS["best"].only, pk__lte=newest).exclude(pk__in=found.before)
    ids = [pk for pk in found.before if pk <= newest]
    ids += exact.order_by("-overall", "pk").values_list("pk", flat=True)[: max(0, end + 1 - len(ids))]
    return _listed(ids + [pk for pk in found.after if pk <= newest], asked)


def _span(asked: Asked) -> tuple[int, int, int]:
    """For an order that no column holds, in which the cursor is a count of entries."""
    start, newest = _read_cursor(asked["cursor"], SORTS["best"])[1:] if "cursor" in asked else (0, newest_id())
    return start, start + asked["limit"], newest


def _listed(ids: list[int], asked: Asked) -> Page:
    start, end, newest = _span(asked)
    return Page(loaded(ids[start:end]), newest, write_cursor(end, 0, newest) if len(ids) > end else None)


def _sorted(story: Story | None, listed: QuerySet[Entry], asked: Asked) -> Page:
    sort, limit = SORTS[asked["sort"]], asked["limit"]
    if "cursor" in asked:
        key, last, newest = _read_cursor(asked["cursor"], sort)
        onward = Q(**{f"{sort.column}__lte": key}) & (Q(**{f"{sort.column}__lt": key}) | Q(pk__gt=last))
    else:
        newest, onward = newest_id(), Q()
    listed = listed.filter(sort.only, onward, pk__lte=newest)

    # Whoever searches or narrows to a status wants every match, and not one for each scene.
    narrowed = asked.get("q") or asked.get("suggested") or asked.keys() & {"scene", "shelf", "status", "angle"}
    shots = None
    if story and sort.folds and asked["fold"] == "scenes" and not narrowed:
        shots = within(story).filter(_filters(asked), sort.only, pk__lte=newest)
        listed = listed.filter(_leads_its_scene(shots, sort.column))
    rows = list(listed.order_by(f"-{sort.column}", "pk").values_list("pk", sort.column)[: limit + 1])
    entries = loaded(pk for pk, _ in rows[:limit])
    if shots is not None:
        counts = dict(shots.filter(scene__in={e.scene for e in entries}).values_list("scene").annotate(Count("pk")))
        for entry in entries:
            entry.folded = counts.get(entry.scene, 1) - 1
    if len(rows) <= limit:
        return Page(entries, newest)
    last, key = rows[limit - 1]
    return Page(entries, newest, write_cursor(last, key, newest))


def showable() -> QuerySet[Entry]:
    """With all that a tile or an API row shows."""
    return Entry.objects.select_related("picture", "story").defer("picture__metadata")


def loaded(ids: Iterable[int]) -> list[Entry]:
    """In the order given."""
    ids = list(ids)
    rows = prepared.in_bulk(lambda: showable().filter(pk__in=ids))
    return [rows[pk] for pk in ids if pk in rows]


def newest_id() -> int:
    return prepared.first(lambda: Entry.objects.order_by("-pk").values_list("pk", flat=True)) or 0


def _filters(asked: Asked) -> Q:
    lookups = {"since": "posted_at__gte", "until": "posted_at__lt", "kind": "kind", "scene": "scene"}
    return Q(
        SHELVES[asked.get("shelf", "ranked")],
        *(filter_.condition(asked.get(name)) for name, filter_ in FILTERS.items()),
        **{lookup: asked[name] for name, lookup in lookups.items() if name in asked},
    )


def _leads_its_scene(shots: QuerySet[Entry], column: str) -> Q:
    """No other shot that passes the same filters comes before it, so a filter never hides a scene with its best."""
    earlier = Q(**{f"{column}__gt": OuterRef(column)}) | Q(**{column: OuterRef(column)}, pk__lt=OuterRef("pk"))
    return Q(scene=None) | ~Q(Exists(shots.filter(earlier, scene=OuterRef("scene"))))


def _nearest(story: Story | None, asked: Asked) -> Page:
    look = similarity.read_look(asked["look"]) if "look" in asked else similarity.look_of_entry(asked["like"])
    cosines = similarity.nearest(look)
    # A known fake or a rejected picture is just what the editor needs to hear about here.
    filters = _filters({"shelf": "all", "status": "any", **asked})
    filters &= search_index.matching(asked["q"]) if asked.get("q") else Q()
    found = (within(story) if story else Entry.objects).filter(filters, stack__in=cosines)
    rows = sorted(found.values_list("pk", "stack"), key=lambda row: (-cosines[row[1]], row[0]))
    return Page(loaded(pk for pk, _ in rows[: asked["limit"]]), newest_id())


def write_cursor(last: int, key: float | datetime, newest: int) -> str:
    return urlsafe_base64_encode(f"{key},{last},{newest}".encode())


def _read_cursor(cursor: str, sort: Sort) -> tuple[float | datetime, int, int]:
    try:
        key, *ids = urlsafe_base64_decode(cursor).decode().split(",")
        last, newest = map(int, ids)
        if not 0 <= min(last, newest) <= max(last, newest) < 2**53:
            raise ValueError
        if sort.column == "posted_at":
            if (time := datetime.fromisoformat(key)).tzname() == "UTC":
                return time, last, newest
        elif math.isfinite(float(key)):
            return float(key), last, newest
    except ValueError:
        pass
    raise Refusal("The cursor is damaged, or belongs to another sort.")
