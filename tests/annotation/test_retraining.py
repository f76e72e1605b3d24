import io
import json
import sqlite3
from contextlib import closing

import pytest
from django.core.management import call_command
from django.utils import timezone

from annotation import dataset, retraining, tasks
from annotation.models import Item, Training, Vote
from newsroom.models import Copy, Entry, Override
from ranking import predicting
from ranking.errors import Refusal
from ranking.learning.retraining import measures, report
from ranking.learning.tuned import Tuned
from ranking.models import DeepAnalysis, ModelVersion, Picture, State
from ranking.vision import weights
from tests.support.records import ROOT, unpack
from tests.support.voting import add_deep_analyses, add_entries, add_votes, campaign_of, made_up, noisy, with_deep


@pytest.fixture(autouse=True)
def quick_intervals(monkeypatch):
    monkeypatch.setattr(measures, "RESAMPLES", 200)


@pytest.fixture(autouse=True)
def no_deep_model(monkeypatch):
    """These pictures have no files to analyse."""
    monkeypatch.setattr(weights.Weights, "is_ready", lambda _: False)


def voted(story, size, seed=0):
    taste = add_entries(story, size, seed)
    campaign = campaign_of(story, size)
    add_votes(campaign, noisy(taste))
    return taste


def retrain():
    training = retraining.request()
    tasks.retrain.apply(throw=True)
    training.refresh_from_db()
    return training


def test_the_command_makes_a_clearly_better_model_live_and_rescores(story):
    taste = voted(story, 260)
    out = io.StringIO()
    call_command("retrain", stdout=out)
    version = ModelVersion.objects.get(live=True)
    assert f"Version {version.pk} is live" in out.getvalue()
    assert [model["name"] for model in version.report["models"]] == ["live", "GBT_V", "GBT_C", "GBT_S", "GBT_F"]
    assert dict(version.report["concepts"]["high"])["beach"] > 0.9
    assert version.report["features"][0]["feature"] in ("luminance", "concepts_yes", "concepts_no")
    assert len(version.trained_on["training"]) + len(version.trained_on["held_out"]) == 260
    assert all(taste[entry.picture_id] > 0.6 for entry in Entry.objects.order_by("-score")[:20])


def test_with_few_held_out_pictures_the_admin_decides_and_can_roll_back(story, as_admin):
    voted(story, 60)
    assert as_admin.post("/api/trainings/").json()["id"] == as_admin.post("/api/trainings/").json()["id"]
    tasks.retrain.apply(throw=True)
    run = as_admin.get("/api/trainings/").json()["results"][0]
    assert (run["state"], run["percent"], predicting.live_key()) == ("done", 100, predicting.starter_key())
    assert "Too few held-out pictures" in as_admin.get(f"/models/{run['version']}/").text
    as_admin.post(f"/models/{run['version']}/promote/")
    assert as_admin.get("/api/live-model/").json() == {"version": run["version"]}
    assert "Roll back to the starter" in as_admin.get("/models/").text
    assert as_admin.put("/api/live-model/", {"version": None}, "application/json").json() == {"version": None}


def test_nothing_on_the_test_side_changes_the_model(story):
    voted(story, 60)
    Copy.objects.filter(picture=Item.objects.filter(held_out=False).first().picture).update(override=Override.SPAM)
    first = retrain().version
    Vote.objects.filter(item__held_out=True, annotator__name__lt="annotator-4").update(answer="yes")
    Copy.objects.filter(picture__items__held_out=True).update(override=Override.SPAM)
    second = retrain().version
    before, after = (Tuned.loads(bytes(version.weights)).predict(made_up(50, seed=9)) for version in (first, second))
    assert (before.score == after.score).all() and (before.newsworthy == after.newsworthy).all()
    assert first.report["models"] != second.report["models"]
    assert (second.report["spam"]["corrections"], second.report["spam"]["followed"]) == (1, 1)


def test_pictures_keep_their_side_as_campaigns_are_added(story):
    voted(story, 40)
    before = dataset.split()
    voted(story, 40, seed=1)
    after = dataset.split()
    for old, new in ((before.test, after.test), (before.training, after.training)):
        assert {example.picture for example in old} < {example.picture for example in new}


def test_a_stack_that_straddles_the_split_leaves_the_test_side(story):
    voted(story, 40)
    before = dataset.split()
    Picture.objects.filter(pk=before.test[0].picture).update(stack=before.training[0].stack)
    after = dataset.split()
    assert (after.test, after.training, after.dropped) == (before.test[1:], before.training, 1)


def test_a_careless_vote_weighs_little_in_training(story):
    taste = add_entries(story, 80)
    add_votes(campaign_of(story, 80), lambda item, number: number == 4 or taste[item.picture_id] > 0.6)
    assert all(example.share < 0.05 for example in dataset.split().training if taste[example.picture] <= 0.6)


def test_too_few_votes_are_refused_before_anything_is_queued(story, as_admin):
    voted(story, 20)
    with pytest.raises(Refusal, match="needs 30 graded pictures"):
        call_command("retrain")
    assert "needs 30 graded pictures" in as_admin.post("/models/", follow=True).text
    assert as_admin.post("/api/trainings/").status_code == 400
    assert not Training.objects.exists()


def test_retraining_waits_for_pictures_that_are_being_analysed_again(story):
    voted(story, 60)
    Picture.objects.filter(pk=Item.objects.first().picture_id).update(**Picture.fresh())
    with pytest.raises(Refusal, match="being analysed again"):
        retraining.request()


def test_a_failed_run_leaves_the_live_model_alone(story, as_admin, monkeypatch):
    voted(story, 60)
    predicting.promote(retrain().version)
    live = predicting.live_key()
    monkeypatch.setattr(report, "compare", lambda *_: 1 / 0)
    retrain()
    for _ in range(Training.MAX_ATTEMPTS):
        Training.objects.update(due_at=timezone.now())
        tasks.retrain.apply(throw=True)
    assert (predicting.live_key(), ModelVersion.objects.count()) == (live, 1)
    assert "The last run failed" in as_admin.get("/models/").text


def test_retraining_learns_a_taste_that_only_the_deep_analysis_shows(story, as_admin):
    add_entries(story, 120)
    taste = add_deep_analyses(story)
    add_votes(campaign_of(story, 120), noisy(taste))
    version = retrain().version
    maps = {model["name"]: model["measures"]["map"] for model in version.report["models"]}
    assert maps["GBT_F"] > max(0.85, maps["GBT_V"] + 0.2)
    assert dict(version.report["concepts"]["high"])["flood"] > 0.8
    assert "without the deep analysis" not in as_admin.get(f"/models/{version.pk}/").text
    # A picture that has no deep analysis yet is still scored.
    assert not Tuned.loads(bytes(version.weights)).predict(made_up(3)).deep.any()


def test_without_the_deep_model_retraining_asks_for_the_analyses_and_says_it_did_without(story, as_admin):
    voted(story, 60)
    version = retrain().version
    assert DeepAnalysis.waiting().count() == 60
    assert "without the deep analysis" in as_admin.get(f"/models/{version.pk}/").text


def test_retraining_makes_the_deep_analyses_that_it_lacks_and_goes_on_without_those_that_fail(
    story, monkeypatch, deep_model
):
    voted(story, 60)
    add_deep_analyses(story)
    DeepAnalysis.objects.filter(pk=Item.objects.first().picture_id).delete()
    monkeypatch.setattr(weights.Weights, "is_ready", lambda _: True)
    assert retrain().version.report["deep"]
    assert DeepAnalysis.objects.exclude(state=State.DONE).get().state == State.REFUSED


def test_a_model_from_the_first_release_can_go_live_and_scores_as_it_did(db, tmp_path):
    unpack(ROOT / "tests" / "releases" / "0.1.0.tar.xz", tmp_path)
    with closing(sqlite3.connect(tmp_path / "home" / "photodesk.sqlite3")) as old:
        (stored,) = old.execute("SELECT analysis_version, vocabulary, weights FROM ranking_modelversion WHERE live")
        rows = old.execute("SELECT features, embedding, labels FROM ranking_analysis ORDER BY picture_id").fetchall()
    predicting.promote(ModelVersion.objects.create(analysis_version=stored[0], vocabulary=stored[1], weights=stored[2]))
    analyses = [predicting.Stored(*row[:2], [name for name, _ in json.loads(row[2])]) for row in rows[::9]]
    batch = predicting.batch_of(analyses, [[10, 500, 2, 1]] * 5)
    # These figures are what release 0.1.0 gives.
    for seen in (batch, with_deep(batch)[0]):
        found = predicting.load(predicting.live_key()).predict(seen)
        assert found.score == pytest.approx([0.49307, 0.38832, 0.50737, 0.49512, 0.61014], abs=2e-5)
        assert found.spam == pytest.approx([0.99023, 0.95668, 0.93904, 0.93678, 0.9484], abs=2e-5)
        assert not found.deep.any()
