import io
from importlib import import_module

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile

from annotation import ballots, campaigns, exchange, imports, namesakes
from annotation.models import Annotator, Import, Vote
from newsroom.models import User
from tests.support.voting import campaign_of

JSON = "application/json"


@pytest.fixture
def campaign(story, taste):
    return campaign_of(story, 2)


def file_of(campaign, **answers):
    hashes = campaign.items.order_by("pk").values_list("picture__sha256", flat=True)
    rows = [f"{item},{worker},{answer}" for worker, answer in answers.items() for item in hashes]
    return "\n".join(["item,worker,answer", *rows]).encode()


def bring(campaign, **answers):
    exchange.import_votes(campaign, io.BytesIO(file_of(campaign, **answers)), "crowd.csv")
    return Import.objects.last()


def voters():
    return set(Vote.objects.values_list("annotator__name", "annotator__user", "answer"))


@pytest.mark.parametrize(
    ("worker", "like"),
    [
        *((name, "maria") for name in ("maria", "MARÍA", "Maria Lopez", "maria@example.org")),
        *((name, "jo.ann") for name in ("Jo Ann", "ann")),
        *((name, None) for name in ("marian", "desk-2", "1", "?")),
    ],
)
def test_a_name_is_like_a_users_however_it_is_spelt(worker, like):
    users = [User(username=name) for name in ("maria", "jo.ann", "desk-1")]
    assert getattr(namesakes.alike([worker], users).get(worker), "username", None) == like


def test_votes_imported_before_a_users_first_are_their_own(campaign, editor):
    bring(campaign, editor=1)
    assert voters() == {("editor", editor.pk, "yes")}
    assert ballots.deal(campaign, Annotator.of(editor)) == []


def test_the_admin_is_asked_and_can_change_the_answer(campaign, editor, as_admin):
    sent = {"kind": "votes", "file": SimpleUploadedFile("crowd.csv", file_of(campaign, Editor=1, w7=0))}
    page = as_admin.post(f"/campaigns/{campaign.pk}/files/", sent, follow=True)
    assert "Is this editor?" in page.text
    address, stranger = page.request["PATH_INFO"], ("w7", None, "no")
    assert "Say who" not in as_admin.post(address, {"worker-0": editor.pk, "worker-1": "nobody"}, follow=True).text
    assert voters() == {("editor", editor.pk, "yes"), stranger}
    as_admin.post(address, {"worker-0": "nobody"})
    assert voters() == {("Editor", None, "yes"), stranger}


def test_someone_who_joins_after_the_import_is_asked_about_and_counts_once(campaign, as_admin):
    imported = bring(campaign, maria=1)
    maria, first = User.objects.create(username="maria"), campaign.items.order_by("pk")[0]
    ballots.cast(first, Annotator.of(maria), "no")
    assert "in crowd.csv the user maria?" in as_admin.get(campaign.get_absolute_url()).text
    imports.identify(imported, {"maria": maria.pk})
    assert list(campaign.items.order_by("pk").values_list("yes", "no")) == [(0, 1), (1, 0)]
    assert Annotator.objects.get().name == "maria"


def test_a_stranger_with_a_users_name_loses_no_vote_and_is_remembered(campaign, story, editor):
    ballots.cast(campaign.items.first(), Annotator.of(editor), "no")
    imports.identify(bring(campaign, editor=1), {"editor": None})
    assert namesakes.doubts(bring(campaign_of(story, 1), editor=1)) == {}
    assert voters() == {("editor", editor.pk, "no"), ("editor (imported)", None, "yes")}
    assert Vote.objects.count() == 4


def test_taking_back_leaves_what_people_and_other_files_said(campaign, editor, as_admin):
    wrong = bring(campaign, w1=1, w2=1, editor=1)
    bring(campaign, w1=0)
    ballots.cast(campaign.items.order_by("pk")[0], Annotator.of(editor), "yes")
    assert "taken back" in as_admin.post(f"/imports/{wrong.pk}/take-back/", follow=True).text
    assert list(campaign.items.order_by("pk").values_list("yes", "no", "missing")) == [(1, 1, 3), (0, 1, 4)]
    assert set(Annotator.objects.values_list("name", flat=True)) == {"w1", "editor"}


def test_grades_are_taken_back_to_the_earlier_ones_and_then_to_none(campaign):
    item = campaign.items.first()
    for grade in (2, 6):
        exchange.import_grades(campaign, io.BytesIO(f"item,grade\n{item.picture.sha256},{grade}".encode()), "g.csv")
    for grade in (6, 2):
        assert campaign.items.get(pk=item.pk).grade == grade
        imports.take_back(Import.objects.last())
    assert campaigns.standing(campaign).votes_missing == 10
    campaigns.delete(campaign)


def test_the_api_asks_answers_and_takes_back(campaign, editor, as_admin):
    bring(campaign, EDITOR=1)
    bring(campaign, EDITOR=1)
    (listed,) = as_admin.get(f"/api/campaigns/{campaign.pk}/imports/").json()["results"]
    address = f"/api/imports/{listed['id']}/"
    assert listed["doubts"] == {"EDITOR": editor.pk}
    assert "not a name" in as_admin.patch(address, {"people": {"x": None}}, JSON).json()["detail"]
    assert "no user" in as_admin.patch(address, {"people": {"EDITOR": 987654}}, JSON).json()["detail"]
    assert as_admin.patch(address, {"people": listed["doubts"]}, JSON).json()["doubts"] == {}
    assert voters() == {("editor", editor.pk, "yes")}
    assert (as_admin.delete(address).status_code, voters()) == (204, set())


def test_what_an_earlier_release_imported_can_be_taken_back(campaign, editor):
    first, second = campaign.items.all()
    for annotator in (Annotator.of(editor), Annotator.objects.create(name="w1")):
        ballots.cast(first, annotator, "yes")
    campaign.items.filter(pk=second.pk).update(given_grade=3)
    import_module("annotation.migrations.0005_earlier_imports").gather(apps, None)
    for imported in Import.objects.all():
        imports.take_back(imported)
    assert (voters(), campaign.items.graded().count()) == ({("editor", editor.pk, "yes")}, 0)
