from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ranking.vision.schema import FEATURES

# The paper's #RT, #FL, #UN and #DD.
SOCIAL = ("reposts", "followers", "posts", "copy_posts")


@dataclass(frozen=True, eq=False)
class Batch:
    """The stored numbers of some pictures, a row each. NaN marks what is not known."""

    features: np.ndarray  # columns as in schema.FEATURES
    embeddings: np.ndarray
    labels: list[list[str]]
    social: np.ndarray  # columns as in SOCIAL

    def __len__(self) -> int:
        return len(self.features)

    def take(self, indices: Sequence[int] | np.ndarray | slice) -> "Batch":
        """The rows picked by their numbers, by a mask or by a slice."""
        rows = np.arange(len(self))[indices]
        return Batch(self.features[rows], self.embeddings[rows], [self.labels[row] for row in rows], self.social[rows])

    def columns(self, names: Sequence[str]) -> np.ndarray:
        return self.features[:, [FEATURES.index(name) for name in names]]
