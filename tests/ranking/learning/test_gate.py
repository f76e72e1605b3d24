from dataclasses import replace

import numpy as np
import pytest

from ranking.learning.linear import Linear
from ranking.learning.model import Model
from ranking.learning.retraining import gate, measures
from ranking.learning.retraining.fitting import fit
from ranking.learning.retraining.graded import Graded
from tests.support.voting import likes_bright, made_up


def chosen(batch, wanted, group=1):
    return Graded(batch, wanted * 1.0, wanted * 1.0, np.ones(len(batch)), np.zeros(len(batch)) + group)


@pytest.fixture(scope="module")
def story():
    return made_up(60, seed=3)


@pytest.fixture(scope="module")
def tuned(story):
    return fit(Model.starter(), chosen(story, likes_bright(story) > 0.8))[0]


def test_picks_leave_the_median_score_and_what_counts_as_news_alone(tuned, story):
    new, old = tuned.predict(story), Model.starter().predict(story)
    assert np.median(new.score) == pytest.approx(np.median(old.score), abs=0.01)
    assert new.newsworthy.mean() == pytest.approx(old.newsworthy.mean(), abs=0.05)


def test_a_story_with_many_picks_is_not_learnt_as_a_taste(story):
    bright, often = likes_bright(story) > 0.5, np.arange(len(story)) % 5 > 0
    model = fit(Model.starter(), chosen(story, bright == often, group=1 + bright), stories=[story])[0]
    new, old = (each.predict(story).score for each in (model, Model.starter()))
    assert abs((new - old)[bright].mean() - (new - old)[~bright].mean()) < 0.03


def test_each_story_is_ranked_by_itself():
    test = chosen(made_up(4), np.array([1, 0, 1, 0]), group=np.array([1, 1, 2, 2]))
    assert measures.measure(test, measures.Scores(np.array([4, 3, 2, 1]), np.ones(4)))[gate.MAP] == 1


def test_each_kind_of_harm_to_a_story_is_named(tuned, story, monkeypatch):
    monkeypatch.setattr(measures, "RESAMPLES", 100)
    liked = chosen(story, likes_bright(story) > 0.6)
    untested, taste = liked.take(np.arange(0)), tuned.taste

    def harm(test=untested, **changes):
        return gate.check_story(replace(tuned, **changes), tuned, story, test, voted_on=False).harm

    assert harm() == harm(liked) == ""
    assert "scores too far" in harm(taste=Linear(taste.weights, taste.bias - 2))
    assert "sets aside" in harm(spam_shift=Linear(tuned.spam_shift.weights, np.array(20)))
    inverted = {"weights": -tuned.weights, "taste": Linear(-taste.weights, -taste.bias)}
    assert "upside down" in harm(**inverted) and "held-out pictures worse" in harm(liked, **inverted)


@pytest.mark.parametrize(
    ("pictures", "lead", "word"),
    [(80, [0.1, 0.2], "Better"), (80, [-0.2, -0.1], "Worse"), (80, [-0.1, 0.1], "Too early"), (30, [-2, -1], "Too")],
)
def test_a_report_opens_with_better_worse_or_too_early(pictures, lead, word):
    report = {"held_out_pictures": pictures, "held_out_relevant": 15, "beats_live": lead[0] > 0}
    assert gate.summary({**report, "models": [{"lead_over_live": {"map": lead}}]}).startswith(word)
