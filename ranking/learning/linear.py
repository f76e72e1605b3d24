from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Linear:
    weights: np.ndarray  # a row for each input
    bias: np.ndarray

    def __call__(self, *blocks: np.ndarray) -> np.ndarray:
        """The inputs may come as several blocks of columns, which spares joining them."""
        parts = np.split(self.weights, np.cumsum([block.shape[1] for block in blocks[:-1]], dtype=int))
        return sum((block @ part for block, part in zip(blocks, parts, strict=True)), self.bias)


def unit(vectors: np.ndarray) -> np.ndarray:
    """At length 1 along the last axis. One of zeros stays so."""
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9)


def sigmoid(log_odds: np.ndarray) -> np.ndarray:
    return np.exp(-softplus(-log_odds))


def softplus(values: np.ndarray) -> np.ndarray:
    """Nearly max(0, value), but never flat."""
    return np.logaddexp(0, np.asarray(values, np.float64))
