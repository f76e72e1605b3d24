"""Bringing a whole story up to date with the live model and its own filter.

Each batch is worked out without a lock, and what differs is written in short turns while the next is worked out.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from django.db import transaction
from django.db.models import BigIntegerField, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce
from django.utils import timezone

from newsroom.core.rows import update_rows
from newsroom.models import Arrival, Attachment, Copy, Entry, Story
from newsroom.models.gallery import EntryChange
from newsroom.models.stories import FILTER_FIELDS
from newsroom.pipeline import enqueueing, relevance, verdicts
from newsroom.pipeline.faults import fails
from newsroom.pipeline.scoring import score_stacks
from newsroom.pipeline.turns import in_turns, writing_behind
from ranking import predicting, prepared
from ranking.locks import exclusive

BATCH_SIZE = 1000
# Rows in one transaction. A score is in four indexes, and a verdict in all.
SCORES_A_TURN, VERDICTS_A_TURN = 4000, 1000
NOISE = 1e-6  # by which a score depends on the batch that it was worked out in

_filter_of = attrgetter(*FILTER_FIELDS)


class StoredEntry(NamedTuple):
    """An entry as it stands. It sums up its posts, which would take far longer to read than scoring takes."""

    pk: int
    stack: int
    picture: int
    kind: str
    news: bool
    provisional: bool
    better_copy: bool
    marked: bool
    score: float
    plain: float
    newsworthy: float
    reposts: int | None
    followers: int | None
    posts: int | None
    copy_posts: int | None
    facts: list[verdicts.CopyFacts]

    @property
    def muted(self) -> bool:
        return self.kind == "muted"

    def social(self, picture: int) -> predicting.Social:
        """Those of the copy that is shown, whose scores alone are stored."""
        return self.reposts, self.followers, self.posts, self.copy_posts


COLUMNS = StoredEntry._fields[:-1]


class Ruling(NamedTuple):
    entry: int
    kind: str
    marked: bool
    shelved: bool


@dataclass
class Differences:
    # Each row has the new values, and then the entry.
    scores: list[tuple[float, float, float, int]] = field(default_factory=list)
    crossed: list[tuple[bool, int]] = field(default_factory=list)
    rulings: list[Ruling] = field(default_factory=list)
    dirty: list[int] = field(default_factory=list)  # entries that must be derived whole


def outdated() -> QuerySet[Story]:
    return Story.objects.filter(Q(unsettled=True) | ~Q(scored_with__in=["", predicting.live_key()]))


def rescore_outdated(wait: bool = False) -> None:
    """A changed filter goes first, since an editor waits for it."""
    failed: list[int] = []
    with exclusive("rescoring", wait) as held:
        while held and (story := outdated().exclude(pk__in=failed).order_by("-unsettled", "-pk").first()):
            predicting.load(key := predicting.live_key())
            if fails(rescore, story, key):
                failed.append(story.pk)


def rescore(story: Story, key: str) -> None:
    with transaction.atomic():
        # Under the lock no refresh is half done, so every later one has a later time.
        if not (locked := Story.locking(story.pk)):
            return
        story, began = locked, timezone.now()
    # From here on a refresh uses the new model. Should this process die, an unsettled story is taken up again.
    Story.objects.filter(pk=story.pk).update(scored_with=key, unsettled=True)
    dirty: list[int] = []
    rescored = False
    with writing_behind(partial(_write, story, began)) as write:
        for found in _differences(story, key):
            write(found)
            dirty, rescored = dirty + found.dirty, rescored or bool(found.scores)
    dirty += story.entries.filter(updated_at__gte=began).values_list("pk", flat=True)
    in_turns(story, dirty, BATCH_SIZE, lambda ids: enqueueing.mark_dirty(Copy.objects.filter(entry__in=ids)))
    with transaction.atomic():
        if locked := Story.locking(story.pk):
            locked.unsettled = _filter_of(locked) != _filter_of(story)
            locked.save(update_fields=["unsettled"])
            relevance.outdate(locked)
            if rescored:
                EntryChange.objects.create(story=locked, entry=0, rescored=True)


def _differences(story: Story, key: str) -> Iterator[Differences]:
    found = Differences()
    for stored in _stored(story):
        if len(found.scores) + len(stored) > SCORES_A_TURN:
            yield found
            found = Differences()
        if fails(_compare, story, key, stored, found):
            found.dirty += [entry.pk for entry in stored.values()]  # placing finds the one at fault
    yield found


def _write(story: Story, began: datetime, found: Differences) -> None:
    in_turns(story, found.scores, SCORES_A_TURN, partial(update_rows, Entry, ["score", "plain", "newsworthy"]))
    in_turns(story, found.crossed, SCORES_A_TURN, partial(update_rows, Entry, ["news"]))
    in_turns(story, found.rulings, VERDICTS_A_TURN, partial(_rule, story, began))


def _compare(story: Story, key: str, stored: dict[int, StoredEntry], found: Differences) -> None:
    marks = _marks(story, [entry for entry in stored.values() if entry.posts is not None]) if story.unsettled else {}
    remarked = {stack: stored[stack]._replace(marked=marked) for stack, marked in marks.items()}
    for stack, scored in score_stacks(story, stored | remarked, key).items():
        entry = stored[stack]
        if new := scored.predictions.get(entry.picture):
            moves = new.score - entry.score, new.plain - entry.plain, new.newsworthy - entry.newsworthy
            if max(map(abs, moves)) > NOISE:
                found.scores.append((new.score, new.plain, new.newsworthy, entry.pk))
            if new.news != entry.news:
                found.crossed.append((new.news, entry.pk))
        offer = entry.better_copy or scored.best != scored.shown
        if offer or (scored.shown, scored.provisional) != (entry.picture, entry.provisional):
            found.dirty.append(entry.pk)
        elif stack in marks or scored.kind != entry.kind:
            shelved = verdicts.verdict_of(scored.kind) != verdicts.verdict_of(entry.kind)
            found.rulings.append(Ruling(entry.pk, scored.kind, marks.get(stack, entry.marked), shelved))


def _marks(story: Story, posted: Collection[StoredEntry]) -> dict[int, bool]:
    """By stack, the new `marked` of those whose mark the story's limits change. One post within them is enough."""
    within = Attachment.objects.filter(
        arrival=OuterRef("carrier"),
        hidden_at=None,
        post__hashtags__lte=story.max_hashtags,
        post__mentions__lte=story.max_mentions,
        post__links__lte=story.max_links,
    )
    arrivals = Arrival.objects.filter(picture__in=[copy.picture for entry in posted for copy in entry.facts])
    # A still has the posts of its video.
    carried = arrivals.alias(carrier=Coalesce("still_of__arrival", "pk", output_field=BigIntegerField()))
    clear = set(carried.filter(Exists(within)).values_list("story", "picture"))
    marks = {entry.stack: all((story.pk, copy.picture) not in clear for copy in entry.facts) for entry in posted}
    return {entry.stack: marks[entry.stack] for entry in posted if marks[entry.stack] != entry.marked}


def _rule(story: Story, began: datetime, rulings: Sequence[Ruling]) -> None:
    """An entry that was derived since the pass began, perhaps for an editor's decision, is left as it is."""
    asked = Entry.objects.filter(pk__in=[ruling.entry for ruling in rulings])
    untouched = set(asked.filter(updated_at__lt=began).values_list("pk", flat=True))
    rulings = [ruling for ruling in rulings if ruling.entry in untouched]
    rows = [(verdicts.verdict_of(kind), kind, marked, entry) for entry, kind, marked, _ in rulings]
    update_rows(Entry, ["verdict", "kind", "marked"], rows)
    EntryChange.objects.bulk_create(
        EntryChange(story=story, entry=ruling.entry, shelved=ruling.shelved) for ruling in rulings
    )


def _stored(story: Story) -> Iterator[dict[int, StoredEntry]]:
    """The story's entries by stack, a batch at a time."""
    last = 0
    while entries := _stored_after(story, last):
        last = max(entries)
        yield entries


def _stored_after(story: Story, stack: int) -> dict[int, StoredEntry]:
    rows = prepared.fetch(
        lambda: Entry.objects.filter(story=story, stack__gt=stack).order_by("stack").values_list(*COLUMNS), BATCH_SIZE
    )
    entries = {row[0]: StoredEntry._make((*row, [])) for row in rows}
    for row in prepared.fetch(lambda: Copy.objects.filter(entry__in=entries).values_list("entry", *verdicts.COLUMNS)):
        entries[row[0]].facts.append(verdicts.CopyFacts._make(row[1:]))
    return {entry.stack: entry for entry in entries.values()}
