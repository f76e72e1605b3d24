import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation import ballots, campaigns, references
from annotation.models import Campaign, Item, Vote
from annotation.sampling import may_be_held_out
from annotation.truth import AgreementRow, GroundTruth
from newsroom.models import Entry, Story, Verdict
from ranking.errors import Refusal
from tests.support.pipeline import work
from tests.support.voting import add_entries, add_votes, campaign_of, noisy


def pictures(items):
    return set(items.values_list("picture", flat=True))


@pytest.mark.parametrize("sampling", ["random", "unsure", "pooled"])
def test_every_campaign_holds_out_a_random_thirty_per_cent(story, sampling):
    add_entries(story, 150)
    campaign = campaign_of(story, 40, sampling=sampling)
    held_out = campaign.items.filter(held_out=True)
    assert (campaign.items.count(), held_out.count()) == (40, 12)
    assert all(may_be_held_out(item.picture.sha256) for item in held_out)


def test_least_sure_takes_the_pictures_nearest_a_toss_up(story):
    add_entries(story, 100)
    asked = pictures(campaign_of(story, 20, sampling="unsure").items.filter(held_out=False))
    trainable = [entry for entry in Entry.objects.all() if not may_be_held_out(entry.picture.sha256)]
    assert asked == {entry.picture_id for entry in sorted(trainable, key=lambda e: abs(e.newsworthy - 0.5))[:14]}


def test_a_pool_holds_each_models_top_pictures_and_scores_the_models(story):
    taste = add_entries(story, 100)
    campaign = campaign_of(story, 30, sampling="pooled")
    add_votes(campaign, noisy(taste))
    for order in ("-score", "-plain"):
        assert pictures(Entry.objects.order_by(order)[:5]) <= pictures(campaign.items)
    assert [row["model"] for row in campaigns.pool_results(campaign)][-1] == "Social signals alone"


def test_a_stack_is_asked_about_once_and_spam_never(story, taste):
    spam, *kept = Entry.objects.all()
    Entry.objects.filter(pk=spam.pk).update(verdict=Verdict.SPAM)
    other = Story.objects.create(name="Storm")
    kept[0].pk, kept[0].story = None, other
    kept[0].save()
    campaign = campaigns.create([story, other], 100, name="Both")
    assert pictures(campaign.items) == {entry.picture_id for entry in kept}
    with pytest.raises(Refusal, match="already in a campaign"):
        campaign_of(story, 100)


def test_a_picture_keeps_its_side_under_another_question(story, taste):
    first = campaign_of(story, 20)
    second = campaign_of(story, 10, sampling="pooled", question="Would The Guardian print it?")
    assert set(second.items.values_list("picture", "held_out")) <= set(first.items.values_list("picture", "held_out"))


def test_reference_photos_are_mixed_in_or_left_out_with_a_reason(story, taste, shared):
    data = min((shared / "press").rglob("*.jpg")).read_bytes()
    files = {"wire.jpg": data, "again.jpg": data + b"\0", "notes.txt": b"text", "empty.jpg": b""}
    campaign = campaign_of(story, 5)
    references.receive(campaign, [SimpleUploadedFile(name, content) for name, content in files.items()])
    work()
    references.admit()
    reasons = dict(campaign.references.values_list("name", "reason"))
    assert not reasons["wire.jpg"] and "copy" in reasons["again.jpg"] and reasons["notes.txt"] and reasons["empty.jpg"]
    item = Item.objects.get(reference=True)
    assert (item.social, item.held_out, item.missing) == ({}, False, 5)


def test_votes_keep_a_campaign_and_its_question(story, taste):
    campaigns.delete(campaign_of(story, 20))
    campaign = campaign_of(story, 2)
    add_votes(campaign, noisy(taste))
    with pytest.raises(Refusal, match="is kept"):
        campaigns.delete(campaign)
    with pytest.raises(Refusal, match="cannot change"):
        campaigns.change(campaign, {"question": "Is it blue?"})
    assert Campaign.objects.count() == 1


def test_grades_labels_and_the_agreement_table_follow_the_paper(story, taste):
    campaign = campaign_of(story, 8, min_votes=7)
    yes = {item.pk: count for count, item in enumerate(campaign.items.all())}
    add_votes(campaign, lambda item, number: (number + item.pk) % 7 < yes[item.pk], voters=7)
    truth = GroundTruth(campaign)
    labels = [False, False, False, None, None, True, True, True]
    assert sorted((grade.item.grade, grade.label) for grade in truth.grades()) == list(enumerate(labels))
    rows = [AgreementRow(level, 2, 1, 1) for level in (57, 71, 86, 100)]
    assert truth.agreement_table() == [*rows, AgreementRow(79, 8, 4, 1)]


def test_a_careless_annotator_stands_out(story):
    taste = add_entries(story, 60)
    campaign, careful = campaign_of(story, 60), noisy(taste, 0.02)
    campaigns.set_gold(campaign.items.get(picture=min(taste, key=taste.get)), False)
    add_votes(campaign, lambda item, number: number == 4 or careful(item, number))
    *others, careless = GroundTruth(campaign).performances()
    assert careless.careless and careless.agreement < 0.5 and (careless.gold_right, careless.gold_seen) == (0, 1)
    assert all(row.reliability > 0.8 and row.agreement > 0.9 and row.gold_right == 1 for row in others)
    assert careless.seconds == 5


def test_an_annotator_who_has_grown_careless_is_judged_by_their_latest_pictures(story, monkeypatch):
    monkeypatch.setattr("annotation.truth.LATEST", 60)
    taste = add_entries(story, 150)
    campaign, careful = campaign_of(story, 150), noisy(taste, 0.02)
    add_votes(campaign, careful)
    tired = Vote.objects.filter(annotator=Vote.objects.latest("pk").annotator).order_by("-pk")
    Vote.objects.filter(pk__in=[vote.pk for vote in tired[:60]]).update(answer="yes", seconds=1)
    ballots.recount(campaign)
    (row,) = (row for row in GroundTruth(campaign).performances() if row.careless)
    assert (row.annotator, row.votes, row.seconds) == (tired[0].annotator, 150, 1)
