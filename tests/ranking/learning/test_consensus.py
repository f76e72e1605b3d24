import numpy as np
import pytest

from benchmarks.consensus import accuracy
from benchmarks.home import labels_of
from ranking.learning.agreement import krippendorff_alpha
from ranking.learning.consensus import estimate


def crowd(error_rates, items=300, seed=0):
    random = np.random.default_rng(seed)
    truth = random.random(items) < 0.4
    answers = [
        (item, worker, bool(truth[item] != (random.random() < rate)))
        for item in range(items)
        for worker, rate in enumerate(error_rates)
    ]
    return truth, answers


def test_no_votes_give_no_consensus():
    assert estimate([]).probability == {}


@pytest.mark.parametrize("yes", [True, False])
@pytest.mark.parametrize("voters", [1, 2, 5])
def test_a_unanimous_item_keeps_its_answer(yes, voters):
    assert (estimate([("a", worker, yes) for worker in range(voters)]).probability["a"] > 0.5) == yes


def test_careless_voters_are_found_and_outweighed():
    truth, answers = crowd([0.05, 0.05, 0.05, 0.5, 0.5, 0.5, 0.5])
    found = estimate(answers)
    assert np.mean([(found.probability[item] > 0.5) == truth[item] for item in range(300)]) > 0.97
    assert all(found.reliability[worker].skill > 0.8 for worker in range(3))
    assert all(abs(found.reliability[worker].skill) < 0.2 for worker in range(3, 7))


def test_the_order_of_votes_changes_nothing():
    _, answers = crowd([0.1, 0.2, 0.3], items=50)
    assert estimate(answers[::-1]).probability == pytest.approx(estimate(answers).probability)


def test_accuracy_is_within_a_point_of_the_best_published(shared):
    for published in labels_of("votes", "RESULTS.csv"):
        assert accuracy(published["set"]) >= float(published["best_published"]) - 0.01


def test_alpha_matches_a_worked_example():
    # Two coders, ten items: five agreed no, one agreed yes and four split give 1 - 19 * 4 / (14 * 6).
    assert krippendorff_alpha({(0, 2): 5, (2, 0): 1, (1, 1): 4}) == pytest.approx(0.095, abs=0.001)


def test_alpha_is_one_for_full_agreement_and_ignores_single_votes():
    assert krippendorff_alpha({(5, 0): 1, (0, 7): 1, (1, 0): 1}) == 1


@pytest.mark.parametrize("tallies", [{}, {(1, 0): 1, (0, 1): 1}, {(5, 0): 1, (3, 0): 1}])
def test_alpha_is_undefined_without_pairs_or_variety(tallies):
    assert krippendorff_alpha(tallies) is None
