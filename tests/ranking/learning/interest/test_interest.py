import csv
import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from scipy.stats import spearmanr

from ranking.learning.interest.articles import Articles, trim, typical
from ranking.learning.interest.estimator import Estimator
from ranking.learning.interest.evaluation import Settings, best, choose, evaluate, splits, train
from ranking.learning.interest.headlines import merit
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
    assert estimator.reasons(["Car_Park", "car", "unseen", "Road"]) == [
        ("car park", 200 / estimator.par),
        ("road", 100 / estimator.par),
    ]


def test_only_the_papers_method_takes_two_labels_with_one_first_word_for_the_same():
    labels = [["Indian elephant"], ["indian_cuisine"], ["Black and white", "black  and white"]]
    articles = Articles.build(labels * 10, [900, 100, 300] * 10)
    assert [row[:3] for row in label_figures(articles, 5)] == [
        ("indian elephant", 10, 9000),
        ("indian cuisine", 10, 1000),
        ("black and white", 10, 3000),
    ]
    paper, blend = (train(articles, method, Settings()) for method in METHODS)
    assert paper.predict(paper.encode(labels)).tolist() == [500, 500, 300]
    assert blend.predict(blend.encode(labels)) == pytest.approx([900, 100, 300], rel=0.1)
    assert [estimator.shared(["indian ocean", "black and white"]) for estimator in (paper, blend)] == [2, 1]


@pytest.mark.parametrize("method", METHODS)
def test_a_middling_picture_is_typical_even_where_some_articles_went_viral(method):
    articles = generated()
    articles.impressions[::50] *= 100
    estimator = train(articles, method, Settings())
    ratios = estimator.ratios(
        estimator.encode([articles.words[code] for code in row if code >= 0] for row in articles.labels), None, None
    )
    assert np.median(ratios) == pytest.approx(1, abs=0.15)


def test_a_subjects_ratio_is_its_typical_article_over_the_publishers_even_with_zeros():
    articles = Articles.build([["a"], ["a"], ["b"], ["b"]], [0, 4, 2, 32])
    assert [row.ratio * typical(articles.impressions) for row in label_figures(articles, 5)] == pytest.approx([2, 8])


def test_interest_decides_among_pictures_that_fit_a_headline_and_never_lifts_one_that_does_not():
    best_first = [(0.16, 0.5), (0.11, 2), (0.115, 1), (0.076, 0), (0.07, 50), (0.0, 50), (None, 50), (None, 1)]
    assert all(merit(*better) > merit(*worse) for better, worse in pairwise(best_first))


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


def test_the_deep_analysis_is_used_for_the_pictures_that_have_it_and_the_quick_one_for_the_rest():
    articles, random = generated(signal=0), np.random.default_rng(1)
    deep = random.normal(size=(600, 10))
    quick = deep + random.normal(size=deep.shape)
    articles = replace(articles, impressions=articles.impressions * np.exp(deep[:, 0]), pictures=quick)
    deepened = replace(articles, deep=deep)
    before, after = (evaluate(each, "blend", Settings()).measures.spearman for each in (articles, deepened))
    assert after > before + 0.15

    stored = Estimator.from_json(json.loads(json.dumps(train(deepened, "blend", Settings()).to_json())))
    plain = train(articles, "blend", Settings()).predict(articles.labels, quick)
    deep[::2] = np.nan
    assert np.isclose(stored.predict(articles.labels, quick, deep), plain).tolist() == [True, False] * 300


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
