from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from ranking.vision.schema import FEATURES, PALETTE

# The paper's #RT, #FL, #UN and #DD.
SOCIAL = ("reposts", "followers", "posts", "copy_posts")

Rows = Sequence[int] | np.ndarray | slice


class Depth(IntEnum):
    QUICK = 0  # no deep analysis
    BORROWED = 1  # that of another copy of the picture
    OWN = 2


@dataclass(frozen=True, eq=False)
class Deep:
    """Deep analyses, a row for each picture. Where its depth is QUICK, a row has zeros and no labels."""

    embeddings: np.ndarray
    labels: list[list[str]]
    depths: np.ndarray

    def take(self, rows: Rows) -> "Deep":
        return Deep(self.embeddings[rows], _taken(self.labels, rows), self.depths[rows])


@dataclass(frozen=True, eq=False)
class Batch:
    """The stored numbers of some pictures, a row each. NaN marks what is not known."""

    features: np.ndarray  # columns as in schema.FEATURES
    embeddings: np.ndarray
    labels: list[list[str]]
    social: np.ndarray  # columns as in SOCIAL
    deep: Deep | None = None
    palettes: np.ndarray | None = None  # what a deepened batch keeps of the quick embeddings

    def __len__(self) -> int:
        return len(self.features)

    @property
    def depths(self) -> np.ndarray:
        return self.deep.depths if self.deep else np.full(len(self), Depth.QUICK)

    @property
    def best_labels(self) -> list[list[str]]:
        """The deep labels where there are any. Their vocabulary includes the quick one."""
        if not self.deep:
            return self.labels
        return [deep or quick for deep, quick in zip(self.deep.labels, self.labels, strict=True)]

    def take(self, rows: Rows) -> "Batch":
        """Picked by their numbers, by a mask or by a slice, which copies no array."""
        labels, deep = _taken(self.labels, rows), self.deep.take(rows) if self.deep else None
        palettes = None if self.palettes is None else self.palettes[rows]
        return Batch(self.features[rows], self.embeddings[rows], labels, self.social[rows], deep, palettes)

    def deepened(self, indices: Rows = slice(None)) -> "Batch":
        """These rows as deep heads take them: with the deep embedding and labels in place of the quick."""
        assert self.deep
        palettes = self.embeddings[:, PALETTE]
        return Batch(self.features, self.deep.embeddings, self.deep.labels, self.social, None, palettes).take(indices)

    def columns(self, names: Sequence[str]) -> np.ndarray:
        return self.features[:, [FEATURES.index(name) for name in names]]


def _taken(labels: list[list[str]], rows: Rows) -> list[list[str]]:
    return [labels[row] for row in np.arange(len(labels))[rows].tolist()]
