import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import spearmanr

from ranking.learning.interest.articles import Articles, trim
from ranking.learning.interest.estimator import Estimator
from ranking.learning.interest.evaluation import Settings, best, choose, evaluate, splits, train
from ranking.learning.interest.methods import METHODS, fit_labels
from ranking.learning.interest.newsreel import chance, measure, spearman
from ranking.learning.interest.subjects import label_figures


def generated(count=600, signal=1.0, seed=0):
    """Only the first of an article's labels matters."""
    random = np.random.default_rng(seed)
    codes = random.integers(20, size=(count, 6)) + [0, 20, 20, 20, 20, 20]
    logs = 7 + signal * np.linspace(-1, 1, 20)[codes[:, 0]] + random.normal(0, 0.4, count)
    return Articles.build([[f"w{code}" for code in row] for row in codes], np.exp(logs), np.arange(count))


def test_labels_are_trimmed_to_their_first_word():
    assert {trim(label) for label in ("Football equipment", " FOOTBALL", "football_helmet", "football, x")} == {
        "football"
    }


def test_an_estimate_is_the_mean_of_its_known_labels_means_or_else_the_prior():
    articles = Articles.build(
        [["Car door", "car wheel", "Road"], ["car"], ["a", "b", "c", "d", "e", "road"]], [100, 300, 20]
    )
    estimator = fit_labels(articles, 5)
    labels = estimator.encode([["CAR", "road", "unseen"], ["unseen"], []])
    assert estimator.predict(labels).tolist() == [150, 140, 140]
    assert estimator.covers(labels).tolist() == [True, False, False]
    assert estimator.reasons(labels[0]) == [("car", 200), ("road", 100)]
    assert label_figures(articles, 5)[0][:3] == ("car", 2, 400)


def test_measures_follow_their_definitions():
    random = np.random.default_rng(0)
    actual = random.random(205)
    predicted = actual + random.random(205)
    precision = [len({*np.argsort(-predicted)[:n]} & {*np.argsort(-actual)[:n]}) / n for n in range(1, 21)]
    measures = measure(predicted, actual, actual > 0, random)
    assert (measures.precision_at_10, measures.precision_at_10_percent) == (precision[9], precision[19])
    assert measures.average_precision_at_10_percent == pytest.approx(np.mean(precision))
    assert spearman(predicted.round(1), actual.round(1)) == pytest.approx(
        spearmanr(predicted.round(1), actual.round(1))[0]
    )
    assert (chance(200).precision_at_10, chance(200).precision_at_10_percent, chance(10).precision_at_10) == (
        0.05,
        0.1,
        None,
    )


def test_a_file_sorted_by_impressions_gains_nothing_from_ties():
    actual = np.arange(2000.0)[::-1]
    assert measure(np.ones(2000), actual, actual > 0, np.random.default_rng(0)).precision_at_10_percent < 0.2


def test_every_tested_article_is_later_than_every_trained_one():
    articles = replace(generated(100), days=np.random.default_rng(0).integers(7, size=100).astype(float))
    kind, ((early, late),) = splits(articles)
    assert kind == "time"
    assert articles.days[early].max() < articles.days[late].min()


def test_publishers_without_signal_seldom_get_a_model():
    def wins(articles):
        return best([evaluate(articles, method, Settings()) for method in METHODS]) is not None

    assert wins(generated())
    assert sum(wins(generated(90, signal=0, seed=seed)) for seed in range(100)) <= 8


def test_validation_finds_the_label_count_and_notices_a_change_of_taste():
    articles = generated(1500)
    assert choose(articles, Settings(None, 0)) == (1, 0)
    turned = np.where(articles.days < 600, np.exp(14) / articles.impressions, articles.impressions)
    assert choose(replace(articles, impressions=turned), Settings(1, None)) == (1, 365)


def test_the_blend_learns_from_pictures_what_labels_miss_and_survives_storage():
    articles = generated(signal=0)
    pictures = np.random.default_rng(1).normal(size=(600, 30)).astype(np.float16)
    articles = replace(articles, impressions=articles.impressions * np.exp(pictures[:, 3] / 2), pictures=pictures)
    pictures[::10] = np.nan
    winner = best([evaluate(articles, method, Settings()) for method in METHODS])
    assert winner.method == "blend"
    assert winner.measures.spearman > 0.6

    fitted = train(articles, "blend", Settings())
    stored = Estimator.from_json(json.loads(json.dumps(fitted.to_json(), allow_nan=False)))
    labels = [["w1", "w25"], ["new"]]
    assert stored.predict(stored.encode(labels), pictures[:2]) == pytest.approx(
        fitted.predict(fitted.encode(labels), pictures[:2])
    )


def test_intervals_cover_the_truth_about_nineteen_times_in_twenty():
    figures = [row for seed in range(20) for row in label_figures(generated(200, 0, seed), 1)]
    assert 0.92 < np.mean([row.low < 1 < row.high for row in figures]) < 0.99


def test_the_reference_figures_are_reproduced(shared):
    with (shared / "interest/items_natgeo.csv").open() as file:
        rows = list(csv.DictReader(file))
    articles = Articles.build([row["labels"].split("|") for row in rows], [int(row["likes"]) for row in rows])
    measures = evaluate(articles, "labels", Settings()).measures
    assert measures.spearman == pytest.approx(0.63, abs=0.02)
    assert measures.precision_at_10_percent == pytest.approx(0.46, abs=0.03)
