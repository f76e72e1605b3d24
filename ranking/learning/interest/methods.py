"""The paper's method, and the blend that goes beyond it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ranking.learning.interest.articles import NO_LABEL, Articles, typical
from ranking.learning.interest.estimator import Estimator, Look, known_mean

# How many typical articles are mixed into each label's mean.
SHRINKAGES = (1, 3, 10, 30)
PENALTIES = np.logspace(1, 7, 13)
MIN_PICTURES = 10
MAX_PICTURES = 10_000  # the latest; a linear model gains little from more, and memory stays bounded


def fit_labels(articles: Articles, label_count: int) -> Estimator:
    """Each label's first word is worth the mean impressions of the articles that have it."""
    articles = articles.trimmed()
    totals, counts = articles.tally(articles.impressions, label_count)
    means = np.where(counts > 0, totals / np.maximum(counts, 1), np.nan)
    estimator = Estimator(articles.words, means, float(articles.impressions.mean()), label_count, par=1, cut=True)
    # Viral articles lift every mean, and most pictures would seem to beat the typical article.
    return replace(estimator, par=typical(estimator.predict(articles.labels)))


def fit_blend(articles: Articles, label_count: int) -> Estimator:
    """Shrunken label means of log impressions, then ridge regression of what they miss on the pictures' features."""
    logs = np.log1p(articles.impressions)
    centre = float(logs.mean())
    excess = logs - centre
    sums, counts = articles.tally(excess, label_count)

    # What each article's labels say with that article left out, which is how they will meet a new one.
    codes = articles.labels[:, :label_count]
    others = np.append(counts, 0)[codes] - 1
    their_sums = np.where((codes != NO_LABEL) & (others > 0), np.append(sums, 0)[codes] - excess[:, None], np.nan)
    trials = []
    for shrinkage in SHRINKAGES:
        left_out = known_mean(their_sums / (others + shrinkage), 0)
        # Averaging several labels flattens them, and the slope undoes that. Its floor keeps their order.
        slope = float(np.clip(left_out @ excess / max(left_out @ left_out, 1e-12), 0.05, label_count))
        trials.append((excess - slope * left_out, slope, shrinkage))
    missed, slope, shrinkage = min(trials, key=lambda trial: trial[0] @ trial[0])

    values = np.where(counts > 0, centre + slope * sums / (counts + shrinkage), np.nan)
    look, deep_look = (_fit_look(numbers, articles.days, missed) for numbers in (articles.pictures, articles.deep))
    par = float(np.expm1(centre)) or 1.0
    return Estimator(articles.words, values, centre, label_count, par, logarithmic=True, look=look, deep_look=deep_look)


def _fit_look(pictures: np.ndarray | None, days: np.ndarray, missed: np.ndarray) -> Look | None:
    if pictures is None:
        return None
    rows = np.argsort(days, kind="stable")
    rows = rows[~np.isnan(pictures[rows, 0])][-MAX_PICTURES:]
    if len(rows) < MIN_PICTURES:
        return None
    from sklearn.linear_model import RidgeCV

    features = pictures[rows].astype(float)
    spread = features.std(axis=0)
    spread[spread < 1e-6] = np.inf
    ridge = RidgeCV(PENALTIES).fit(features / spread, missed[rows])
    return Look((ridge.coef_ / spread).tolist(), float(ridge.intercept_))


Fit = Callable[[Articles, int], Estimator]
METHODS: dict[str, Fit] = {"labels": fit_labels, "blend": fit_blend}
