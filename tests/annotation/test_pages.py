import io
import uuid

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse
from PIL import Image

from annotation import ballots, campaigns, urls
from annotation.models import Annotator, Campaign, Vote
from tests.support.pictures import photo
from tests.support.pipeline import upload
from tests.support.voting import add_votes, campaign_of, noisy, team

JSON = "application/json"
FOR_ANNOTATORS = {"vote", "vote-in", "api-questions", "api-hand", "api-ballot", "api-ballot-picture"}


def signed_in(user):
    client = Client()
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    return client


@pytest.mark.parametrize("role", ["annotator", "editor"])
def test_all_but_voting_is_for_admins(request, role):
    client = signed_in(request.getfixturevalue(role))
    for pattern in urls.urlpatterns:
        arguments = {name: uuid.uuid4() if name == "token" else 1 for name in pattern.pattern.converters}
        path = reverse(pattern.name, kwargs=arguments)
        assert (client.get(path).status_code == 403) == (pattern.name not in FOR_ANNOTATORS), path
        assert Client().get(path).status_code in (302, 401), path


def test_voting_is_blind(story, annotator):
    tagged, exif = io.BytesIO(), Image.Exif()
    exif[0x013B] = "Wire Agency"
    Image.open(io.BytesIO(photo(1))).save(tagged, "JPEG", exif=exif, comment="Wire Agency")
    upload(story, {"scoop.jpg": tagged.getvalue()})
    campaign, client = campaign_of(story, 1), signed_in(annotator)
    item = campaign.items.get()
    assert client.get(reverse("api-ballot-picture", args=[item.token])).status_code == 404

    hand = client.post(reverse("api-hand", args=[campaign.pk]))
    (ballot,) = hand.json()["ballots"]
    picture = client.get(ballot["image"])
    seen = [client.get("/", follow=True).content, hand.content, b"".join(picture), picture.serialize_headers()]
    assert set(ballot) == {"id", "image", "sensitive"} and campaign.question.encode() in seen[0]
    for secret in ("Wire Agency", "scoop", story.name, campaign.name, item.picture.sha256):
        assert secret.encode() not in b"".join(seen)


def test_an_admin_runs_a_campaign_from_its_pages(story, taste, as_admin):
    form = {"name": "<b>Taste", "stories": [story.pk], "size": 50, "sampling": "pooled", "question": "Front page?"}
    assert "cannot be below" in as_admin.post("/campaigns/new/", {**form, "min_votes": 5, "max_votes": 3}).text
    notes = SimpleUploadedFile("empty.jpg", b"")
    page = as_admin.post(
        "/campaigns/new/", {**form, "min_votes": 5, "max_votes": 7, "references": [notes]}, follow=True
    )
    assert "only 20 pictures" in page.text and "nobody has voted" in page.text and "<b>" not in page.text
    campaign = Campaign.objects.get()
    add_votes(campaign, noisy(taste))
    home = campaign.get_absolute_url()

    assert (
        "no longer count" in as_admin.post(f"{home}annotators/{team(1)[0].pk}/", {"excluded": "yes"}, follow=True).text
    )
    settings = {"name": "Taste", "question": "Front page?", "min_votes": 4, "max_votes": 4, "teaches": "on"}
    assert "The pooled models" in as_admin.post(f"{home}settings/", settings, follow=True).text
    assert "20 of 20 graded" in as_admin.get("/campaigns/").text
    assert as_admin.get(f"{home}pictures/").text.count("Grade ") == 20
    wrong = {"kind": "votes", "file": SimpleUploadedFile("v.csv", b"item,worker,answer\na,b,1\n")}
    page = as_admin.post(f"{home}files/", wrong, follow=True)
    assert "not a picture of this campaign" in page.text and "empty.jpg: The file is empty." in page.text


def test_the_api_does_the_same(story, taste, as_admin):
    made = as_admin.post("/api/campaigns/", {"name": "Taste", "stories": [story.pk], "size": 3}, JSON).json()
    home = f"/api/campaigns/{made['id']}/"
    assert as_admin.patch(home, {"min_votes": 1}, JSON).json()["max_votes"] == 7
    item = as_admin.get(f"{home}items/").json()["results"][0]
    assert as_admin.patch(f"/api/items/{item['id']}/", {"gold": True}, JSON).json()["gold"] is True
    votes = SimpleUploadedFile("v.csv", f"item,worker,answer\n{item['item']},w1,1\n".encode())
    assert as_admin.post(f"{home}votes/", {"file": votes}).json() == {"detail": "Votes added: 1. Read as UTF-8."}
    results = as_admin.get(f"{home}results/").json()
    assert (results["standing"]["graded"], results["annotators"][0]["gold_right"]) == (1, 1)
    assert f"{item['item']},7.0,1,0".encode() in b"".join(as_admin.get(f"{home}grades/"))
    as_admin.patch(f"/api/annotators/{results['annotators'][0]['annotator']['id']}/", {"excluded": True}, JSON)
    assert (as_admin.get(f"{home}results/").json()["standing"]["graded"], Vote.objects.count()) == (0, 1)


@pytest.mark.parametrize(
    ("sent", "votes", "team"),
    [
        ({}, (5, 7), "paper"),
        ({"team": "solo"}, (1, 1), "solo"),
        ({"team": "small"}, (2, 3), "small"),
        ({"team": "small", "max_votes": 4}, (2, 4), None),
    ],
)
def test_a_team_sets_the_number_of_votes(story, taste, as_admin, sent, votes, team):
    values = {"name": "Taste", "stories": [story.pk], "size": 3, "sampling": "random", "question": "Front?", **sent}
    as_admin.post("/campaigns/new/", values)
    made = as_admin.post("/api/campaigns/", values, JSON).json()
    assert (list(Campaign.objects.values_list("min_votes", "max_votes")), made["team"]) == ([votes, votes], team)
    assert as_admin.patch(f"/api/campaigns/{made['id']}/", {"team": "solo"}, JSON).json()["max_votes"] == 1


def test_one_person_alone_finishes_a_campaign_and_is_not_told_to_invite_others(story, taste):
    campaign = campaign_of(story, 3, team="solo")
    assert campaigns.standing(campaign).obstacles == []
    add_votes(campaign, noisy(taste), voters=1)
    assert (campaigns.standing(campaign).graded, campaigns.standing(campaign).obstacles) == (3, [])


def test_the_chooser_offers_only_campaigns_with_work_for_this_person(story, taste, editor):
    client, voter = signed_in(editor), Annotator.of(editor)
    done, begun, fresh = (campaign_of(story, 3, question=f"Question {name}?") for name in "ABC")
    for item in [*done.items.all(), begun.items.first()]:
        ballots.cast(item, voter, "yes")
    assert 'href="/vote/"' in client.get("/").text
    page = client.get("/vote/").text
    assert "Question A" not in page and "2 pictures left for you" in page and "3 pictures left for you" in page
    assert {row["id"]: row["left"] for row in client.get("/api/voting/").json()["results"]}[begun.pk] == 2
    campaigns.change(begun, {"is_open": False})
    assert client.get("/vote/")["Location"] == f"/vote/{fresh.pk}/"
    campaigns.delete(fresh)
    assert "Nothing is left for you" in client.get("/vote/").text


def test_best_first_is_in_the_order_of_grades(story, taste, as_admin):
    campaign = campaign_of(story, 6)
    counts = [(4, 0, None), (0, 5, None), (4, 1, None), (0, 0, 6.5), (9, 4, None), (1, 0, 1)]
    for item, (yes, no, grade) in zip(campaign.items.all(), counts, strict=True):
        campaign.items.filter(pk=item.pk).update(yes=yes, no=no, given_grade=grade)
    page = as_admin.get(f"/campaigns/{campaign.pk}/pictures/").context["page"]
    assert [item.grade for item in page] == [6.5, 5.6, 4.85, 1, 0, None]
