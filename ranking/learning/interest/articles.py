"""One publisher's articles as arrays."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice

import numpy as np

MAX_LABELS = 10
NO_LABEL = -1


def trim(label: str) -> str:
    """'Football equipment and supplies' is 'football'."""
    words = label.replace("_", " ").split(maxsplit=1)
    return words[0].strip(",;:.").casefold()[:100] if words else ""


def encode(label_lists: Iterable[Sequence[str]], number_of: Callable[[str], int]) -> np.ndarray:
    """A row of label numbers a list, likeliest first. A repeat leaves a gap, so column k stays the k-th label."""
    number = cache(lambda label: number_of(word) if (word := trim(label)) else NO_LABEL)
    lists = iter(label_lists)
    blocks: list[np.ndarray] = [np.empty((0, MAX_LABELS), np.int32)]
    # In blocks, since a million lists alive at once keep the garbage collector busy.
    while block := [labels[:MAX_LABELS] for labels in islice(lists, 2000)]:
        filled = np.arange(MAX_LABELS) < np.array([len(labels) for labels in block])[:, None]
        codes = np.full(filled.shape, NO_LABEL, np.int32)
        codes[filled] = np.fromiter(map(number, chain.from_iterable(block)), np.int32)
        for place in range(1, MAX_LABELS):
            codes[(codes[:, :place] == codes[:, place, None]).any(axis=1), place] = NO_LABEL
        blocks.append(codes)
    return np.concatenate(blocks)


@dataclass(frozen=True)
class Articles:
    words: list[str]
    labels: np.ndarray  # indices into words
    impressions: np.ndarray
    days: np.ndarray  # since any fixed day; NaN where undated
    pictures: np.ndarray | None = None  # a row of numbers for each article's picture; all NaN where it has none

    @classmethod
    def build(
        cls,
        labels: Iterable[Sequence[str]],
        impressions: Sequence[float],
        days: Sequence[float | None] | None = None,
        pictures: np.ndarray | None = None,
    ) -> "Articles":
        numbers: dict[str, int] = {}
        codes = encode(labels, lambda word: numbers.setdefault(word, len(numbers)))
        dated = np.full(len(codes), np.nan) if days is None else np.array(days, float)
        return cls(list(numbers), codes, np.array(impressions, float), dated, pictures)

    def __len__(self) -> int:
        return len(self.impressions)

    def __getitem__(self, rows: np.ndarray) -> "Articles":
        pictures = None if self.pictures is None else self.pictures[rows]
        return Articles(self.words, self.labels[rows], self.impressions[rows], self.days[rows], pictures)

    def latest(self, days: int | None) -> "Articles":
        """Those of the last so many days. Undated articles cannot be shown to be older, and stay."""
        if not days or np.isnan(self.days).all():
            return self
        return self[~(self.days <= np.nanmax(self.days) - days)]

    def tally(self, values: np.ndarray, label_count: int) -> tuple[np.ndarray, np.ndarray]:
        """For each word, the sum of `values` over the articles that have it, and how many they are."""
        codes = self.labels[:, :label_count]
        rows, places = np.nonzero(codes != NO_LABEL)
        words = codes[rows, places]
        return np.bincount(words, values[rows], len(self.words)), np.bincount(words, minlength=len(self.words))
