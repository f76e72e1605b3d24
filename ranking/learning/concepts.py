"""The two concept features in section 4.2 of Marcelino et al. (2018)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, repeat

import numpy as np
from numpy.typing import ArrayLike

Labels = Sequence[Sequence[str]]


@dataclass(frozen=True, eq=False)
class Concepts:
    names: np.ndarray
    shares: np.ndarray  # for each name, the share of news-quality pictures that show it, and the share of the others

    @classmethod
    def fit(cls, labels: Labels, newsworthy: ArrayLike) -> "Concepts":
        """As in the paper, a concept must appear in more than one picture to count."""
        verdicts = np.asarray(newsworthy, bool)
        seen: dict[bool, Counter[str]] = {True: Counter(), False: Counter()}
        for found, verdict in zip(labels, verdicts.tolist(), strict=True):
            seen[verdict].update(set(found))
        names = sorted(name for name, count in (seen[True] + seen[False]).items() if count > 1)
        counts = np.array([(seen[True][name], seen[False][name]) for name in names]).reshape(-1, 2)
        return cls(np.array(names, str), counts / np.maximum(1, [verdicts.sum(), (~verdicts).sum()]))

    def sums(self, labels: Labels) -> np.ndarray:
        """For each picture, the paper's sum of Py and sum of Pn over its concepts. Unknown concepts add nothing."""
        distinct = list(map(dict.fromkeys, labels))
        places = np.fromiter(map(self._places.get, chain.from_iterable(distinct), repeat(-1)), int)
        pictures = np.repeat(np.arange(len(labels)), list(map(len, distinct)))[places >= 0]
        return np.column_stack(
            [np.bincount(pictures, column, len(labels)) for column in self.shares[places[places >= 0]].T]
        )

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.names.tolist())}
