"""How near a photograph comes to what a newspaper prints."""

from dataclasses import dataclass

import numpy as np

from ranking.learning.batch import Batch
from ranking.learning.concepts import Concepts
from ranking.learning.linear import Linear, softplus
from ranking.learning.trees import Trees
from ranking.vision.schema import VISUAL

# What the trees are given, in order.
INPUTS = ("impression", "news_concepts", "other_concepts", *VISUAL)
# The trees' share of the grade. The rest is the impression itself, which has no steps and so leaves no ties.
TREES_SHARE = 0.25
# Only a strong likeness to a newspaper's own work earns more. A weak one is mostly a likeness of subject.
PRESS_DOUBT = 2


@dataclass(frozen=True, eq=False)
class Ranker:
    impression: Linear  # a grade, from the embedding
    finish: Linear  # what its technical quality, as people would rate it, adds to that
    press: Linear  # the log-odds that a staff photographer took it, from the embedding and the measures
    concepts: Concepts
    grader: Trees  # the paper's ranker, on graded labels
    classifier: Trees  # the paper's yes or no of section 6.3.1
    press_weight: float = 0.8

    def inputs(self, batch: Batch) -> np.ndarray:
        return tree_inputs(self.impression(batch.embeddings), self.concepts.sums(batch.labels), batch)

    def terms(self, inputs: np.ndarray, embeddings: np.ndarray, measured: np.ndarray) -> dict[str, np.ndarray]:
        """These add up to a grade, from about 0 (never) to 3 (wire quality) and beyond."""
        return {
            "news": (1 - TREES_SHARE) * inputs[:, 0] + TREES_SHARE * self.grader.predict(inputs),
            "finish": self.finish(embeddings),
            "press": self.press_weight * softplus(self.press(embeddings, measured) - PRESS_DOUBT),
        }

    def tree_terms(self, row: np.ndarray) -> dict[str, float]:
        """The parts of one picture's "news" term that are owed to the paper's two groups of features."""
        moves = TREES_SHARE * self.grader.contributions(row)
        return {"concepts": moves[1 : -len(VISUAL)].sum(), "visual": moves[-len(VISUAL) :].sum()}


def tree_inputs(impressions: np.ndarray, concept_sums: np.ndarray, batch: Batch) -> np.ndarray:
    return np.column_stack([impressions, concept_sums, batch.columns(VISUAL)])
