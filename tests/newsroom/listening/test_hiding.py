"""Nothing is erased on a doubt."""

import pytest

from annotation import ballots, campaigns
from annotation.models import Annotator
from newsroom.gallery.decisions import decide
from newsroom.listening import controls
from newsroom.models import Entry, Post
from newsroom.models.deletions import Notice
from newsroom.models.sources import Kind, Source
from newsroom.trust import states
from ranking.models import Picture
from tests.support.listener import poll, recheck, recheck_for
from tests.support.pictures import photo
from tests.support.pipeline import work

LOOKUP = "/api/v1/statuses"
NOT_FOUND = (404, {"error": "Record not found"})


@pytest.fixture
def server(listening, fake_mastodon):
    """It has one post with two pictures, which the story holds."""
    second = fake_mastodon.post(2, picture=photo(2))["media_attachments"]
    del fake_mastodon.statuses["2"]
    fake_mastodon.post(1, picture=photo(1))["media_attachments"] += second
    poll(controls.add_source(listening, Kind.MASTODON, fake_mastodon.url))
    work()
    return fake_mastodon


def shown_and_stored():
    return Entry.objects.count(), Picture.objects.filter(erased=False).count()


def test_a_missing_post_is_hidden_at_once_and_comes_back_with_all_that_was_decided(server, listening, editor, client):
    entry = Entry.objects.first()
    decide(listening, editor, "pick", [entry.pk])
    states.clear(entry, editor, "granted", credit="Witness")
    campaign = campaigns.create([listening], 2, name="Votes")
    client.force_login(editor)
    status = server.statuses.pop("1")
    recheck("mastodon")
    assert shown_and_stored() == (0, 2)
    assert client.get(f"/pictures/{entry.picture.sha256}/thumbnail").status_code == 404
    assert ballots.deal(campaign, Annotator.of(editor)) == []
    recheck_for("mastodon", 11)
    server.statuses["1"] = status
    recheck("mastodon")
    back = Entry.objects.get(picture=entry.picture)
    assert (shown_and_stored(), back.status, back.permission) == ((2, 2), "picked", "granted")
    assert client.get(f"/entries/{entry.pk}/").url == f"/entries/{back.pk}/"
    assert "is back" in Notice.objects.latest("pk").text


def test_only_hours_of_proper_answers_erase_it(server):
    del server.statuses["1"]
    recheck_for("mastodon", 12)
    working, server.routes[LOOKUP] = server.routes[LOOKUP], (500, b"")
    recheck_for("mastodon", 20)
    assert "could not be checked" in Source.objects.get().last_error
    server.routes[LOOKUP] = working
    recheck_for("mastodon", 1)
    assert shown_and_stored() == (0, 2)
    recheck_for("mastodon", 1)
    assert (shown_and_stored(), Post.objects.get().text) == ((0, 0), "")


@pytest.mark.parametrize("broken", ["/", "/api/v1/statuses /api/v1/timelines"], ids=["all of it", "its posts"])
def test_a_server_that_finds_nothing_hides_nothing_and_is_not_called_well(server, broken):
    server.routes |= {path: NOT_FOUND for path in server.routes if path.startswith(tuple(broken.split()))}
    recheck_for("mastodon", 14)
    assert shown_and_stored() == (2, 2)
    assert poll(Source.objects.get()).state == "retrying"


def test_an_edit_that_takes_a_picture_out_is_followed(server):
    server.statuses["1"]["media_attachments"].pop()
    recheck("mastodon")
    assert shown_and_stored() == (1, 2)
    recheck_for("mastodon", 12)
    assert (shown_and_stored(), Post.objects.get().deleted_at) == ((1, 1), None)
    assert Entry.objects.get().picture.read() == photo(1)


@pytest.mark.parametrize(
    ("file", "left"), [(photo(2, quality=70), (2, 3)), (photo(3), (2, 2))], ids=["moved", "swapped"]
)
def test_a_new_address_removes_a_picture_only_if_it_holds_another(server, file, left):
    server.routes["/media/new"] = file
    server.statuses["1"]["media_attachments"][1]["url"] = f"{server.url}/media/new"
    recheck("mastodon")
    assert shown_and_stored() == (2, 2)
    work()
    recheck_for("mastodon", 13)
    assert shown_and_stored() == left
