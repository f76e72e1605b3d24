"""Summaries of stacks. That of a stack with many posts is stored, and follows each change to one of them."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from itertools import starmap
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, F, TextField
from django.db.models.functions import Cast

from newsroom.models import Story
from newsroom.models.posts import Tally
from newsroom.pipeline import carriers
from newsroom.pipeline.summary import Summary
from ranking import prepared

MIN_POSTS = 100  # fewer are read each time
POST_BATCH_SIZE = 600  # read in one transaction
MAX_FOLLOWED = 20  # by one change. The smaller ones that it touches are dropped, and made again by the workers.
UNPARSED = Cast("pictures", TextField())

Stacks = Mapping[int, Collection[int]]  # a story's pictures, by stack


class Stored(NamedTuple):
    pk: int
    reached: int | None
    posts: Mapping[int, int]  # by picture
    total: int


def summaries(story: int, stacks: Stacks) -> dict[int, Summary]:
    """By stack, as of now. It writes nothing, and needs no lock."""
    found = {}
    chosen = _choose(_stored(story), stacks)
    rows = _tallies([stored.pk for stored in chosen.values()])
    for stack, stored in chosen.items():
        if stored.pk in rows and (summary := _resume(rows[stored.pk], set(stacks[stack]))).sound:
            found[stack] = summary
    fresh = {stack: Summary(set(pictures)) for stack, pictures in stacks.items() if stack not in found}
    by_picture = {picture: summary for summary in fresh.values() for picture in summary.pictures}
    if by_picture:
        _count_files(carriers.files_of(story, by_picture), by_picture)
    for post, carrier in carriers.of_pictures(story, by_picture).items():
        for summary in {id(own): own for place in carrier.places if (own := by_picture.get(place.picture))}.values():
            summary.at_hand[post] = carrier.of(summary.pictures)
            summary.count(summary.at_hand[post], 1)
    return found | fresh


def keep(story: int, made: Iterable[Summary]) -> None:
    """Store those that are worth it, under the lock in which they were made."""
    for summary in made:
        if summary.changed and (summary.tally or summary.totals["posts"] >= MIN_POSTS):
            _save(story, summary)


@contextmanager
def following(story: int, posts: Iterable[int] = (), gaining: bool = True) -> Iterator[set[int]]:
    """Change these posts, or which pictures they carry, in here and under the story's lock.

    The ids of new posts are to be added to the set that is given. So are those of all that gain a picture, if the posts
    are not otherwise `gaining` any.
    """
    if not (stored := _stored(story)):
        yield set()
        return
    ids, pictures = set(posts), set().union(*(each.posts for each in stored))
    before = carriers.of_posts(ids, pictures)
    ids = ids if gaining else set(before)
    yield ids
    after = carriers.of_posts(ids, pictures)
    carried = {place.picture for carrier in (*before.values(), *after.values()) for place in carrier.places}
    by_picture, touched = defaultdict(list), defaultdict(set)
    for each in stored:
        for picture in each.posts.keys() & carried:
            by_picture[picture].append(each)
    for post, carrier in (*before.items(), *after.items()):
        if before.get(post) != after.get(post):
            for each in (each for place in carrier.places for each in by_picture[place.picture]):
                if each.reached is None or post <= each.reached:
                    touched[each.pk].add(post)
    largest = [each.pk for each in stored if each.pk in touched][:MAX_FOLLOWED]
    for tally in _tallies(largest).values():
        summary = Summary.of(tally)
        for post in sorted(touched[tally.pk]):
            summary.replace(before.get(post), after.get(post))
        if summary.sound:
            changed = {name: new for name, new in summary.columns().items() if new != getattr(tally, name)}
            Tally.objects.filter(pk=tally.pk).update(**changed)
            del touched[tally.pk]
    if touched:
        Tally.objects.filter(pk__in=touched).delete()


def batches(story: int, stacks: Stacks) -> Iterator[list[int]]:
    """The stacks, in batches with few posts left to read. Those of a larger one are read here, in short steps."""
    counted = {p for each in _choose(_stored(story), stacks).values() if each.reached is None for p in each.posts}
    stack_of = {picture: stack for stack, pictures in stacks.items() for picture in pictures if picture not in counted}
    unread: Counter[int | None] = Counter()
    if stack_of:
        for picture, count in prepared.fetch(
            lambda: carriers.attachments_of(story, stack_of).values_list(carriers.PICTURE).annotate(count=Count("pk"))
        ):
            unread[stack_of.get(picture)] += count
    batch: list[int] = []
    weight = 0
    for stack, pictures in stacks.items():
        if unread[stack] > POST_BATCH_SIZE:
            while _read_on(story, pictures):
                pass
        elif (weight := weight + unread[stack]) > POST_BATCH_SIZE:
            yield batch
            batch, weight = [], unread[stack]
        batch.append(stack)
    yield batch


@transaction.atomic
def _read_on(story: int, pictures: Collection[int]) -> bool:
    """Count the next posts of these pictures. False when there are no more."""
    if not Story.locking(story):
        return False
    begun = next((each.pk for each in _stored(story) if each.posts.keys() == set(pictures)), None)
    tally = Tally.objects.get(pk=begun) if begun else None
    if tally and tally.reached is None:
        return False
    summary, reached = (Summary.of(tally), tally.reached) if tally else (Summary(set(pictures)), 0)
    by_picture = dict.fromkeys(pictures, summary)
    later = carriers.attachments_of(story, pictures).annotate(number=F("post") + 0).filter(number__gt=reached or 0)
    ids = list(later.order_by("number").values_list("number", flat=True)[:POST_BATCH_SIZE])
    for carrier in carriers.of_posts(ids).values():
        summary.replace(None, carrier)
    files = carriers.files_of(story, pictures, summary.last_arrival, POST_BATCH_SIZE)
    _count_files(files, by_picture)
    more = POST_BATCH_SIZE in (len(files), len(ids))
    _save(story, summary, max(ids, default=reached) if more else None)
    return more


def _tallies(ids: Collection[int]) -> dict[int, Tally]:
    return prepared.in_bulk(lambda: Tally.objects.filter(pk__in=ids))


def _stored(story: int) -> list[Stored]:
    """The largest first."""
    rows = prepared.fetch(lambda: Tally.objects.filter(story=story).values_list("pk", "reached", UNPARSED))
    return sorted(starmap(_parse, rows), key=lambda each: -each.total)


@lru_cache(maxsize=512)
def _parse(pk: int, reached: int | None, pictures: str) -> Stored:
    """Every change to a story looks through all its tallies, of which few have changed."""
    posts = dict(json.loads(pictures))
    return Stored(pk, reached, posts, sum(posts.values()))


def _choose(stored: list[Stored], stacks: Stacks) -> dict[int, Stored]:
    """For each stack, the largest tally of which it has most. So one outlasts merges and splits."""
    stack_of = {picture: stack for stack, pictures in stacks.items() for picture in pictures} if stored else {}
    chosen: dict[int, Stored] = {}
    for each in stored:
        shares: Counter[int] = Counter()
        for picture in each.posts.keys() & stack_of.keys():
            shares[stack_of[picture]] += each.posts[picture]
        for stack, share in shares.items():
            if 2 * share > each.total:
                chosen.setdefault(stack, each)
    return chosen


def _resume(tally: Tally, pictures: set[int]) -> Summary:
    """Count in the pictures that have joined it, and count out those that have left."""
    summary, story = Summary.of(tally), tally.story_id
    before, reached = summary.pictures, tally.reached
    joined, left = pictures - before, before - pictures
    for post, carrier in carriers.of_posts(carriers.of_pictures(story, joined | left)).items():
        if reached is None or post <= reached:
            for own, sign in ((carrier.of(before), -1), (carrier.of(pictures), 1)):
                if own.places:
                    summary.count(own, sign)
    summary.pictures = pictures
    if reached is not None:
        for carrier in carriers.of_pictures(story, pictures, after=reached).values():
            summary.replace(None, carrier)
    last, by_picture = summary.last_arrival, dict.fromkeys(before | pictures, summary)
    for moved, sign in ((left, -1), (joined, 1)):
        _count_files([file for file in carriers.files_of(story, moved) if file.arrival <= last], by_picture, sign)
    _count_files(carriers.files_of(story, pictures, last), by_picture)
    summary.uploads = {picture: name for picture, name in summary.uploads.items() if picture in pictures}
    summary.filmed &= pictures
    summary.changed |= bool(joined or left) or reached is not None
    return summary


def _count_files(files: Iterable[carriers.Brought], by_picture: Mapping[int, Summary], sign: int = 1) -> None:
    """An arrival that is a file or a still has its picture from the start, so later ones have higher ids."""
    for pk, picture, video, path, is_file in files:
        summary = by_picture[picture]
        summary.last_arrival, summary.changed = max(summary.last_arrival, pk), True
        if video:
            summary.filmed.add(picture)
        if is_file:
            summary.count_file(picture, path, sign)


def _save(story: int, summary: Summary, reached: int | None = None) -> None:
    """It takes the place of any other that has one of its pictures, unless most of that one's posts are elsewhere."""
    own = {0: summary.pictures}
    if others := [each.pk for each in _stored(story) if each.pk != summary.tally and _choose([each], own)]:
        Tally.objects.filter(pk__in=others).delete()
    Tally(pk=summary.tally, story_id=story, reached=reached, **summary.columns()).save()
