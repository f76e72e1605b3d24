"""Two simpler methods, to set beside the product's."""

from dataclasses import dataclass

import numpy as np

from ranking.learning.batch import Batch
from ranking.learning.concepts import Concepts
from ranking.learning.linear import Linear, softplus
from ranking.learning.trees import Trees
from ranking.training import fitting, regression
from ranking.training.dataset import Dataset
from ranking.vision.schema import EDGES, SYNTHETIC, VISUAL

SPAM_FEATURES = (*SYNTHETIC, *EDGES, "luminance")
CAPTION_WORDS = 2
PRESS_WEIGHT = 0.3


@dataclass(frozen=True)
class Baseline:
    """The method of Marcelino et al. (2018) alone. Concepts come from our own labels."""

    synthetic: Linear
    concepts: Concepts
    trees: Trees

    @classmethod
    def fit(cls, dataset: Dataset) -> "Baseline":
        real = dataset.take(dataset.unchanged)
        synthetic = regression.sparse_logistic(real.batch.columns(SPAM_FEATURES), real.spam)
        # About the paper's mix: one newswire photo to four from social media.
        weights = (dataset.within("tweets") & dataset.unchanged) + 0.125 * (dataset.within("press") & dataset.reframed)
        graded, concepts = dataset.take(weights > 0), fitting.concepts(dataset)
        inputs = _inputs(graded.batch, concepts)
        trees = Trees.fit(inputs, fitting.grades(graded), weights[weights > 0], 100, max_depth=3, eta=0.08)
        return cls(synthetic, concepts, trees)

    def scores(self, batch: Batch) -> np.ndarray:
        return self.trees.predict(_inputs(batch, self.concepts))

    def is_synthetic(self, batch: Batch) -> np.ndarray:
        return self.synthetic(batch.columns(SPAM_FEATURES)) > 0


@dataclass(frozen=True)
class LinearHeads:
    """Plain regressions on the deep embedding: no prompts, trees, measures or synthetic spam."""

    grade: Linear
    press: Linear
    spam: Linear

    @classmethod
    def fit(cls, dataset: Dataset) -> "LinearHeads":
        embeddings = dataset.batch.embeddings.astype(np.float32)
        even = embeddings.std(axis=0) / np.linalg.norm(embeddings.std(axis=0))
        tweets = dataset.within("tweets") & dataset.unchanged
        return cls(
            regression.ridge(embeddings, dataset["grade"], 1.0 * tweets, even),
            regression.logistic(embeddings, dataset.within("press"), 0.5 * dataset.reframed, 2 * even),
            regression.logistic(embeddings, dataset.spam, dataset.unchanged + 2.0 * tweets, 2 * even),
        )

    def scores(self, batch: Batch) -> np.ndarray:
        return self.grade(batch.embeddings) + PRESS_WEIGHT * softplus(self.press(batch.embeddings))


def _inputs(batch: Batch, concepts: Concepts) -> np.ndarray:
    return np.column_stack([batch.columns(VISUAL), concepts.sums(batch.labels)])
