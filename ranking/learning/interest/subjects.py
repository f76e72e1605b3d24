"""What each label has drawn, and how sure that is."""

from typing import NamedTuple

import numpy as np

from ranking.learning.interest.articles import Articles, logarithms


class LabelFigures(NamedTuple):
    label: str
    articles: int
    impressions: float
    # Its typical article over the publisher's, with a 95% interval.
    ratio: float
    low: float
    high: float


def label_figures(articles: Articles, label_count: int) -> list[LabelFigures]:
    totals, counts = articles.tally(articles.impressions, label_count)
    excess = logarithms(articles.impressions)
    excess -= excess.mean()
    sums, squares = articles.tally(excess, label_count)[0], articles.tally(excess**2, label_count)[0]
    sizes = np.maximum(counts, 1)
    means = sums / sizes
    # A few articles say little about their own spread, so each label borrows five articles' worth of the publisher's.
    variances = ((squares - sums * means).clip(0) + 5 * excess.var()) / (sizes + 4)
    margins = 1.96 * np.sqrt(variances / sizes)
    columns = (counts, totals, np.exp(means), np.exp(means - margins), np.exp(means + margins))
    rows = zip(articles.words, *(column.tolist() for column in columns), strict=True)
    return [LabelFigures(*row) for row in rows if row[1]]
