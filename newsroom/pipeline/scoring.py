"""What a model makes of a story's stacks: each copy's scores and objection, and the copy that is shown."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

import numpy as np

from newsroom.models import Entry, Story
from newsroom.models.entries import NEWS_QUALITY
from newsroom.pipeline import verdicts
from ranking import predicting
from ranking.learning.spam import KINDS
from ranking.vision import schema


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

    @property
    def news(self) -> bool:
        return self.newsworthy >= NEWS_QUALITY


class ScoredStack(NamedTuple):
    shown: int
    best: int  # the one that would be shown if none were pinned
    # Both by picture.
    predictions: dict[int, Prediction]
    objections: dict[int, str]

    @property
    def kind(self) -> str:
        return self.objections[self.shown]


def score_stacks(story: Story, stacks: Mapping[int, Scorable], key: str = "") -> dict[int, ScoredStack]:
    """By stack, under the model with this key or else the story's."""
    copies = {
        stack: facts for stack, held in stacks.items() if (facts := held.facts) and not all(c.hidden for c in facts)
    }
    stack_of = {copy.picture: stack for stack, members in copies.items() for copy in members}
    predictions = _predict(key or story.scored_with, {p: stacks[stack].social(p) for p, stack in stack_of.items()})
    predictions |= _as_before(story, {p: stack for p, stack in stack_of.items() if p not in predictions})
    scored = {}
    for stack, members in copies.items():
        own = {copy.picture: predictions[copy.picture] for copy in members}
        spam = {picture: prediction.kind for picture, prediction in own.items()}
        against = verdicts.objections(story, members, spam, stacks[stack].muted, stacks[stack].marked)
        scored[stack] = ScoredStack(*verdicts.choose(members, against), own, against)
    return scored


def _predict(key: str, social: Mapping[int, predicting.Social]) -> dict[int, Prediction]:
    features = predicting.features_of(list(social))
    if not features:
        return {}
    batch = predicting.batch_of(list(features.values()), [social[picture] for picture in features])
    found = predicting.load(key).predict(batch)
    faces = np.nan_to_num(batch.features[:, schema.FEATURES.index("faces")]).astype(int)
    columns = found.score.tolist(), found.plain.tolist(), found.newsworthy.tolist(), found.kind, faces.tolist()
    return dict(zip(features, map(Prediction._make, zip(*columns, strict=True)), strict=True))


def _as_before(story: Story, stack_of: Mapping[int, int]) -> dict[int, Prediction]:
    """A picture that waits to be analysed again by this release keeps what its stack's entry says."""
    entries = Entry.objects.filter(story=story, stack__in=set(stack_of.values()))
    before = {
        e.stack_id: Prediction(e.score, e.plain, e.newsworthy, e.kind if e.kind in KINDS else "", e.faces)
        for e in entries
    }
    return {picture: before.get(stack, Prediction(0, 0, 0, "", 0)) for picture, stack in stack_of.items()}
