"""Keeping each entry's relevance up to date with its story's subject, pictures and editors."""

import math
from collections.abc import Collection, Sequence
from datetime import timedelta
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.utils import timezone

from newsroom.core.rows import update_rows
from newsroom.models import Copy, Entry, Status, Story, Verdict
from newsroom.models.gallery import EntryChange
from newsroom.models.stories import Topic
from newsroom.pipeline import search_index, subject
from newsroom.pipeline.faults import fails
from ranking import deep, prepared
from ranking.learning import archive
from ranking.learning.linear import unit
from ranking.learning.relevance import Relevance

# The model is fitted to this many of the best pictures, and put to those and to the head of the gallery at once.
SAMPLE, HEAD = 1000, 200
BATCH_SIZE = 500
MAX_JUDGED = 50  # of picks, and of pictures that are not this story
# A story rests a second for each this many entries between fits, unless an editor has acted.
ENTRIES_A_SECOND = 200
LEARNING_REST = timedelta(seconds=1)  # so that the picks of a busy desk are learnt several at a time
# Stored log-odds are rounded to this, so that a slightly different fit rewrites few rows.
STEP, LIMIT = 0.05, 25


class Row(NamedTuple):
    pk: int
    picture: int
    posts: int | None
    copy_posts: int | None
    relevance: float


class Inputs(NamedTuple):
    rows: list[Row]
    seen: np.ndarray
    said: np.ndarray


def outdate(story: Story) -> None:
    """Its words have changed. Call it under the story's lock, and wake the workers."""
    Topic.objects.filter(story=story).update(outdated=True, due_at=timezone.now())


def due() -> QuerySet[Story]:
    unapplied = Q(topic__applied_to__isnull=False, topic__learnt=F("topic__judgements"))
    return Story.objects.filter(_stale() | _taught() | unapplied)


def _stale() -> Q:
    return Q(topic=None) | Q(topic__outdated=True, topic__due_at__lte=prepared.now())


def _taught() -> Q:
    lately = prepared.now(-LEARNING_REST), prepared.now()
    return Q(topic__learnt__lt=F("topic__judgements")) & ~Q(topic__fitted_at__range=lately)


def update_next() -> int:
    """Take a step for each story that is due, and return how many they were."""
    return sum(not fails(_step, story) for story in due().order_by("-pk")[:20])


def _step(story: Story) -> None:
    own = Story.objects.filter(pk=story.pk)
    taught = own.filter(_taught()).exists()
    if taught or not _apply_next(story):
        (_fit_afresh if own.filter(_stale()).exists() else learn)(story)


def finish(story: Story) -> None:
    """For a caller who is waiting."""
    if not Topic.objects.filter(story=story, outdated=False).exists():
        _fit_afresh(story)
    learn(story)
    while _apply_next(story):
        pass


def follow(story: Story, entry_ids: Collection[int]) -> None:
    """These entries have just been derived, under the story's lock."""
    topic = prepared.first(lambda: Topic.objects.filter(story=story))
    if topic and topic.model:
        _apply(topic, entry_ids)
    if topic and not topic.outdated:
        Topic.objects.filter(story=story).update(outdated=True)


def teach(story: Story) -> None:
    """An editor has just judged a picture, under the story's lock. The workers learn from it, unless `learn` has."""
    if not Topic.objects.filter(story=story).update(judgements=F("judgements") + 1):
        Topic.objects.create(story=story, judgements=1)


def learn(story: Story) -> None:
    """Put the judgements so far to the head of the gallery. The workers see to the far end of a large story."""
    while (topic := Topic.objects.filter(story=story, learnt__lt=F("judgements")).first()) and not _fit(topic):
        pass


def terms_of(entry: Entry) -> dict[str, float]:
    topic = Topic.objects.filter(story=entry.story_id).exclude(model=b"").first()
    if not topic:
        return {}
    inputs = _inputs(topic, _rows([entry.pk]))
    return {name: float(term.sum()) for name, term in _model(topic).terms(inputs.seen, inputs.said).items()}


def _fit_afresh(story: Story) -> None:
    """The words are read and embedded without the lock, and so are read again should they change meanwhile."""
    rest = timedelta(seconds=1 + story.entries.count() / ENTRIES_A_SECOND)
    with transaction.atomic():
        if not (locked := Story.locking(story.pk)):
            return
        topic, _ = Topic.objects.update_or_create(
            story=locked, defaults={"outdated": False, "due_at": timezone.now() + rest}
        )
    try:
        phrases, vector = subject.phrases_of(locked), bytes(topic.vector)
        if phrases != topic.phrases or not vector:
            vector = _embed(locked, phrases)
        while latest := Topic.objects.filter(story=story).first():
            reworded, latest.phrases, latest.vector = vector != bytes(latest.vector), phrases, vector
            if _fit(latest, reworded):
                return
    except BaseException:
        Topic.objects.filter(story=story).update(outdated=True)
        raise


def _embed(story: Story, phrases: list[str]) -> bytes:
    if not (phrases and story.entries.filter(picture__deep_analysis__applied_at__isnull=False).exists()):
        return b""
    if not deep.can_read_text():
        return b""
    from ranking.vision.phrases import embed, open_session

    vector = np.array([1, 0.5], np.float32)[: len(phrases)] @ embed(phrases, open_session())
    return bytes(unit(vector).tobytes())


def _fit(topic: Topic, reworded: bool = False) -> bool:
    """Only the writing holds the story's lock. Returns False, with nothing written, if another fit came first."""
    kept = Entry.objects.filter(story=topic.story_id, verdict=Verdict.KEPT)
    off_topic = Copy.objects.filter(story=topic.story_id, off_topic=True).values("entry")
    picked = _judged(kept.filter(status=Status.PICKED).order_by("-score", "pk"))
    unwanted = _judged(Entry.objects.filter(pk__in=off_topic, status=Status.REJECTED).order_by("-pk"))
    before, topic.model, changed = bytes(topic.model), b"", []
    informed = topic.vector or len(picked) or len(unwanted)
    if before or informed:
        best = list(kept.order_by("-score", "pk").values_list("pk", flat=True)[:SAMPLE])
        head = kept.order_by("-overall", "pk").values_list("pk", flat=True)[:HEAD]
        inputs = _inputs(topic, _rows({*best, *head}))
        if informed:
            sample = np.isin([row.pk for row in inputs.rows], best) & inputs.seen.any(axis=1)
            vector = np.frombuffer(topic.vector, np.float32) if topic.vector else None
            model = Relevance.fit(vector, inputs.seen[sample], inputs.said[sample], picked, unwanted)
            topic.model = archive.dumps(model)
        changed = _factors(topic, inputs)
    values = {name: getattr(topic, name) for name in ("phrases", "vector", "model")}
    if changed or topic.model != before:
        values["applied_to"] = 0  # which also puts right an entry that has changed since it was read
    with transaction.atomic():
        Story.locking(topic.story_id)
        unchanged = Topic.objects.filter(pk=topic.pk, fitted_at=topic.fitted_at)
        if not unchanged.update(learnt=topic.judgements, fitted_at=timezone.now(), **values):
            return False
        update_rows(Entry, ["relevance"], changed)
        if changed and (reworded or topic.learnt < topic.judgements):
            EntryChange.objects.create(story_id=topic.story_id, entry=0, rescored=True)
    return True


def _judged(entries: QuerySet[Entry]) -> np.ndarray:
    ids = list(entries.values_list("pk", flat=True)[:MAX_JUDGED])
    seen = deep.embeddings_of([row.picture for row in _rows(ids)])
    return seen[seen.any(axis=1)]


@transaction.atomic
def _apply_next(story: Story) -> bool:
    """One batch, if the model has yet to reach every entry."""
    Story.locking(story.pk)
    if not (topic := Topic.objects.filter(story=story, applied_to__isnull=False).first()):
        return False
    # In the order of an index, so that a batch does not sort the whole story.
    later = Entry.objects.filter(story=story, stack__gt=topic.applied_to).order_by("stack")
    stacks = dict(later.values_list("pk", "stack")[:BATCH_SIZE])
    _apply(topic, list(stacks))
    Topic.objects.filter(story=story).update(applied_to=max(stacks.values()) if len(stacks) == BATCH_SIZE else None)
    return True


def _rows(entry_ids: Collection[int]) -> list[Row]:
    rows = prepared.fetch(lambda: Entry.objects.filter(pk__in=entry_ids).order_by("picture").values_list(*Row._fields))
    return list(map(Row._make, rows))


def _inputs(topic: Topic, rows: Sequence[Row]) -> Inputs:
    stems, posted = subject.stems_of(topic.phrases), [row.pk for row in rows if row.posts is not None]
    wordings = search_index.wordings_of(posted if stems else [])

    def said(row: Row) -> float:
        """The share of the subject's words that its posts have, doubled if they are a hundred or more."""
        if row.pk not in wordings:
            return math.nan
        words, posts = f" {wordings[row.pk]} ", (row.posts or 0) + (row.copy_posts or 0)
        return sum(f" {stem} " in words for stem in stems) / len(stems) * min(2, 1 + math.log10(max(posts, 1)) / 2)

    return Inputs(list(rows), deep.embeddings_of([row.picture for row in rows]), np.array(list(map(said, rows))))


def _model(topic: Topic) -> Relevance:
    return _load(bytes(topic.model))


_load = lru_cache(maxsize=32)(partial(archive.loads, Relevance))


def _apply(topic: Topic, entry_ids: Collection[int]) -> None:
    inputs = _inputs(topic, _rows(entry_ids))
    update_rows(Entry, ["relevance"], _factors(topic, inputs))


def _factors(topic: Topic, inputs: Inputs) -> list[tuple[float, int]]:
    """Each new factor, with its entry."""
    terms = _model(topic).terms(inputs.seen, inputs.said).values() if topic.model else []
    log_odds = np.clip(sum(terms, np.zeros(len(inputs.rows))), -LIMIT, LIMIT)
    factors = zip(np.exp(STEP * np.round(log_odds / STEP)).tolist(), inputs.rows, strict=True)
    return [(factor, row.pk) for factor, row in factors if not math.isclose(factor, row.relevance)]
