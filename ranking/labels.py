"""Concept labels, read off the embedding by a linear head that learnt them from a far larger model."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ranking.learning import archive
from ranking.vision.schema import VERSION, VOCABULARY
from ranking.vision.shipped import SHIPPED

HEAD = SHIPPED / "labels.npz"
STAMPS = {"analysis": VERSION, "vocabulary": VOCABULARY}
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
        stored = archive.loads(Labeller, HEAD.read_bytes(), **STAMPS)
        return Labeller(stored.names, stored.weights.astype(np.float32), stored.bias)

    def dumps(self) -> bytes:
        return archive.dumps(Labeller(self.names, self.weights.astype(np.float16), self.bias), **STAMPS)

    def label(self, embedding: np.ndarray) -> list[tuple[str, float]]:
        """The likeliest labels, each with its share of the belief. There is always at least one."""
        logits = embedding.astype(np.float32) @ self.weights + self.bias
        shares = np.exp(logits - logits.max())
        shares /= shares.sum()
        best = np.argsort(-shares)[:MAX_LABELS]
        least = min(MIN_SHARE, shares.max())
        return [(str(self.names[place]), round(float(shares[place]), 3)) for place in best if shares[place] >= least]
