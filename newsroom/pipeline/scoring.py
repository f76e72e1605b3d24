"""What a model makes of a story's stacks: each copy's scores and objection, and the copy that is shown."""

from collections.abc import Collection, Container, Mapping
from typing import NamedTuple, Protocol

import numpy as np

from newsroom.models import Entry, Status, Story, Verification
from newsroom.models.entries import NEWS_QUALITY
from newsroom.pipeline import verdicts
from ranking import predicting, prepared
from ranking.learning.batch import Depth
from ranking.learning.spam import KINDS
from ranking.predicting import Stored
from ranking.vision import schema

# Once the deep analysis has called this many copies of a picture spam, the rest are not looked at.
MAX_DEEP_COPIES = 3
LEADING = 64  # copies of a stack, by merit, among which the best is looked for first


class Scorable(Protocol):
    """What scoring needs to know of a stack's copies and posts in one story."""

    @property
    def facts(self) -> list[verdicts.CopyFacts]: ...
    @property
    def muted(self) -> bool: ...
    @property
    def marked(self) -> bool: ...
    def social(self, picture: int) -> predicting.Social: ...


class Prediction(NamedTuple):
    score: float
    plain: float
    newsworthy: float
    kind: str  # of spam, or ""
    faces: int
    plainly_spam: bool = False

    @property
    def news(self) -> bool:
        return self.newsworthy >= NEWS_QUALITY


class ScoredStack(NamedTuple):
    shown: int
    best: int  # the one that would be shown if none were pinned
    # Both by picture.
    predictions: dict[int, Prediction]
    objections: dict[int, str]
    stored: Stored | None  # the analyses that the shown copy was scored by
    provisional: bool  # that copy is to have a deep analysis, and has none yet

    @property
    def kind(self) -> str:
        return self.objections[self.shown]

    @property
    def labels(self) -> list[str]:
        return (self.stored.deep_labels or self.stored.labels) if self.stored else []


class Judged(NamedTuple):
    shown: int
    best: int
    objections: dict[int, str]
    looked_at: list[int]  # the copies whose own deep analyses count
    provisional: bool


class Part(NamedTuple):
    """A stack with only some of its copies."""

    whole: Scorable
    facts: list[verdicts.CopyFacts]
    muted: bool
    marked: bool

    def social(self, picture: int) -> predicting.Social:
        return self.whole.social(picture)


def score_leading(story: Story, stacks: Mapping[int, Scorable], wanted: Collection[int]) -> dict[int, ScoredStack]:
    """As `score_stacks`, but a large stack's lesser copies are left out unless they are `wanted` or could be shown."""
    parts, leading = {}, {}
    for stack, held in stacks.items():
        if len(facts := held.facts) > LEADING:
            visible = sorted((c for c in facts if not (c.hidden or c.manipulated)), key=lambda c: (-c.merit, c.picture))
            leading[stack] = {copy.picture for copy in visible[:LEADING]}
            facts = [c for c in facts if c.picture in leading[stack] or c.picture in wanted or _is_decided(c)]
        parts[stack] = Part(held, facts, held.muted, held.marked)
    scored = score_stacks(story, parts)
    unsure = {
        stack: stacks[stack]
        for stack, found in scored.items()
        if stack in leading
        and (
            found.best not in leading[stack]
            or found.objections[found.best] not in ("", "muted", *verdicts.DISCREDITING)
        )
    }
    return scored | score_stacks(story, unsure) if unsure else scored


def _is_decided(copy: verdicts.CopyFacts) -> bool:
    unchecked = (copy.status, copy.verification) == (Status.UNDECIDED, Verification.UNCHECKED)
    return bool(copy.override) or copy.chosen or copy.manipulated or not unchecked


def score_stacks(story: Story, stacks: Mapping[int, Scorable], key: str = "") -> dict[int, ScoredStack]:
    """By stack, under the model with this key or else the story's."""
    copies = {
        stack: facts for stack, held in stacks.items() if (facts := held.facts) and not all(c.hidden for c in facts)
    }
    stack_of = {copy.picture: stack for stack, members in copies.items() for copy in members}

    def predict(rows: Mapping[int, Stored]) -> dict[int, Prediction]:
        return _predict(key or story.scored_with, rows, [stacks[stack_of[p]].social(p) for p in rows])

    stored = predicting.features_of(list(stack_of))
    own = predict(stored) | _as_before(story, {p: stack for p, stack in stack_of.items() if p not in stored})
    deep = {picture for picture, row in stored.items() if row.depth}
    quick = own | predict({p: _quick(stored[p]) for p in deep if len(copies[stack_of[p]]) > 1})
    judged = {stack: _judge(story, stacks[stack], members, quick, own, deep) for stack, members in copies.items()}

    borrowed: dict[int, Stored] = {}
    for stack, members in copies.items():
        if len(members) > 1:
            borrowed |= _lend(judged[stack], {c.picture: stored[c.picture] for c in members if c.picture in stored})
    own, stored = own | predict(borrowed), stored | borrowed

    scored = {}
    for stack, (shown, best, against, _, provisional) in judged.items():
        predictions = {copy.picture: own[copy.picture] for copy in copies[stack]}
        row = stored.get(shown)
        scored[stack] = ScoredStack(shown, best, predictions, against, row, provisional and row is not None)
    return scored


def _judge(
    story: Story,
    held: Scorable,
    members: list[verdicts.CopyFacts],
    quick: Mapping[int, Prediction],
    own: Mapping[int, Prediction],
    deep: Container[int],
) -> Judged:
    """The quick verdicts choose a copy, and its deep verdict replaces its quick one. If that is spam, choose again.

    No other copy's deep analysis counts, since it has one only by having arrived first.
    """
    kinds = {copy.picture: quick[copy.picture].kind for copy in members}
    looked_at: list[int] = []
    while True:
        against = verdicts.objections(story, members, kinds, held.muted, held.marked)
        shown, best = verdicts.choose(members, against)
        if shown in looked_at or shown not in deep:
            break
        looked_at.append(shown)
        if (kind := own[shown].kind) == kinds[shown]:
            break
        kinds[shown] = kind
        if kind and len(looked_at) == MAX_DEEP_COPIES:
            kinds = {picture: before or kind for picture, before in kinds.items()}
    wasted = against[shown] and quick[shown].plainly_spam
    return Judged(shown, best, against, looked_at, not (shown in deep or wasted))


def _lend(judged: Judged, stored: Mapping[int, Stored]) -> dict[int, Stored]:
    """The shown copy's deep analysis stands for the others'.

    While a better copy waits for its own, any will do, so that the score does not swing back and forth.
    """
    lenders = (row for picture, row in stored.items() if row.depth and (judged.provisional or picture == judged.shown))
    others = {picture: _quick(row) for picture, row in stored.items() if picture not in judged.looked_at}
    if (lender := next(lenders, None)) is None:
        return others
    lent = lender._replace(depth=Depth.BORROWED)
    return {p: lent._replace(features=r.features, embedding=r.embedding, labels=r.labels) for p, r in others.items()}


def _quick(row: Stored) -> Stored:
    return Stored(row.features, row.embedding, row.labels)


def _predict(key: str, rows: Mapping[int, Stored], social: list[predicting.Social]) -> dict[int, Prediction]:
    if not rows:
        return {}
    batch = predicting.batch_of(list(rows.values()), social)
    found = predicting.load(key).predict(batch)
    faces = np.nan_to_num(batch.features[:, schema.FEATURES.index("faces")]).astype(int)
    numbers = found.score.tolist(), found.plain.tolist(), found.newsworthy.tolist()
    columns = *numbers, found.kind, faces.tolist(), found.plainly_spam.tolist()
    return dict(zip(rows, map(Prediction._make, zip(*columns, strict=True)), strict=True))


def _as_before(story: Story, stack_of: Mapping[int, int]) -> dict[int, Prediction]:
    """A picture that waits to be analysed again by this release keeps what its stack's entry says."""
    stacks = set(stack_of.values())
    entries = prepared.fetch(lambda: Entry.objects.filter(story=story, stack__in=stacks))
    before = {
        e.stack_id: Prediction(e.score, e.plain, e.newsworthy, e.kind if e.kind in KINDS else "", e.faces)
        for e in entries
    }
    return {picture: before.get(stack, Prediction(0, 0, 0, "", 0)) for picture, stack in stack_of.items()}
