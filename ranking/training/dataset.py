"""Examples side by side with their features."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from ranking.labels import Labeller
from ranking.learning.batch import SOCIAL, Batch, Deep, Depth
from ranking.training.edits import DAMAGE
from ranking.training.examples import REFRAMINGS, Example
from ranking.training.feature_cache import FeatureCache
from ranking.training.synthetic_spam import SYNTHETIC_SPAM


@dataclass(frozen=True, eq=False)
class Dataset:
    """`dataset["kind"]` is that attribute of every example. An edit's original is in the same dataset."""

    examples: Sequence[Example]
    batch: Batch

    @classmethod
    def of(cls, examples: Sequence[Example], feature_cache: FeatureCache) -> "Dataset":
        features, embeddings = feature_cache.measure(examples)
        unknown = np.full((len(examples), len(SOCIAL)), np.nan)
        vectors = feature_cache.embed(examples)
        deep = Deep(vectors, _labels(Labeller.deep(), vectors), np.full(len(examples), Depth.OWN))
        return cls(examples, Batch(features, embeddings, _labels(Labeller.shipped(), embeddings), unknown, deep))

    def __getitem__(self, attribute: str) -> np.ndarray:
        return np.array([getattr(example, attribute) for example in self.examples])

    def take(self, mask: np.ndarray) -> "Dataset":
        return Dataset(list(compress(self.examples, mask)), self.batch.take(mask))

    def deepened(self) -> "Dataset":
        return Dataset(self.examples, self.batch.deepened())

    def within(self, *collections: str) -> np.ndarray:
        return np.isin(self["collection"], collections)

    @cached_property
    def parents(self) -> np.ndarray:
        """For each example, the row of its unchanged file."""
        rows = {example.file: row for row, example in enumerate(self.examples) if not example.change}
        return np.array([rows[example.file] for example in self.examples])

    @property
    def spam(self) -> np.ndarray:
        return self["kind"] != "photo"

    @property
    def unchanged(self) -> np.ndarray:
        return self["change"] == ""

    @property
    def reframed(self) -> np.ndarray:
        return np.isin(self["change"], REFRAMINGS)

    @property
    def damaged(self) -> np.ndarray:
        return np.isin(self["change"], list(DAMAGE))

    @property
    def synthetic(self) -> np.ndarray:
        return np.isin(self["change"], list(SYNTHETIC_SPAM))


def _labels(labeller: Labeller, embeddings: np.ndarray) -> list[list[str]]:
    return [[name for name, _ in labeller.label(embedding)] for embedding in embeddings]
