from dataclasses import replace
from io import BytesIO
from random import Random

import numpy as np
import pytest
from PIL import Image, ImageFilter

from ranking.describe import describe, describe_deeply
from ranking.errors import Refusal
from ranking.learning import archive, social
from ranking.learning.batch import SOCIAL, Batch, Deep, Depth
from ranking.learning.model import STAMPS, Model
from ranking.learning.predictions import CHUNK
from ranking.learning.spam import KINDS, THRESHOLD, UNNAMED
from ranking.training import edits, examples, synthetic_spam
from ranking.vision import schema
from ranking.vision.decode import decode
from tests.support.pictures import drawing, photo
from tests.support.scenes import scene


def batch_of(images):
    found = [describe(decode(edits.jpeg(image, 90))) for image in images]
    return Batch(
        np.array([each.features for each in found]),
        np.array([each.embedding for each in found]),
        [[name for name, _ in each.labels] for each in found],
        np.full((len(found), len(SOCIAL)), np.nan),
    )


def deep_batch_of(images):
    embeddings, labels = zip(*(describe_deeply(decode(edits.jpeg(image, 90))) for image in images), strict=True)
    names = [[name for name, _ in found] for found in labels]
    return replace(batch_of(images), deep=Deep(np.array(embeddings), names, np.full(len(images), Depth.OWN)))


def at_depths(batch, depths, lenders=slice(None)):
    deep = batch.take(lenders).deep
    return replace(batch, deep=replace(deep, depths=np.broadcast_to(depths, len(batch))))


@pytest.fixture(scope="module")
def copies():
    """A photograph, a blurred copy of it, and a screenshot of it."""
    image = Image.open(BytesIO(photo(1)))
    return deep_batch_of(
        [image, image.filter(ImageFilter.GaussianBlur(1)), synthetic_spam.screenshot([image], Random(1))]
    )


@pytest.fixture(scope="module")
def model():
    return Model.starter()


@pytest.fixture(scope="module")
def batch():
    return batch_of(
        [scene(1), scene(2).filter(ImageFilter.GaussianBlur(4)), synthetic_spam.screenshot([scene(3)], Random(1))]
    )


@pytest.fixture(scope="module")
def storm_photos(shared):
    """Good photographs of a story that the starter has never seen."""
    good = [example for example in examples.originals(shared, "sandy") if example.grade >= 2]
    return [Image.fromarray(example.frame(shared).rgb) for example in good[:12]]


def test_spam_is_set_aside_and_scores_low(model, batch):
    predictions = model.predict(batch)
    assert predictions.kind[2] in KINDS
    assert max(predictions.plain[2], predictions.newsworthy[2]) < 0.05
    assert [kind in KINDS for kind in predictions.kind] == (predictions.spam > THRESHOLD).tolist()


def test_a_row_is_predicted_alike_alone_and_among_many(model, batch):
    rows = np.arange(CHUNK + 5) % len(batch)
    alone = np.array([model.predict(batch.take([row])).score[0] for row in range(len(batch))])
    assert model.predict(batch.take(rows)).score == pytest.approx(alone[rows], rel=1e-3)
    assert model.predict(batch.take([])).kind == []


@pytest.mark.parametrize("signal", range(len(SOCIAL)))
def test_more_of_a_signal_never_lowers_a_score_and_missing_is_no_better_than_zero(model, batch, signal):
    counts = [np.nan, 0, 1, 2, 10, 1e3, 1e6, 1e12, np.inf]
    for others in np.random.default_rng(signal).choice([np.nan, 0, 3, 1e5], (5, len(SOCIAL))):
        signals = np.tile(others, (len(counts), 1))
        signals[:, signal] = counts
        predictions = model.predict(replace(batch.take([0] * len(counts)), social=signals))
        assert (np.diff(predictions.score) >= -1e-6).all()
        assert predictions.plain == pytest.approx(predictions.plain[0], rel=1e-4)
        assert predictions.plain[-1] < predictions.score[-1] < 1


def test_fame_cannot_lift_a_poor_picture_over_a_good_one():
    assert social.lift(np.full((1, len(SOCIAL)), np.inf))[0] < np.log(0.65 / 0.35) - np.log(0.35 / 0.65)


def test_less_sharpness_always_costs_something(model, batch):
    for name in schema.SHARPNESS:
        features = batch.features.copy()
        features[:, schema.FEATURES.index(name)] -= 0.2
        assert (model.predict(replace(batch, features=features)).flaws <= model.predict(batch).flaws).all()
    assert model.predict(batch).flaws[1] < model.predict(batch).flaws[0] < 0


def test_a_caption_settles_a_doubt_and_nothing_else(model, batch):
    """Along a line from a sure photograph to sure spam, OCR is asked for exactly where its answer matters."""
    toward_spam = np.linspace(-20, 20, 400)[:, None] * model.spam.detectors.weights[: schema.EMBEDDING_SIZE, 0]
    rows = batch.take([0] * len(toward_spam))
    rows = replace(rows, embeddings=rows.embeddings + toward_spam / np.square(toward_spam[-1] / 20).sum())

    def set_aside(words):
        rows.features[:, schema.FEATURES.index("caption_words")] = words
        return model.predict(rows).spam > THRESHOLD

    matters = set_aside(12) != set_aside(np.nan)
    assert 0 < matters.sum() < 20
    assert (matters == model.spam.worth_reading(rows.features, rows.embeddings)).all()
    assert (set_aside(0) == set_aside(np.nan)).all()


def test_reasons_add_up_to_the_score(model, batch):
    blurred = replace(batch.take([1]), social=np.array([[500, 1e5, 3, 3]]))
    reasons = dict(model.explain(blurred))
    score = model.predict(blurred).score[0]
    assert sum(reasons.values()) == pytest.approx(np.log(score / (1 - score)), abs=0.8)
    assert reasons["Fine detail is soft"] < 0 < reasons["Shared by others, or by a widely followed account"]
    assert "" not in reasons


def test_a_saved_model_predicts_the_same(model, batch):
    assert Model.loads(model.dumps()).predict(batch).score.tolist() == model.predict(batch).score.tolist()


@pytest.mark.parametrize("stamp", STAMPS)
def test_a_model_for_other_features_is_refused(model, stamp):
    with pytest.raises(Refusal, match=f"for {stamp} old"):
        Model.loads(archive.dumps(model, **{**STAMPS, stamp: "old"}))


def test_a_damaged_model_is_refused(model):
    data = model.dumps()
    for damaged in (b"", b"\x80\x04N.", data[:-200], data[:2000] + bytes(500) + data[2500:]):
        with pytest.raises(Refusal, match="damaged"):
            Model.loads(damaged)


@pytest.mark.slow
def test_unseen_news_photographs_are_kept_and_their_blurred_copies_score_lower(model, storm_photos):
    sharp = deep_batch_of(storm_photos)
    soft = deep_batch_of([photo.filter(ImageFilter.GaussianBlur(2)) for photo in storm_photos])
    for depth in Depth:
        original = model.predict(at_depths(sharp, Depth.OWN if depth else depth))
        copy = model.predict(at_depths(replace(soft, deep=sharp.deep) if depth == Depth.BORROWED else soft, depth))
        assert original.kind.count("") >= 11
        assert (copy.plain < original.plain).all()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["screenshot", "collage", "captioned"])
def test_spam_made_from_unseen_photographs_is_mostly_caught_and_named(model, storm_photos, kind):
    made = [synthetic_spam.SYNTHETIC_SPAM[kind](storm_photos[seed:], Random(seed)) for seed in range(6)]
    assert model.predict(deep_batch_of(made)).kind.count(kind) >= 5


def test_rows_without_a_deep_analysis_are_predicted_by_the_quick_heads_alone(model, copies):
    mixed = model.predict(at_depths(copies, [Depth.OWN, Depth.QUICK, Depth.QUICK]))
    quick, deep = replace(model, deep=None).predict(copies), model.predict(copies)
    assert mixed.deep.tolist() == [True, False, False] and not quick.deep.any()
    assert mixed.score == pytest.approx([deep.score[0], *quick.score[1:]], rel=1e-4)
    assert mixed.spam == pytest.approx([deep.spam[0], *quick.spam[1:]], rel=1e-4)
    assert deep.score[0] != pytest.approx(quick.score[0], rel=0.01)
    assert deep.kind == ["", "", "screenshot"]
    assert deep.score[1] < deep.score[0]


def test_a_copy_that_borrows_a_deep_analysis_keeps_its_own_flaws_and_spam_verdict(model, copies):
    found = model.predict(at_depths(copies, [Depth.OWN, Depth.BORROWED, Depth.BORROWED], lenders=[0, 0, 0]))
    assert found.deep.all()
    assert found.score[1] < found.score[0]
    assert found.kind == model.predict(replace(copies, deep=None)).kind
    assert [bool(kind) for kind in found.kind] == [False, False, True]


def test_only_what_the_quick_analysis_is_sure_of_is_plainly_spam(model, copies):
    assert model.predict(replace(copies, deep=None)).plainly_spam.tolist() == [False, False, True]


def test_deep_reasons_add_up_to_the_deep_score(model, copies):
    score = model.predict(copies).score[1]
    assert sum(dict(model.explain(copies.take([1]))).values()) == pytest.approx(np.log(score / (1 - score)), abs=0.6)
    assert model.explain(copies.take([1])) != model.explain(replace(copies.take([1]), deep=None))


def test_made_up_hillsides_are_photographs_and_polygons_are_not(model):
    made = [Image.open(BytesIO(make(seed))) for make in (photo, drawing) for seed in range(3)]
    assert [bool(kind) for kind in model.predict(deep_batch_of(made)).kind] == [False] * 3 + [True] * 3


def test_a_dog_on_a_plain_ground_is_kept_and_never_called_a_meme(model, shared):
    dog = deep_batch_of([Image.open(shared.parent / "cases" / "photo-called-meme" / "dog_created_1919.jpg")])
    assert model.predict(dog).kind == [""]
    quick = model.predict(replace(dog, deep=None))
    assert quick.kind[0] in ("", UNNAMED) and not quick.plainly_spam[0]
    assert "dog" in dog.deep.labels[0]
