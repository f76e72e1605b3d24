"""Training and testing one publisher's model, never on the same articles."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass
from itertools import islice, product

import numpy as np

from ranking.learning.interest.articles import Articles
from ranking.learning.interest.estimator import Estimator
from ranking.learning.interest.methods import METHODS, fit_labels
from ranking.learning.interest.newsreel import Measures, chance, measure, spearman

MIN_ARTICLES = 15
MIN_TO_CHOOSE = 100  # with fewer, choosing among settings mostly follows noise
LABEL_COUNTS = (5, 1, 3, 7, 10)  # the paper's choice comes first, and so wins a tie
PERIODS = (0, 365, 90, 28)
# One-sided 2.5% for each of two methods, so that at most one signal-free publisher in twenty gets estimates.
STANDARD_ERRORS = 1.96
USEFUL_SPEARMAN = 0.05  # with enough articles, even a useless correlation is significant


@dataclass(frozen=True)
class Settings:
    """None leaves a setting to validation."""

    label_count: int | None = 5
    period: int | None = 0  # days of training; 0 for all


@dataclass(frozen=True)
class Evaluation:
    method: str
    split: str = ""  # "time" or "random"; empty with too few articles to test
    repeats: int = 0
    tested: int = 0  # articles in each test
    measures: Measures = Measures()
    chance: Measures = Measures()
    beats_chance: bool = False


def splits(articles: Articles) -> tuple[str, Iterator[tuple[np.ndarray, np.ndarray]]]:
    """Rows to train and to test on: the oldest two thirds against the rest or, without dates, random halves."""
    dated = np.flatnonzero(~np.isnan(articles.days))
    if len(dated) >= max(MIN_ARTICLES, len(articles) / 2):
        order = dated[np.argsort(articles.days[dated], kind="stable")]
        # Cut only where the date changes, so that every tested article is strictly later.
        cuts = np.flatnonzero(np.diff(articles.days[order])) + 1
        cuts = cuts[(cuts >= 5) & (cuts <= len(order) - 5)]
        if len(cuts):
            cut = cuts[np.abs(cuts - len(order) * 2 // 3).argmin()]
            return "time", iter([(order[:cut], order[cut:])])
    # Larger tests vary less and need fewer repeats.
    repeats = int(np.clip(80_000 // len(articles), 3, 200 if articles.pictures is None else 20))
    random = np.random.default_rng(0)
    orders = (random.permutation(len(articles)) for _ in range(repeats))
    return "random", ((order[: len(order) // 2], order[len(order) // 2 :]) for order in orders)


def choose(articles: Articles, settings: Settings) -> tuple[int, int]:
    """The label count and period, validating those left open on these articles alone, with the paper's method."""
    counts = LABEL_COUNTS if settings.label_count is None else (settings.label_count,)
    periods = PERIODS if settings.period is None else (settings.period,)
    if np.isnan(articles.days).all():
        periods = periods[:1]
    options = list(product(counts, periods))
    if len(options) == 1 or len(articles) < MIN_TO_CHOOSE:
        return options[0]
    articles, merits = articles.trimmed(), np.zeros(len(options))
    for early, late in islice(splits(articles)[1], 5):
        training, held = articles[early], articles[late]
        for index, (count, period) in enumerate(options):
            merits[index] += spearman(fit_labels(training.latest(period), count).predict(held.labels), held.impressions)
    return options[merits.argmax()]


def train(articles: Articles, method: str, settings: Settings) -> Estimator:
    count, period = choose(articles, settings)
    return METHODS[method](articles.latest(period), count)


def evaluate(articles: Articles, method: str, settings: Settings) -> Evaluation:
    if len(articles) < MIN_ARTICLES:
        return Evaluation(method)
    if METHODS[method] is fit_labels:
        articles = articles.trimmed()  # so that the tested articles number their words as the estimator does
    random = np.random.default_rng(1)
    kind, pairs = splits(articles)
    results = []
    for early, late in pairs:
        estimator, held = train(articles[early], method, settings), articles[late]
        predicted = estimator.predict(held.labels, held.pictures, held.deep)
        results.append(astuple(measure(predicted, held.impressions, estimator.covers(held.labels), random)))
    means = Measures(*(None if column[0] is None else float(np.mean(column)) for column in zip(*results, strict=True)))
    # Repeats share their articles, so they are given the standard error of a single test.
    needed = max(STANDARD_ERRORS / (len(held) - 1) ** 0.5, USEFUL_SPEARMAN)
    return Evaluation(method, kind, len(results), len(held), means, chance(len(held)), (means.spearman or 0) > needed)


def best(evaluations: list[Evaluation]) -> Evaluation | None:
    """The method that validates best, if it beats chance."""
    useful = [evaluation for evaluation in evaluations if evaluation.beats_chance]
    return max(useful, key=lambda evaluation: evaluation.measures.spearman or 0, default=None)
