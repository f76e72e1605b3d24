import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.utils import timezone

from annotation import ballots, campaigns
from annotation.models import Hold, Vote
from annotation.tally import Tally
from newsroom.models import Entry
from newsroom.trust.states import verify
from ranking.errors import Refusal
from ranking.models import Picture
from tests.support.voting import add_votes, campaign_of, team


def vote_through(campaign, annotator, answer=lambda item: "yes"):
    seen = []
    while hand := ballots.deal(campaign, annotator):
        seen.append(hand[0])
        ballots.cast(hand[0], annotator, answer(hand[0]))
    return seen


@pytest.mark.parametrize(
    ("yes", "no", "missing"), [(0, 0, 5), (2, 2, 1), (4, 1, 0), (0, 5, 0), (3, 2, 2), (4, 2, 1), (3, 3, 1), (4, 3, 0)]
)
def test_a_picture_needs_five_votes_and_up_to_seven_while_split(yes, no, missing):
    assert Tally(yes, no).missing(5, 7) == missing


@pytest.mark.parametrize(("most", "votes"), [(7, 7), (5, 5)])
def test_a_split_picture_gets_more_votes_unless_the_number_is_fixed(story, taste, most, votes):
    campaign = campaign_of(story, 1, max_votes=most)
    for number, annotator in enumerate(team(9)):
        vote_through(campaign, annotator, lambda item, number=number: "yes" if number % 2 else "no")
    assert Vote.objects.count() == votes


def test_fifty_people_at_once_give_each_picture_exactly_its_votes(transactional_db, story, taste):
    campaign = campaign_of(story, 20)

    def work(annotator):
        chance = random.Random(annotator.pk)
        try:
            own = type(campaign).objects.get(pk=campaign.pk)
            vote_through(own, annotator, lambda item: chance.choice(["yes", "yes", "no", "no", "skip"]))
        finally:
            connection.close()

    with ThreadPoolExecutor(50) as pool:
        list(pool.map(work, team(50)))
    for annotator in team(60)[50:]:  # for pictures that were skipped after the others had left
        vote_through(campaign, annotator)
    for item in campaign.items.all():
        answers = list(item.votes.given().order_by("pk").values_list("answer", flat=True))
        assert len(answers) == (7 if answers[:5].count("yes") in (2, 3) else 5)
        assert (item.yes, item.no, item.missing) == (answers.count("yes"), answers.count("no"), 0)
    assert not Hold.objects.exists()


def test_pictures_nearest_completion_go_first(story, taste):
    campaign, people = campaign_of(story, 20), team(3)
    nearly, begun = campaign.items.order_by("-token")[:2]
    for item, annotator in ((nearly, people[0]), (nearly, people[1]), (begun, people[0])):
        ballots.cast(item, annotator, "yes")
    assert ballots.deal(campaign, people[2])[:2] == [nearly, begun]


def test_an_abandoned_picture_returns_and_a_late_vote_is_refused_in_words(story, taste):
    campaign, (first, second) = campaign_of(story, 1, min_votes=1, max_votes=1), team(2)
    (item,) = ballots.deal(campaign, first)
    assert ballots.deal(campaign, second) == []
    Hold.objects.update(expires_at=timezone.now())
    assert ballots.deal(campaign, second) == [item]
    with pytest.raises(Refusal, match="went to someone else"):
        ballots.cast(item, first, "yes")


def test_a_late_vote_counts_if_nobody_took_its_place(story, taste):
    campaign, (annotator,) = campaign_of(story, 1), team(1)
    (item,) = ballots.deal(campaign, annotator)
    Hold.objects.update(expires_at=timezone.now())
    ballots.cast(item, annotator, "no")
    ballots.cast(item, annotator, "no")
    assert campaign.items.get().tally == Tally(0, 1)


def test_undo_keeps_the_place_for_the_same_person(story, taste):
    campaign, (first, second) = campaign_of(story, 1, min_votes=1, max_votes=1), team(2)
    (item,) = vote_through(campaign, first)
    ballots.undo(item, first)
    assert ballots.deal(campaign, second) == []
    vote_through(campaign, first, lambda item: "no")
    assert campaign.items.get().tally == Tally(0, 1)


def test_gold_pictures_reach_everyone_however_many_votes_they_have(story, taste):
    campaign = campaign_of(story, 20, min_votes=1, max_votes=1)
    gold = campaigns.set_gold(campaign.items.first(), True)
    assert all(gold in ballots.deal(campaign, annotator) for annotator in team(3))


def test_opting_out_keeps_sensitive_pictures_away_even_once_held(story, taste):
    campaign, (annotator,) = campaign_of(story, 2), team(1)
    by_post, by_editor = ballots.deal(campaign, annotator)
    arrival = story.arrivals.create(picture=by_post.picture, state="done")
    story.posts.create(sensitive=True).attachments.create(arrival=arrival)
    Picture.objects.create(sha256="a copy in no story", size=1, stack=by_editor.picture.stack, sensitive=True)
    assert [item.sensitive for item in ballots.deal(campaign, annotator)] == [True, True]
    annotator.skips_sensitive = True
    assert ballots.deal(campaign, annotator) == []
    assert not Hold.objects.exists()


def test_erased_pictures_and_closed_campaigns_are_not_dealt(story, taste):
    campaign, (annotator,) = campaign_of(story, 2), team(1)
    gone, kept = campaign.items.all()
    Picture.objects.filter(pk=gone.picture_id).update(erased=True)
    assert ballots.deal(campaign, annotator) == [kept]
    campaigns.change(campaign, {"is_open": False})
    assert ballots.deal(campaign, annotator) == []
    with pytest.raises(Refusal, match="closed"):
        ballots.cast(kept, annotator, "yes")


@pytest.mark.parametrize("finding", ["miscaptioned", "manipulated"])
def test_a_picture_that_an_editor_discredits_leaves_the_campaign(story, taste, editor, finding):
    campaign, (annotator,) = campaign_of(story, 2), team(1)
    fake, real = ballots.deal(campaign, annotator)
    verify(Entry.objects.get(picture=fake.picture), editor, finding)
    assert ballots.deal(campaign, annotator) == [real]
    assert campaigns.standing(campaign).pictures == 1


def test_excluding_someone_keeps_their_votes_and_reopens_their_pictures(story, taste):
    campaign = campaign_of(story, 3)
    add_votes(campaign, lambda item, number: True)
    ballots.set_excluded(team(1)[0], True)
    assert (Vote.objects.count(), campaigns.standing(campaign).votes_missing) == (15, 3)
    ballots.set_excluded(team(1)[0], False)
    assert campaigns.standing(campaign).graded == 3


def test_a_small_team_is_told_why_nothing_completes_and_can_lower_the_number(story, taste):
    campaign = campaign_of(story, 4)
    add_votes(campaign, lambda item, number: True, voters=3)
    assert "5 different people, and only 3 have voted" in campaigns.standing(campaign).obstacles[0]
    assert "5 different people" in campaigns.why_nothing_for(campaign, team(1)[0])
    campaigns.change(campaign, {"min_votes": 3, "max_votes": 3})
    assert (campaigns.standing(campaign).graded, campaigns.standing(campaign).obstacles) == (4, [])


def test_a_team_of_five_is_told_that_split_pictures_wait(story, taste):
    campaign = campaign_of(story, 4)
    add_votes(campaign, lambda item, number: number < 3)
    assert campaigns.standing(campaign).graded == 4
    assert campaigns.standing(campaign).obstacles[0].startswith("Split pictures")
