"""From a picture's stored features to its verdict and score."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from ranking.learning import archive, scaling, social
from ranking.learning.batch import Batch, Depth
from ranking.learning.flaws import FLAWS, Flaws
from ranking.learning.linear import sigmoid
from ranking.learning.predictions import Predictions, by_depth, widened
from ranking.learning.ranker import Ranker
from ranking.learning.spam import SpamFilter
from ranking.vision import schema
from ranking.vision.shipped import SHIPPED

STARTER = SHIPPED / "starter.npz"
STAMPS = {"format": "2", "analysis": schema.VERSION, "vocabulary": schema.VOCABULARY}
DEEP_STARTER = SHIPPED / "deep_starter.npz"
DEEP_STAMPS = {**STAMPS, "deep_analysis": schema.DEEP_VERSION, "deep_vocabulary": schema.DEEP_VOCABULARY}
# A flawless photograph of this grade scores 0.5, and each grade more adds this much to its log-odds.
MIDDLE_GRADE = 1.0
GRADE_STEP = 1.6
# The most that looking like spam takes off. It starts well before the verdict turns.
SPAM_COST = 2
MIN_REASON = 0.05
MAX_REASONS = 6
# Every photograph pays a little for each fault. One is named only if it costs more than good photographs pay.
MIN_FLAW = 0.5
FAULTS = (*FLAWS, "spam")

# Each reason's wording when it counts for a picture, and when against.
WORDING = {
    "news": ("Looks like a news photograph", "Looks more like a snapshot than a news photograph"),
    "press": ("Has the style of a staff photographer", ""),
    "finish": ("Technically well made", "Technically weak"),
    "concepts": ("Shows subjects common in news photographs", "Shows subjects rare in news photographs"),
    "visual": ("Its framing, size and colour suit print", "Its framing, size or colour count against it"),
    "blur": ("", "Fine detail is soft"),
    "noise": ("", "Grainy"),
    "compression": ("", "Shows compression blocks"),
    "exposure": ("", "Dark, flat or burnt out"),
    "spam": ("", "Resembles a meme, advert or other made-up image"),
    "social": ("Shared by others, or by a widely followed account", ""),
}


@dataclass(frozen=True, eq=False)
class Model:
    spam: SpamFilter
    ranker: Ranker
    flaws: Flaws
    # The same heads, fitted to the deep embedding and labels. A model without them reads the quick analysis alone.
    deep: "Model | None" = None

    @staticmethod
    @cache
    def starter() -> "Model":
        deep = archive.loads(Model, DEEP_STARTER.read_bytes(), **DEEP_STAMPS)
        return replace(Model.loads(STARTER.read_bytes()), deep=deep)

    @classmethod
    def loads(cls, data: bytes) -> "Model":
        return archive.loads(cls, data, **STAMPS)

    def dumps(self) -> bytes:
        return archive.dumps(self, **STAMPS)

    def predict(self, batch: Batch) -> Predictions:
        return by_depth(batch, self._predict, self.deep._predict if self.deep else None)

    def explain(self, batch: Batch) -> list[tuple[str, float]]:
        """For one picture, the weightiest reasons for its score, each with what it adds to the log-odds."""
        if self.deep and batch.depths[0] != Depth.QUICK:
            return self.deep.explain(batch.deepened())
        batch = widened(batch)
        inputs = self.ranker.inputs(batch)
        terms = self._terms(batch, inputs, self.spam.log_odds(batch.features, batch.embeddings))
        reasons = {name: term[0] for name, term in terms.items()} | {"social": social.lift(batch.social)[0]}
        for name, move in self.ranker.tree_terms(inputs[0]).items():
            reasons[name] = GRADE_STEP * move
            reasons["news"] -= reasons[name]
        named = [(name, move) for name, move in reasons.items() if name not in FAULTS or move <= -MIN_FLAW]
        weightiest = sorted(named, key=lambda reason: -abs(reason[1]))[:MAX_REASONS]
        return [(WORDING[name][int(move < 0)], float(move)) for name, move in weightiest if abs(move) >= MIN_REASON]

    def _predict(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        spam_odds = self.spam.log_odds(batch.features, batch.embeddings)
        spam = sigmoid(spam_odds)
        inputs = self.ranker.inputs(batch)
        terms = self._terms(batch, inputs, spam_odds)
        merit = np.sum(list(terms.values()), axis=0)
        score = sigmoid(merit + social.lift(batch.social))
        newsworthy = sigmoid(self.ranker.classifier.predict(inputs)) * (1 - spam)
        flaws = np.sum([terms[flaw] for flaw in FLAWS], axis=0)
        kinds = self.spam.name(batch.features, batch.embeddings, spam)
        return np.array([sigmoid(merit), score, newsworthy, spam, flaws]), kinds

    def _terms(self, batch: Batch, inputs: np.ndarray, spam_odds: np.ndarray) -> dict[str, np.ndarray]:
        """These add up to the log-odds of the plain score."""
        measured = scaling.of(batch.features)
        grades = self.ranker.terms(inputs, batch.embeddings, measured)
        grades["news"] -= MIDDLE_GRADE
        return {
            **{name: GRADE_STEP * grade for name, grade in grades.items()},
            **self.flaws.penalties(measured),
            "spam": -SPAM_COST * sigmoid(spam_odds / 2),
        }
