"""What teaches, and what does not: questions, picks, sends and rejections."""

from datetime import timedelta

import pytest
from django.utils import timezone

from annotation import choices, dataset, questions, retraining, tasks
from annotation.models import Training, Vote
from newsroom.gallery import attention, decisions, undoing
from newsroom.models import Entry, Story
from newsroom.models.deletions import Handout
from ranking import predicting
from ranking.errors import Refusal
from ranking.learning.retraining import gate, measures
from ranking.models import ModelVersion
from ranking.vision import weights
from tests.support.voting import add_entries, add_votes, campaign_of, noisy


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(measures, "RESAMPLES", 100)
    monkeypatch.setattr(weights.Weights, "is_ready", lambda _: False)


def gallery(story):
    return list(story.entries.order_by("-overall", "pk"))


def decide(editor, action, entries):
    return decisions.decide(entries[0].story, editor, action, [entry.pk for entry in entries])


def taught():
    return {choice.picture: choice.wanted for choice in choices.choices()}


def test_answers_to_another_question_are_never_pooled(story, as_admin):
    taste = add_entries(story, 20)
    bright = campaign_of(story, 20, question="Is it bright?")
    add_votes(bright, lambda *_: False)
    add_votes(campaign_of(story, 20), noisy(taste, 0))
    split = dataset.split()
    assert all(e.share == (taste[e.picture] > 0.6) for e in (*split.training, *split.test))
    assert split.teaching.left_out == [bright]
    assert "leaves out the campaign “Taste”" in as_admin.get("/models/").text


def test_a_desks_own_question_teaches_alone_however_it_is_typed(story, editor, taste):
    asked = [campaign_of(story, 20, question=words) for words in ("Front page?", "Is it bright?", "front  page")]
    for campaign in asked:
        add_votes(campaign, noisy(taste), voters=5)
    teaching = questions.teaching()
    assert (teaching.campaigns, teaching.includes_decisions) == (asked[::2], False)
    with pytest.raises(Refusal, match="leaves out the campaign “Taste”, editors' picks"):
        retraining.request()


def test_a_lone_voters_rare_yes_is_still_a_yes(story):
    taste = add_entries(story, 60)
    add_votes(campaign_of(story, 60, min_votes=1, max_votes=1), lambda item, _: taste[item.picture_id] > 0.85, 1)
    assert all(e.label == (taste[e.picture] > 0.85) for e in dataset.split().training)


def test_a_pick_teaches_against_the_pictures_around_it_until_it_is_undone(story, editor):
    add_entries(story, 40)
    order = gallery(story)
    pick = decide(editor, "pick", [order[12]])
    # As under a new model.
    Entry.objects.filter(pk=order[39].pk).update(score=1)
    assert taught() == {entry.picture_id: entry == order[12] for entry in order[2:23]}
    assert dataset.corrections()[1] == {}
    undoing.undo(pick, editor)
    assert taught() == {}


def test_shots_folded_behind_a_scenes_best_were_not_seen(story, taste):
    order = gallery(story)
    Entry.objects.filter(pk__in=[entry.pk for entry in order[1:]]).update(scene=1)
    assert attention.passed_over(story, [order[0].pk]) == [order[1].picture_id]


def test_strays_spam_and_not_this_story_say_nothing_of_taste(story, editor, taste):
    picked, rejected, elsewhere, spam, *strays = gallery(story)[:6]
    for action, entries in (("pick", [picked]), ("reject", [rejected, strays[0]]), ("off_topic", [elsewhere])):
        decide(editor, action, entries)
    decide(editor, "spam", [spam])
    story.entries.update(relevance=1)
    story.entries.filter(pk__in=[entry.pk for entry in strays]).update(relevance=0.01)
    found = taught()
    assert (found[picked.picture_id], found[rejected.picture_id]) == (True, False)
    assert not found.keys() & {entry.picture_id for entry in (elsewhere, spam, *strays)}


def test_a_picture_that_an_editor_sent_is_wanted_but_not_a_whole_top_n(story, editor, admin):
    add_entries(story, 30)
    rejected, sent, scripted, *top = gallery(story)
    decide(editor, "reject", [rejected])
    for by, entries in ((editor, [sent]), (None, [scripted]), (admin, top)):
        at = timezone.now()
        Handout.objects.bulk_create(Handout(story=story, picture=e.picture, by=by, at=at) for e in entries)
    assert taught() == {rejected.picture_id: False, sent.picture_id: True}


def test_eight_picks_and_eleven_rejections_give_a_report_that_says_it_is_too_early(story, admin, as_admin, taste):
    order = sorted(gallery(story), key=lambda entry: -taste[entry.picture_id])
    decide(admin, "pick", order[:8])
    decide(admin, "reject", order[9:])
    as_admin.post("/models/")
    tasks.retrain.apply(throw=True)
    version = ModelVersion.objects.get(live=False)
    opening, _ = as_admin.get(f"/models/{version.pk}/").text.split("<details>")
    assert "Too early to tell" in opening and f"Top of {story.name}" in opening and "MAP" not in opening
    top = version.report["stories"][0]["top"]["after"]
    assert len({entry.picture.sha256 for entry in order[:8]} & {each["item"] for each in top}) >= 5


@pytest.fixture
def voted_alone(story):
    """One person's votes on one of two stories."""
    taste = add_entries(story, 200)
    add_entries(Story.objects.create(name="Other"), 40, seed=1)
    add_votes(campaign_of(story, 200, min_votes=1, max_votes=1), noisy(taste), voters=1)


def test_a_better_model_is_found_unasked_and_offered_to_admins(voted_alone, as_admin):
    tasks.sweep_choices()
    assert not Training.objects.exists()  # the voter is still at it
    Vote.objects.update(created_at=timezone.now() - timedelta(minutes=5))
    tasks.sweep_choices()
    tasks.retrain.apply(throw=True)
    version = ModelVersion.objects.get(offered=True, live=False)
    assert "A better model is ready" in as_admin.get("/").text
    assert as_admin.get(f"/api/models/{version.pk}/").json()["summary"].startswith("Better")
    assert all(abs(row["after"] - row["before"]) < gate.MAX_MEDIAN_SHIFT for row in version.report["stories"])

    Training.objects.update(created_at=timezone.now() - timedelta(hours=2))
    Vote.objects.update(created_at=timezone.now() - timedelta(hours=3))
    tasks.sweep_choices()
    assert Training.objects.count() == 1  # nothing is new
    for action in ("decline", "promote"):
        ModelVersion.objects.update(offered=True)
        assert "A better model" not in as_admin.post(f"/models/{version.pk}/{action}/", follow=True).text


def test_a_model_that_moves_another_storys_scores_waits_for_the_admin(voted_alone, as_admin, monkeypatch):
    monkeypatch.setattr(gate, "MAX_MEDIAN_SHIFT", 0)
    retraining.request()
    tasks.retrain.apply(throw=True)
    page = as_admin.get(f"/models/{ModelVersion.objects.get().pk}/").text
    assert "Worse for some of your stories" in page and "Other: It moves the story" in page
    assert predicting.live_key() == predicting.starter_key()


def test_an_automatic_run_keeps_no_model_that_is_not_better(story, admin, as_admin, taste):
    decide(admin, "pick", gallery(story)[::3])
    Training.objects.create(automatic=True)
    tasks.retrain.apply(throw=True)
    assert not ModelVersion.objects.exists() and "found no better model" in as_admin.get("/models/").text


def test_pressing_retrain_takes_over_an_automatic_run(story, admin, taste):
    decide(admin, "pick", gallery(story)[::3])
    waiting = Training.objects.create(automatic=True)
    assert retraining.request(admin) == waiting and not Training.objects.get().automatic
