"""The method of Marcelino et al. (2018) alone, to set beside the product's. Concepts come from our own labels."""

from dataclasses import dataclass

import numpy as np

from ranking.learning.batch import Batch
from ranking.learning.concepts import Concepts
from ranking.learning.linear import Linear
from ranking.learning.trees import Trees
from ranking.training import fitting, regression
from ranking.training.table import Table
from ranking.vision.schema import EDGES, SYNTHETIC, VISUAL

SPAM_FEATURES = (*SYNTHETIC, *EDGES, "luminance")
CAPTION_WORDS = 2


@dataclass(frozen=True)
class Recipe:
    synthetic: Linear
    concepts: Concepts
    trees: Trees

    @classmethod
    def fit(cls, table: Table) -> "Recipe":
        real = table.take(table.unchanged)
        synthetic = regression.sparse_logistic(real.batch.columns(SPAM_FEATURES), real.spam)
        # About the paper's mix: one newswire photo to four from social media.
        weights = (table.within("tweets") & table.unchanged) + 0.125 * (table.within("press") & table.reframed)
        graded, concepts = table.take(weights > 0), fitting.concepts(table)
        inputs = _inputs(graded.batch, concepts)
        trees = Trees.fit(inputs, fitting.grades(graded), weights[weights > 0], 100, max_depth=3, eta=0.08)
        return cls(synthetic, concepts, trees)

    def scores(self, batch: Batch) -> np.ndarray:
        return self.trees.predict(_inputs(batch, self.concepts))

    def is_synthetic(self, batch: Batch) -> np.ndarray:
        return self.synthetic(batch.columns(SPAM_FEATURES)) > 0


def _inputs(batch: Batch, concepts: Concepts) -> np.ndarray:
    return np.column_stack([batch.columns(VISUAL), concepts.sums(batch.labels)])
