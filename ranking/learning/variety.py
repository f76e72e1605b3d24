"""Grouping pictures by what they show, and choosing a set in which no two are alike."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from ranking.learning.linear import unit

PICTURES_A_GROUP, MAX_GROUPS = 8, 9
# In log-odds, what a picture loses by being the very twin of one that is chosen already.
TWIN_COST = 8
Labels = Sequence[Sequence[tuple[str, float]]]


def groups(embeddings: np.ndarray) -> list[list[int]]:
    """Rows by group, in the order of each group's first row."""
    count = min(MAX_GROUPS, len(embeddings) // PICTURES_A_GROUP)
    if count < 2:
        return [list(range(len(embeddings)))] if len(embeddings) else []
    from scipy.cluster import hierarchy

    found: dict[int, list[int]] = {}
    for row, group in enumerate(hierarchy.fcluster(hierarchy.ward(_directions(embeddings)), count, "maxclust")):
        found.setdefault(group, []).append(row)
    return list(found.values())


def names(grouped: Sequence[Sequence[int]], labels: Labels) -> list[list[str]]:
    """For each group, the one or two labels that it has most of, and that others lack."""
    weights: list[Counter[str]] = [Counter() for _ in grouped]
    for own, rows in zip(weights, grouped, strict=True):
        for label, share in (pair for row in rows for pair in labels[row]):
            own[label] += share / len(rows)  # type: ignore[assignment]
    everywhere: Counter[str] = sum(weights, Counter())
    named = []
    for own in weights:
        telling = sorted(((weight**2 / everywhere[label], label) for label, weight in own.items()), reverse=True)
        named.append([label for weight, label in telling[:2] if weight > telling[0][0] / 2.5])
    return named


def varied(embeddings: np.ndarray, merits: np.ndarray, given: int, count: int) -> list[int]:
    """Rows that add to the first `given` ones, up to `count` in all. `merits` are log-odds."""
    directions = _directions(embeddings)
    likeness, chosen = directions @ directions.T, list(range(given))
    while len(chosen) < min(count, len(merits)):
        worth = merits - TWIN_COST * likeness[:, chosen].max(axis=1, initial=0)
        worth[chosen] = -np.inf
        chosen.append(int(worth.argmax()))
    return chosen


def _directions(embeddings: np.ndarray) -> np.ndarray:
    """What all of a story's pictures share tells none apart."""
    return unit(embeddings - embeddings.sum(axis=0) / max(1, len(embeddings)))
