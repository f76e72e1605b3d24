"""What both methods learn, and how it turns a picture into expected impressions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ranking.learning.interest.articles import NO_LABEL, encode


def known_mean(values: np.ndarray, fallback: float) -> np.ndarray:
    """Each row's mean over what is not NaN."""
    known = (~np.isnan(values)).sum(axis=1)
    return np.where(known > 0, np.nansum(values, axis=1) / np.maximum(known, 1), fallback)


@dataclass(frozen=True)
class Estimator:
    words: list[str]
    values: np.ndarray  # of each word; NaN where training never saw it
    centre: float  # the value of a picture with no known label
    label_count: int
    logarithmic: bool = False  # values are log(1 + impressions)
    weights: np.ndarray | None = None  # on a picture's numbers
    bias: float = 0.0

    @property
    def prior(self) -> float:
        """The publisher's typical article, on the same footing as the estimates."""
        return float(self._impressions(np.array(self.centre))) or 1.0  # estimates are divided by it

    def encode(self, label_lists: Iterable[Sequence[str]]) -> np.ndarray:
        return encode(label_lists, lambda word: self._numbers.get(word, NO_LABEL))

    def predict(self, labels: np.ndarray, pictures: np.ndarray | None = None) -> np.ndarray:
        estimates = known_mean(self._values_of(labels), self.centre)
        if self.weights is not None and pictures is not None:
            # A picture unlike any in training may move the estimate twentyfold and no more.
            estimates += np.nan_to_num(pictures @ self.weights + self.bias).clip(-3, 3)
        return self._impressions(estimates)

    def covers(self, labels: np.ndarray) -> np.ndarray:
        """Which rows have a known label."""
        return ~np.isnan(self._values_of(labels)).all(axis=1)

    def reasons(self, row: np.ndarray) -> list[tuple[str, float]]:
        """One picture's known labels, each with the impressions that it alone would lead one to expect."""
        worth = self._impressions(self._values_of(row[None])[0])
        return [(self.words[code], float(value)) for code, value in zip(row, worth, strict=False) if value >= 0]

    def to_json(self) -> dict[str, Any]:
        pairs = zip(self.words, self.values.tolist(), strict=True)
        return {
            "values": {word: value for word, value in pairs if not np.isnan(value)},
            "weights": None if self.weights is None else self.weights.tolist(),
            **{name: getattr(self, name) for name in ("centre", "label_count", "logarithmic", "bias")},
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Estimator":
        values, weights = stored["values"], stored["weights"]
        arrays: dict[str, Any] = {
            "values": np.array([*values.values()]),
            "weights": weights and np.array(weights, np.float32),
        }
        return cls(words=list(values), **stored | arrays)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    def _values_of(self, labels: np.ndarray) -> np.ndarray:
        # NO_LABEL is -1, and so picks the NaN at the end.
        return np.append(self.values, np.nan)[labels[:, : self.label_count]]

    def _impressions(self, values: np.ndarray) -> np.ndarray:
        return np.expm1(values).clip(0) if self.logarithmic else values
