"""How well models do on graded pictures, and how sure we can be that one beats another."""

from dataclasses import dataclass

import numpy as np

from ranking.learning.metrics import average_precision, ndcg_at, precision_at
from ranking.learning.retraining.graded import VOTED, Graded

RANKING_MEASURES = {"precision_at_30": "P@30", "ndcg_at_50": "nDCG@50", "map": "MAP"}
MEASURES = {"precision": "Precision", "accuracy": "Accuracy", **RANKING_MEASURES}
RESAMPLES = 1000
RECALLS = np.linspace(0.02, 1, 50)


@dataclass(frozen=True, eq=False)
class Scores:
    score: np.ndarray
    newsworthy: np.ndarray  # the classifier's probability


def ranking_measures(share: np.ndarray, score: np.ndarray) -> list[float]:
    """As RANKING_MEASURES. A simple majority is relevant, and nDCG's gain is the grade."""
    relevant = share > 0.5
    return [precision_at(relevant, score, 30), ndcg_at(share, score, 50), average_precision(relevant, score)]


def measure(test: Graded, prediction: Scores, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    """As MEASURES, with NaN for one that these rows leave undefined.

    Each group is a ranking of its own, and counts by its relevant pictures. Only votes test the classifier.
    """
    label, share, score, group = test.label[rows], test.share[rows], prediction.score[rows], test.group[rows]
    clear = ~np.isnan(label) & (group == VOTED)
    said, label = prediction.newsworthy[rows][clear] > 0.5, label[clear]
    precision = label[said].mean() if said.any() else np.nan
    accuracy = (said == label).mean() if clear.any() else np.nan
    groups = np.unique(group)[:, None] == group
    rankings = [ranking_measures(share[own], score[own]) for own in groups]
    return np.array([precision, accuracy, *np.average(rankings, 0, (groups & (share > 0.5)).sum(axis=1) + 1e-9)])


def intervals(test: Graded, live: Scores, rivals: dict[str, Scores]) -> dict[str, list[list[float] | None]]:
    """For each rival and measure, the 95% interval of its lead over the live model, by a paired bootstrap."""
    random = np.random.default_rng(0)
    leads = np.empty((len(rivals), len(MEASURES), RESAMPLES))
    for draw in range(RESAMPLES):
        rows = random.integers(len(test), size=len(test))
        leads[..., draw] = [measure(test, rival, rows) for rival in rivals.values()] - measure(test, live, rows)
    return {name: [_interval(draws) for draws in lead] for name, lead in zip(rivals, leads, strict=True)}


def _interval(draws: np.ndarray) -> list[float] | None:
    defined = draws[~np.isnan(draws)]
    return np.percentile(defined, [2.5, 97.5]).tolist() if len(defined) > RESAMPLES / 2 else None


def precision_curve(relevant: np.ndarray, score: np.ndarray) -> list[list[float]]:
    """Recall and precision at the first threshold that reaches each of RECALLS. Tied scores are cut together."""
    if not relevant.any():
        return []
    order = np.argsort(-score)
    cuts = np.flatnonzero(np.append(np.diff(score[order]), 1))
    found = relevant[order].cumsum()[cuts]
    reached = np.searchsorted(found / found[-1], RECALLS)
    return np.column_stack([RECALLS, (found / (cuts + 1))[reached]]).round(4).tolist()
