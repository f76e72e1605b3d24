from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ranking.errors import Refusal
from ranking.learning.batch import Batch, Depth
from ranking.learning.concepts import Concepts

HELD_OUT_SHARE = 0.3
FOLDS = 5
MIN_TRAINING, MIN_DECIDED, MIN_A_SIDE = 30, 10, 3
# The group of every picture that was voted on. Any other group is a story in which editors chose among pictures.
VOTED = 0
# What a decision counts for, in votes. Passing a picture over says less than rejecting it.
DECIDED, PASSED_OVER = 1.0, 0.5


@dataclass(frozen=True, eq=False)
class Graded:
    """Pictures with their ground truth, a row each."""

    batch: Batch
    share: np.ndarray  # of yes votes
    label: np.ndarray  # 1 or 0 where agreement is clear, and otherwise NaN
    votes: np.ndarray  # how many the share rests on
    group: np.ndarray  # shares can be compared only within one, since each story has its own bar for a pick

    def __len__(self) -> int:
        return len(self.batch)

    @property
    def relevant(self) -> np.ndarray:
        return self.share > 0.5

    @property
    def clear(self) -> np.ndarray:
        return ~np.isnan(self.label)

    @property
    def voted(self) -> np.ndarray:
        return self.group == VOTED

    def take(self, rows: np.ndarray) -> "Graded":
        return Graded(self.batch.take(rows), self.share[rows], self.label[rows], self.votes[rows], self.group[rows])

    def deepened(self) -> "Graded":
        """Those with a deep analysis, as deep heads take them."""
        rows = self.batch.depths != Depth.QUICK
        return replace(self.take(rows), batch=self.batch.deepened(rows))

    def concepts(self, rows: np.ndarray | slice = slice(None)) -> Concepts:
        """The concept probabilities, from the pictures that are known to have news quality or to lack it."""
        known = np.arange(len(self))[rows][self.clear[rows]]
        return Concepts.fit([self.batch.labels[row] for row in known], self.label[known] == 1)

    def concept_sums(self) -> np.ndarray:
        """Each picture's sums as a new picture would get them: from probabilities that its own label is not in."""
        sums = np.zeros((len(self), 2))
        for others, fold in folds(len(self)):
            sums[fold] = self.concepts(others).sums([self.batch.labels[row] for row in fold])
        return sums


@dataclass(frozen=True, eq=False)
class Corrections:
    """Editors' spam verdicts, with a sample of the pictures whose verdicts they left alone."""

    batch: Batch
    spam: np.ndarray
    others: Batch

    def deepened(self) -> "Corrections | None":
        """Those with a deep analysis, as deep heads take them."""
        rows, other_rows = (batch.depths != Depth.QUICK for batch in (self.batch, self.others))
        if not rows.any():
            return None
        batch = self.batch.deepened(rows)
        return Corrections(
            batch, self.spam[rows], self.others.deepened(other_rows) if other_rows.any() else batch.take([])
        )


def check(labels: np.ndarray, decided: int = 0) -> None:
    """Refuse a training side that nothing can be learnt from. `decided` of its labels are from editors' decisions."""
    if len(labels) < MIN_TRAINING and decided < MIN_DECIDED:
        raise Refusal(
            f"Retraining needs {MIN_TRAINING} graded pictures to learn from, besides those held out for testing, "
            f"and has {len(labels) - decided}. Or it needs {MIN_DECIDED} that were picked, rejected or passed over "
            f"in stories with a pick, and has {decided}. Pick and reject a few more, or vote on 100 pictures."
        )
    for value, word, remedy in ((1, "yes", "picks or reference photos"), (0, "no", "rejections or a random campaign")):
        if (count := int((labels == value).sum())) < MIN_A_SIDE:
            raise Refusal(
                f"The answers go too much one way: retraining needs {MIN_A_SIDE} pictures with a clear “{word}”, "
                f"besides those held out for testing, and has {count}. Add {remedy}."
            )


def centred(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """With each group moved to the mean of all, so that only differences within a group can be learnt."""
    moved = values.copy()
    for rows in np.unique(group)[:, None] == group:
        moved[rows] += values.mean(axis=0) - values[rows].mean(axis=0)
    return moved


def folds(count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows outside and inside each fold."""
    places = np.random.default_rng(0).permutation(count) % FOLDS
    for fold in range(min(FOLDS, count)):
        yield np.flatnonzero(places != fold), np.flatnonzero(places == fold)
