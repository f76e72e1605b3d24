"""A guess that a picture shows death, injury or nudity. It is made from phrases, and from no such picture."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from ranking.labels import DEEP_STAMPS, Labeller
from ranking.learning import archive
from ranking.vision.shipped import SHIPPED

HEAD = SHIPPED / "sensitive.npz"


@dataclass(frozen=True, eq=False)
class Sensitive:
    # A column for each phrase.
    distressing: np.ndarray
    harmless: np.ndarray  # what looks much like it, beside the labels
    threshold: np.ndarray

    @staticmethod
    @cache
    def shipped() -> "Sensitive":
        return archive.loads(Sensitive, HEAD.read_bytes(), **DEEP_STAMPS)

    def margins(self, embeddings: np.ndarray) -> np.ndarray:
        """How much nearer each picture is to the distressing phrases than to all the others."""
        rows, others = embeddings.astype(np.float32), np.hstack([self.harmless, Labeller.deep().weights])
        return np.logaddexp.reduce(rows @ self.distressing, axis=1) - np.logaddexp.reduce(rows @ others, axis=1)

    def guess(self, embeddings: np.ndarray) -> np.ndarray:
        return self.margins(embeddings) > self.threshold
