"""What both methods learn, and how it turns a picture into expected impressions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ranking.learning.interest.articles import NO_LABEL, encode, tidy, trim


def known_mean(values: np.ndarray, fallback: float) -> np.ndarray:
    """Each row's mean over what is not NaN."""
    known = (~np.isnan(values)).sum(axis=1)
    return np.where(known > 0, np.nansum(values, axis=1) / np.maximum(known, 1), fallback)


@dataclass(frozen=True)
class Look:
    """What a picture's numbers add to the logarithm of its impressions."""

    weights: list[float]
    bias: float

    def predict(self, pictures: np.ndarray) -> np.ndarray:
        """NaN for a row of NaN. A picture unlike any in training may move the estimate twentyfold and no more."""
        return (pictures @ np.array(self.weights, np.float32) + self.bias).clip(-3, 3)


@dataclass(frozen=True)
class Estimator:
    words: list[str]
    values: np.ndarray  # of each word; NaN where training never saw it
    centre: float  # the value of a picture with no known label
    label_count: int
    par: float  # what it predicts for the typical article
    cut: bool = False  # words are the first words of labels
    logarithmic: bool = False  # values are log(1 + impressions)
    look: Look | None = None
    deep_look: Look | None = None  # takes its place for a picture that has its deep analysis

    def encode(self, label_lists: Iterable[Sequence[str]]) -> np.ndarray:
        return encode(label_lists, lambda word: self._numbers.get(trim(word) if self.cut else word, NO_LABEL))

    def predict(
        self, labels: np.ndarray, pictures: np.ndarray | None = None, deep: np.ndarray | None = None
    ) -> np.ndarray:
        added = np.zeros(len(labels))
        for look, numbers in ((self.look, pictures), (self.deep_look, deep)):
            if look and numbers is not None:
                found = look.predict(numbers)
                added = np.where(np.isnan(found), added, found)
        return self._impressions(known_mean(self._values_of(labels), self.centre) + added)

    def ratios(self, labels: np.ndarray, pictures: np.ndarray, deep: np.ndarray | None) -> np.ndarray:
        """Against the typical article, which a picture is taken for when nothing is known of it."""
        return np.where(self.covers(labels) | bool(self.look), self.predict(labels, pictures, deep) / self.par, 1.0)

    def covers(self, labels: np.ndarray) -> np.ndarray:
        """Which rows have a known label."""
        return ~np.isnan(self._values_of(labels)).all(axis=1)

    def shared(self, vocabulary: Iterable[str]) -> int:
        """How many of its words these labels reach."""
        return len({*self.encode([label] for label in vocabulary)[:, 0].tolist()} - {NO_LABEL})

    def reasons(self, labels: Sequence[str]) -> list[tuple[str, float]]:
        """One picture's known labels, whole, each with the ratio that it alone would lead one to expect."""
        ratios = self._impressions(self._values_of(self.encode([labels]))[0]) / self.par
        return [(tidy(label), ratio) for label, ratio in zip(labels, ratios.tolist(), strict=False) if ratio >= 0]

    def to_json(self) -> dict[str, Any]:
        pairs = zip(self.words, self.values.tolist(), strict=True)
        return {
            "values": {word: value for word, value in pairs if not np.isnan(value)},
            "looks": [look and vars(look) for look in (self.look, self.deep_look)],
            "settings": {name: getattr(self, name) for name in ("centre", "label_count", "par", "cut", "logarithmic")},
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Estimator":
        values, (look, deep_look) = stored["values"], (look and Look(**look) for look in stored["looks"])
        return cls(list(values), np.array([*values.values()]), look=look, deep_look=deep_look, **stored["settings"])

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    def _values_of(self, labels: np.ndarray) -> np.ndarray:
        # NO_LABEL is -1, and so picks the NaN at the end.
        return np.append(self.values, np.nan)[labels[:, : self.label_count]]

    def _impressions(self, values: np.ndarray) -> np.ndarray:
        return np.expm1(values).clip(0) if self.logarithmic else values
