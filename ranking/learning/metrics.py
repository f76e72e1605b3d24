"""How good a ranking is. Tied scores share their places, so the order of the rows never matters."""

import numpy as np
from numpy.typing import ArrayLike


def average_precision(relevant: ArrayLike, scores: ArrayLike) -> float:
    """The mean, over the relevant rows, of the precision down to each. 0 if none is relevant."""
    found, sizes = _ties(np.asarray(relevant, bool), scores)
    return float(found @ (found.cumsum() / sizes.cumsum()) / found.sum()) if found.sum() else 0.0


def precision_at(relevant: ArrayLike, scores: ArrayLike, k: int) -> float:
    """The share of the top k, or of all the rows if there are fewer, that is relevant."""
    top = _ranked(np.asarray(relevant, bool), scores)[:k]
    return float(top.mean()) if len(top) else 0.0


def ndcg_at(grades: ArrayLike, scores: ArrayLike, k: int) -> float:
    """Normalised discounted cumulative gain, with each grade as its own gain. 0 if every grade is."""
    top = _ranked(grades, scores)[:k]
    discounts = 1 / np.log2(np.arange(len(top)) + 2)
    ideal = _ranked(grades, grades)[:k] @ discounts
    return float(top @ discounts / ideal) if ideal else 0.0


def _ties(values: ArrayLike, scores: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """For each distinct score, highest first, the sum of its rows' values and the number of them."""
    _, places, sizes = np.unique(-np.asarray(scores, float), return_inverse=True, return_counts=True)
    return np.bincount(places, np.asarray(values, float)), sizes


def _ranked(values: ArrayLike, scores: ArrayLike) -> np.ndarray:
    totals, sizes = _ties(values, scores)
    return np.repeat(totals / sizes, sizes)
