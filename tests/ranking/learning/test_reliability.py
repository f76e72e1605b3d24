import numpy as np
import pytest

from benchmarks.reliability import by_slips, by_taste, caught, honest
from ranking.learning.consensus import estimate

SEEDS = range(12)


@pytest.mark.parametrize("crowd", [by_taste, by_slips])
def test_latecomers_who_get_only_split_pictures_are_as_reliable_as_the_rest(crowd):
    (early_badged, early), (late_badged, late) = honest(crowd, 50, 1, SEEDS)
    assert early_badged < 0.02 and late_badged < 0.02 and late == pytest.approx(early, abs=0.08)


@pytest.mark.parametrize("yes", [0, 1])
def test_one_answer_to_everything_is_caught_in_fifty_pictures(yes):
    assert caught(by_taste, 50, 0, SEEDS, yes) > 0.9


def test_nobody_is_badged_where_every_picture_deserves_a_no():
    found = estimate((item, voter, False) for item in range(50) for voter in range(5))
    assert not any(voter.careless for voter in found.reliability.values())


def test_one_persons_votes_stand_as_given():
    votes = np.random.default_rng(0).random(100) < 0.15
    found = estimate((item, "me", yes) for item, yes in enumerate(votes))
    assert list(found.share.values()) == votes.tolist()
    assert [chance > 0.5 for chance in found.probability.values()] == votes.tolist()
