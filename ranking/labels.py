"""Concept labels: the phrases of a vocabulary that lie nearest a picture's deep embedding.

The quick analysis guesses at them with a linear head. Its labels serve until the deep ones come, and stored models
read them.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ranking.learning import archive
from ranking.vision.schema import DEEP_VERSION, DEEP_VOCABULARY, VERSION, VOCABULARY
from ranking.vision.shipped import SHIPPED

HEAD = SHIPPED / "labels.npz"
STAMPS = {"analysis": VERSION, "vocabulary": VOCABULARY}
DEEP_HEAD = SHIPPED / "deep_labels.npz"
DEEP_STAMPS = {"analysis": DEEP_VERSION, "vocabulary": DEEP_VOCABULARY}
MAX_LABELS = 8
MIN_SHARE = 0.015


@dataclass(frozen=True, eq=False)
class Labeller:
    names: np.ndarray
    weights: np.ndarray
    bias: np.ndarray

    @staticmethod
    @cache
    def shipped() -> "Labeller":
        """For the quick embedding."""
        return archive.loads(Labeller, HEAD.read_bytes(), **STAMPS).astype(np.float32)

    @staticmethod
    @cache
    def deep() -> "Labeller":
        return archive.loads(Labeller, DEEP_HEAD.read_bytes(), **DEEP_STAMPS).astype(np.float32)

    def astype(self, kind: type) -> "Labeller":
        return Labeller(self.names, self.weights.astype(kind), self.bias)

    def label(self, embedding: np.ndarray) -> list[tuple[str, float]]:
        """The likeliest labels, each with its share of the belief. There is always at least one."""
        logits = embedding.astype(np.float32) @ self.weights + self.bias
        shares = np.exp(logits - logits.max())
        shares /= shares.sum()
        best = np.argsort(-shares)[:MAX_LABELS]
        least = min(MIN_SHARE, shares.max())
        return [(str(self.names[place]), round(float(shares[place]), 3)) for place in best if shares[place] >= least]
