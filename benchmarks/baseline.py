"""The method of Marcelino et al. (2018) alone, to set beside the product's. Concepts come from our own labels."""

from dataclasses import dataclass

import numpy as np

from ranking.learning.batch import Batch
from ranking.learning.concepts import Concepts
from ranking.learning.linear import Linear
from ranking.learning.trees import Trees
from ranking.training import fitting, regression
from ranking.training.dataset import Dataset
from ranking.vision.schema import EDGES, SYNTHETIC, VISUAL

SPAM_FEATURES = (*SYNTHETIC, *EDGES, "luminance")
CAPTION_WORDS = 2


@dataclass(frozen=True)
class Baseline:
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


def _inputs(batch: Batch, concepts: Concepts) -> np.ndarray:
    return np.column_stack([batch.columns(VISUAL), concepts.sums(batch.labels)])
