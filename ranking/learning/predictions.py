"""What a model says of some pictures, and how its quick and deep heads share them out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ranking.learning.batch import Batch, Depth, Rows
from ranking.learning.spam import PLAIN_THRESHOLD

# Rows predicted at once: few enough that the work stays in the processor's cache.
CHUNK = 512
NUMBERS = ("plain", "score", "newsworthy", "spam", "flaws")


@dataclass(frozen=True, eq=False)
class Predictions:
    plain: np.ndarray  # news quality of the picture alone, 0 to 1
    score: np.ndarray  # the same with its social signals
    newsworthy: np.ndarray  # a probability, from the yes-or-no classifier
    spam: np.ndarray  # a probability; above spam.THRESHOLD the picture is set aside
    flaws: np.ndarray  # the part of plain's log-odds that technical flaws cost, never above 0
    kind: list[str]  # one of spam.KINDS, or "" for a picture that is kept
    deep: np.ndarray  # whether the score comes from a deep analysis

    @property
    def plainly_spam(self) -> np.ndarray:
        """Whether the quick analysis is so sure that a deep one would be wasted."""
        return ~self.deep & (self.spam > PLAIN_THRESHOLD)


# Gives a row for each of NUMBERS, and the kinds.
Heads = Callable[[Batch], tuple[np.ndarray, np.ndarray]]


def by_depth(batch: Batch, quick: Heads, deep: Heads | None) -> Predictions:
    """Each row from the deepest heads that can read it."""
    depths = batch.depths if deep else np.full(len(batch), Depth.QUICK)
    numbers, kinds = np.empty((len(NUMBERS), len(batch))), np.full(len(batch), "", object)
    for rows in _chunks(depths != Depth.OWN):
        numbers[:, rows], kinds[rows] = quick(widened(replace(batch, deep=None).take(rows)))
    for rows in _chunks(depths != Depth.QUICK):
        assert deep
        found, named = deep(widened(batch.deepened(rows)))
        # A caption added to a copy does not show in the embedding of another copy.
        own, spam = depths[rows] == Depth.OWN, NUMBERS.index("spam")
        found[spam] = np.where(own, found[spam], numbers[spam, rows])
        numbers[:, rows], kinds[rows] = found, np.where(own, named, kinds[rows])
    return Predictions(**dict(zip(NUMBERS, numbers, strict=True)), kind=kinds.tolist(), deep=depths != Depth.QUICK)


def widened(batch: Batch) -> Batch:
    return replace(batch, embeddings=batch.embeddings.astype(np.float32, copy=False))


def _chunks(mask: np.ndarray) -> Sequence[Rows]:
    if mask.all():
        return [slice(start, start + CHUNK) for start in range(0, len(mask), CHUNK)]
    rows = np.flatnonzero(mask)
    return [rows[start : start + CHUNK] for start in range(0, len(rows), CHUNK)]
