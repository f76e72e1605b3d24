import io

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
from ranking.models import ModelVersion, Picture
from tests.support.voting import add_entries, add_votes, campaign_of, made_up, noisy


@pytest.fixture(autouse=True)
def quick_intervals(monkeypatch):
    monkeypatch.setattr(measures, "RESAMPLES", 200)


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
