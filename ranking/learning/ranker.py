"""How near a photograph comes to what a newspaper prints."""

from dataclasses import dataclass

import numpy as np

from ranking.learning.batch import Batch
from ranking.learning.concepts import Concepts
from ranking.learning.linear import Linear
from ranking.learning.trees import Trees
from ranking.vision.schema import VISUAL

# What the trees are given, in order.
INPUTS = ("impression", "news_concepts", "other_concepts", *VISUAL)
# The trees' share of the grade. The rest is the impression itself, which has no steps and so leaves no ties.
TREES_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class Ranker:
    impression: Linear  # a grade from the embedding alone
    concepts: Concepts
    grader: Trees  # the paper's ranker, on graded labels
    classifier: Trees  # the paper's yes or no of section 6.3.1

    def grades(self, inputs: np.ndarray) -> np.ndarray:
        """From about 0, never, to about 3, wire quality."""
        return (1 - TREES_SHARE) * inputs[:, 0] + TREES_SHARE * self.grader.predict(inputs)

    def inputs(self, batch: Batch) -> np.ndarray:
        return tree_inputs(self.impression(batch.embeddings), self.concepts.sums(batch.labels), batch)


def tree_inputs(impressions: np.ndarray, concept_sums: np.ndarray, batch: Batch) -> np.ndarray:
    return np.column_stack([impressions, concept_sums, batch.columns(VISUAL)])
