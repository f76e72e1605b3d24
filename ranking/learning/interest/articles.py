"""One publisher's articles as arrays."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, islice

import numpy as np

MAX_LABELS = 10
NO_LABEL = -1


def tidy(label: str) -> str:
    """'Indian_Elephant' is 'indian elephant'."""
    return " ".join(label.replace("_", " ").split()).strip(",;:. ").lower()[:100]


def trim(label: str) -> str:
    """The paper's cut: 'Football equipment and supplies' is 'football'. It changes meanings, and so is never shown."""
    return tidy(label).partition(" ")[0].strip(",;:.").casefold()


def typical(impressions: np.ndarray) -> float:
    """The geometric mean, which one viral article cannot carry."""
    return float(np.exp(logarithms(impressions).mean()))


def logarithms(impressions: np.ndarray) -> np.ndarray:
    """An article that nobody opened counts as opened once."""
    return np.log(np.maximum(impressions, 1))


def encode(label_lists: Iterable[Sequence[str]], number_of: Callable[[str], int]) -> np.ndarray:
    """A row of label numbers a list, likeliest first."""
    number = cache(lambda label: number_of(word) if (word := tidy(label)) else NO_LABEL)
    lists = iter(label_lists)
    blocks: list[np.ndarray] = [np.empty((0, MAX_LABELS), np.int32)]
    # In blocks, since a million lists alive at once keep the garbage collector busy.
    while block := [labels[:MAX_LABELS] for labels in islice(lists, 2000)]:
        filled = np.arange(MAX_LABELS) < np.array([len(labels) for labels in block])[:, None]
        codes = np.full(filled.shape, NO_LABEL, np.int32)
        codes[filled] = np.fromiter(map(number, chain.from_iterable(block)), np.int32)
        blocks.append(_without_repeats(codes))
    return np.concatenate(blocks)


def _without_repeats(codes: np.ndarray) -> np.ndarray:
    """A repeat leaves a gap, so column k stays the k-th label."""
    for place in range(1, MAX_LABELS):
        codes[(codes[:, :place] == codes[:, place, None]).any(axis=1), place] = NO_LABEL
    return codes


@dataclass(frozen=True)
class Articles:
    words: list[str]  # whole labels, unless `cut`
    labels: np.ndarray  # indices into words
    impressions: np.ndarray
    days: np.ndarray  # since any fixed day; NaN where undated
    pictures: np.ndarray | None = None  # a row of numbers for each article's picture; all NaN where it has none
    deep: np.ndarray | None = None  # the same, with the deep analysis
    cut: bool = False

    @classmethod
    def build(
        cls,
        labels: Iterable[Sequence[str]],
        impressions: Sequence[float],
        days: Sequence[float | None] | None = None,
        pictures: np.ndarray | None = None,
        deep: np.ndarray | None = None,
    ) -> "Articles":
        numbers: dict[str, int] = {}
        codes = encode(labels, lambda word: numbers.setdefault(word, len(numbers)))
        dated = np.full(len(codes), np.nan) if days is None else np.array(days, float)
        return cls(list(numbers), codes, np.array(impressions, float), dated, pictures, deep)

    def __len__(self) -> int:
        return len(self.impressions)

    def __getitem__(self, rows: np.ndarray) -> "Articles":
        pictures, deep = (None if numbers is None else numbers[rows] for numbers in (self.pictures, self.deep))
        return Articles(
            self.words, self.labels[rows], self.impressions[rows], self.days[rows], pictures, deep, self.cut
        )

    def trimmed(self) -> "Articles":
        """With each label cut to its first word."""
        if self.cut:
            return self
        numbers: dict[str, int] = {}
        codes = [numbers.setdefault(trim(word), len(numbers)) for word in self.words]
        labels = _without_repeats(np.array([*codes, NO_LABEL], np.int32)[self.labels])
        return replace(self, words=list(numbers), labels=labels, cut=True)

    def within(self, days: int | None) -> np.ndarray:
        """Which are of the last so many days. Undated articles cannot be shown to be older, and count."""
        if not days or np.isnan(self.days).all():
            return np.ones(len(self), bool)
        return ~(self.days <= np.nanmax(self.days) - days)

    def latest(self, days: int | None) -> "Articles":
        return self[self.within(days)] if days else self

    def tally(self, values: np.ndarray, label_count: int) -> tuple[np.ndarray, np.ndarray]:
        """For each word, the sum of `values` over the articles that have it, and how many they are."""
        codes = self.labels[:, :label_count]
        rows, places = np.nonzero(codes != NO_LABEL)
        words = codes[rows, places]
        return np.bincount(words, values[rows], len(self.words)), np.bincount(words, minlength=len(self.words))
