import io
from dataclasses import replace

import cv2
import numpy as np
import pytest

from ranking.describe import describe, describe_deeply
from ranking.errors import Refusal
from ranking.learning.batch import Batch, Deep, Depth
from ranking.learning.metrics import average_precision
from ranking.learning.model import Model
from ranking.learning.retraining import measures, report
from ranking.learning.retraining.fitting import fit
from ranking.learning.retraining.graded import Corrections, Graded, check
from ranking.learning.tuned import Tuned
from ranking.vision.decode import decode
from tests.support.voting import likes_bright, made_up, with_deep


def graded(batch, taste, seed=0):
    share = (taste[:, None] + np.random.default_rng(seed).normal(0, 0.2, (len(batch), 7)) > 0.6).mean(axis=1)
    return Graded(
        batch,
        share,
        np.where(abs(share - 0.5) > 0.2, share > 0.5, np.nan),
        np.full(len(batch), 7),
        np.zeros(len(batch)),
    )


def tuned_to(batch, taste):
    return fit(Model.starter(), graded(batch, taste))[0]


def real(paths, blur):
    """`blur` is the Gaussian's width, in thousandths of the longer side."""
    frames = [decode(path.read_bytes()) for path in paths]
    if blur:
        frames = [replace(f, rgb=cv2.GaussianBlur(f.rgb, (0, 0), blur * max(f.rgb.shape) / 1000)) for f in frames]
    found, unlabelled = list(map(describe, frames)), [[]] * len(paths)
    deep = Deep(np.array([describe_deeply(frame)[0] for frame in frames]), unlabelled, np.full(len(paths), Depth.OWN))
    features, embeddings = np.array([each.features for each in found]), np.array([each.embedding for each in found])
    return Batch(features, embeddings, unlabelled, np.full((len(paths), 4), np.nan), deep)


def ranks(values):
    return values.argsort().argsort() / len(values)


@pytest.fixture(scope="module")
def known():
    return made_up(70, seed=1)


@pytest.fixture(scope="module")
def unseen():
    return made_up(300, seed=2)


@pytest.fixture(scope="module")
def tuned(known):
    return tuned_to(known, likes_bright(known))


def test_seventy_pictures_teach_a_new_taste(tuned, unseen):
    relevant = likes_bright(unseen) > 0.6
    before, after = (average_precision(relevant, model.predict(unseen).score) for model in (Model.starter(), tuned))
    assert after > max(0.85, before + 0.1)
    assert ((tuned.predict(unseen).newsworthy > 0.5) == relevant).mean() > 0.8


@pytest.mark.parametrize("direction", [1, -1])
def test_more_sharing_never_lowers_a_score_whatever_the_votes_say(known, unseen, direction):
    model = tuned_to(known, ranks(direction * known.social[:, 0]))
    before = model.predict(unseen)
    for column in range(4):
        more = unseen.social.copy()
        more[:, column] = more[:, column] * 3 + 10
        after = model.predict(replace(unseen, social=more))
        assert (after.score >= before.score).all()
        assert (after.plain == before.plain).all()


def test_missing_signals_do_not_come_to_mean_good(known, unseen):
    reference = np.arange(len(known)) % 3 == 0
    model = tuned_to(replace(known, social=np.where(reference[:, None], np.nan, known.social)), reference * 1.0)
    missing, zero = (model.predict(replace(unseen, social=np.full((300, 4), value))) for value in (np.nan, 0))
    assert (missing.score <= zero.score).all()
    assert missing.score == pytest.approx(missing.plain)


def test_pictures_with_no_signals_or_labels_can_be_learnt_from(known):
    bare = replace(known, social=np.full_like(known.social, np.nan), labels=[[]] * len(known))
    model = Tuned.loads(tuned_to(bare, likes_bright(bare)).dumps())
    assert np.isfinite(model.predict(known).score).all()


@pytest.mark.slow
def test_a_blurred_copy_scores_lower_even_for_voters_who_like_soft_pictures(shared):
    paths = sorted((shared / "press").rglob("*.jpg"))[::20]
    sharp, blurred = real(paths, blur=0), real(paths[::3], blur=3)
    model = tuned_to(sharp, ranks(-sharp.columns(["detail"])[:, 0]))
    sharp = sharp.take(slice(None, None, 3))
    for own, originals in ((None, None), (blurred.deep, sharp.deep), (sharp.deep, sharp.deep)):
        assert (
            model.predict(replace(blurred, deep=own)).score < model.predict(replace(sharp, deep=originals)).score
        ).all()


def test_deep_heads_are_saved_explained_and_follow_spam_corrections(known, unseen):
    (known, taste), (unseen, wanted) = with_deep(known), with_deep(unseen, seed=1)
    corrections = Corrections(unseen.take(slice(1)), np.ones(1, bool), unseen.take(slice(1, 200)))
    model = Tuned.loads(fit(Model.starter(), graded(known, taste), corrections)[0].dumps())
    found = model.predict(unseen)
    assert found.deep.all() and average_precision(wanted > 0.6, found.score) > 0.9
    assert found.kind[0] and not any(found.kind[1:])
    assert dict(model.explain(unseen.take([wanted.argmin()])))["Like pictures that your desk turned down"] < 0


def test_a_score_does_not_depend_on_the_batch(tuned, unseen):
    assert tuned.predict(unseen.take([7])).score[0] == pytest.approx(tuned.predict(unseen).score[7], abs=1e-4)
    assert tuned.predict(unseen.take(slice(0))).kind == []


def test_a_saved_model_predicts_the_same(tuned, unseen):
    assert (Tuned.loads(tuned.dumps()).predict(unseen).score == tuned.predict(unseen).score).all()


def test_another_format_is_refused(tuned):
    other = io.BytesIO()
    np.savez(other, **{**np.load(io.BytesIO(tuned.dumps())), "tuning": "0"})
    with pytest.raises(Refusal, match="tuning 0"):
        Tuned.loads(other.getvalue())


def test_the_reasons_name_what_the_annotators_taught(tuned, unseen):
    reasons = dict(tuned.explain(unseen.take([likes_bright(unseen).argmax()])))
    assert reasons["Like pictures that your desk chose"] > 0


def test_spam_corrections_are_followed_and_leave_other_pictures_alone(known, unseen):
    corrections = Corrections(unseen.take(slice(3)), np.ones(3, bool), unseen.take(slice(3, 200)))
    kinds = fit(Model.starter(), graded(known, likes_bright(known)), corrections)[0].predict(unseen).kind
    assert all(kinds[:3]) and not any(kinds[3:])


def test_without_corrections_spam_verdicts_are_the_starters(tuned, unseen):
    assert tuned.predict(unseen).spam == pytest.approx(Model.starter().predict(unseen).spam)


def test_a_pictures_concept_sums_leave_out_its_own_label(known):
    training = graded(known, likes_bright(known))
    label = training.label.copy()
    label[0] = label[0] != 1
    assert (replace(training, label=label).concept_sums()[0] == training.concept_sums()[0]).all()


@pytest.mark.parametrize(
    ("labels", "words"), [([1, 0] * 5, "needs 30 graded"), ([1] * 40, "clear “no”"), ([0] * 40, "clear “yes”")]
)
def test_votes_that_teach_nothing_are_refused_with_what_is_needed(labels, words):
    with pytest.raises(Refusal, match=words):
        check(np.array(labels, float))


def test_measures_match_a_worked_example():
    test = Graded(made_up(4), np.array([1, 0.2, 0.6, 0]), np.array([1, 0, np.nan, 0]), np.ones(4), np.zeros(4))
    prediction = measures.Scores(np.array([4, 3, 2, 1]), np.array([0.9, 0.8, 0.9, 0.1]))
    ndcg = (1 + 0.2 / np.log2(3) + 0.6 / 2) / (1 + 0.6 / np.log2(3) + 0.2 / 2)
    assert measures.measure(test, prediction) == pytest.approx([1 / 2, 2 / 3, 1 / 2, ndcg, (1 + 2 / 3) / 2])
    curve = dict(measures.precision_curve(test.relevant, prediction.score))
    assert (curve[0.5], curve[1]) == (1, 0.6667)


@pytest.mark.parametrize(
    ("rows", "against_itself", "beats"), [(300, False, True), (40, False, False), (300, True, False)]
)
def test_only_a_clear_lead_on_enough_pictures_beats_the_live_model(
    tuned, known, unseen, rows, against_itself, beats, monkeypatch
):
    monkeypatch.setattr(measures, "RESAMPLES", 200)
    test = graded(unseen, likes_bright(unseen)).take(np.arange(rows))
    live = tuned if against_itself else Model.starter()
    found = report.compare(tuned, live, graded(known, likes_bright(known)), test, ["picture"] * rows, [])
    assert found["beats_live"] is beats
