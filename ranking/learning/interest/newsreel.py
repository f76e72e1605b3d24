"""NewsREEL's measures of a predicted order. Each is None where the test is too small for it to mean anything."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Measures:
    spearman: float | None = None
    precision_at_10: float | None = None
    precision_at_10_percent: float | None = None
    average_precision_at_10_percent: float | None = None
    coverage: float | None = None


def spearman(predicted: np.ndarray, actual: np.ndarray) -> float:
    """Zero when either side is constant, since that orders nothing."""
    first, second = _centred_ranks(predicted), _centred_ranks(actual)
    scale = np.sqrt((first @ first) * (second @ second))
    return float(first @ second / scale) if scale else 0.0


def measure(predicted: np.ndarray, actual: np.ndarray, covered: np.ndarray, random: np.random.Generator) -> Measures:
    # An item is in both top-n lists from the later of its two places on.
    joins = np.maximum(_places(predicted, random), _places(actual, random))
    precisions = np.bincount(joins, minlength=len(actual)).cumsum() / np.arange(1, len(actual) + 1)
    return _summary(spearman(predicted, actual), precisions, float(covered.mean()))


def chance(tested: int) -> Measures:
    """What a random order scores on average."""
    return _summary(0.0, np.arange(1, tested + 1) / tested, None)


def _summary(correlation: float, precisions: np.ndarray, coverage: float | None) -> Measures:
    tenth = len(precisions) // 10
    return Measures(
        correlation,
        float(precisions[9]) if len(precisions) > 10 else None,
        float(precisions[tenth - 1]) if tenth else None,
        float(precisions[:tenth].mean()) if tenth else None,
        coverage,
    )


def _places(values: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """From 0 for the highest. Ties fall at random: exports are often sorted by impressions, which must not help."""
    places = np.empty(len(values), int)
    places[np.lexsort((random.random(len(values)), -values))] = np.arange(len(values))
    return places


def _centred_ranks(values: np.ndarray) -> np.ndarray:
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (sizes.cumsum() - sizes / 2)[groups] - len(values) / 2
