import numpy as np
import pytest
from sklearn.metrics import average_precision_score, ndcg_score

from ranking.learning.metrics import average_precision, ndcg_at, precision_at


@pytest.mark.parametrize("seed", range(10))
def test_metrics_agree_with_scikit_learn_ties_included(seed):
    random = np.random.default_rng(seed)
    grades, scores = random.integers(0, 4, 60), random.integers(0, 5 + 20 * seed, 60)
    assert average_precision(grades >= 2, scores) == pytest.approx(average_precision_score(grades >= 2, scores))
    assert ndcg_at(grades, scores, 20) == pytest.approx(ndcg_score([grades], [scores], k=20))


def test_precision_shares_out_a_tie_at_the_cut():
    assert precision_at([1, 1, 0, 0], [9, 5, 5, 1], 2) == precision_at([1, 0, 1, 0], [9, 5, 5, 1], 2) == 0.75
    assert precision_at([1, 0], [2, 1], 30) == 0.5


@pytest.mark.parametrize("truth", [[], [0, 0]])
def test_nothing_relevant_scores_zero(truth):
    scores = range(len(truth))
    assert average_precision(truth, scores) == precision_at(truth, scores, 5) == ndcg_at(truth, scores, 5) == 0
