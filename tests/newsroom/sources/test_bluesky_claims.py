"""Neither a post's own date nor a typed password is taken at its word."""

from datetime import UTC, datetime, timedelta

import pytest

from newsroom.sources import bluesky, bluesky_account, jetstream
from newsroom.sources.service import Access

SIGN_IN = "/xrpc/com.atproto.server.createSession"
ACCOUNT = Access("desk.test", "app-password")


@pytest.fixture
def shy(fake_bluesky, monkeypatch):
    """A post whose author asks to be seen only by those who are signed in."""
    monkeypatch.setattr(bluesky_account, "_verdicts", {})
    uri = fake_bluesky.post("1")
    fake_bluesky.profiles["did:plc:witness"]["labels"] = [{"val": "!no-unauthenticated"}]
    return uri


def test_a_backdated_post_has_the_time_at_which_the_network_saw_it(fake_bluesky):
    uri = fake_bluesky.post("1", createdAt="2001-01-01T00:00:00Z")
    heard = jetstream.read(fake_bluesky.frames[0][1]).post
    posts = [heard, *bluesky.look_up([uri], Access()).records]
    del fake_bluesky.views[uri]["indexedAt"]
    posts += bluesky.fill_in([heard], Access())
    assert [datetime.now(UTC) - post.created_at < timedelta(minutes=1) for post in posts] == [True] * 3


def test_only_an_accepted_sign_in_shows_a_shy_author_and_each_is_tried_once(shy, fake_bluesky):
    for _ in range(2):
        assert bluesky.look_up([shy], Access("desk.test", "made up")).barred == [shy]
        assert bluesky.look_up([shy], ACCOUNT).records
    assert len(fake_bluesky.requests(SIGN_IN)) == 2


def test_a_revoked_password_stops_counting(shy, fake_bluesky, monkeypatch):
    monkeypatch.setattr(bluesky_account, "ANSWER_SECONDS", 0)
    assert bluesky.look_up([shy], ACCOUNT).records
    fake_bluesky.routes[SIGN_IN] = (401, {"error": "AuthenticationRequired"})
    assert not bluesky.look_up([shy], ACCOUNT).records


@pytest.mark.parametrize("reply", [(502, b""), (404, {"error": "NotFound"}), {"ok": True}, b"<html>Welcome</html>"])
def test_no_clear_answer_to_signing_in_neither_shows_nor_removes_the_post(shy, fake_bluesky, reply):
    fake_bluesky.routes[SIGN_IN] = reply
    found = bluesky.look_up([shy], ACCOUNT)
    assert (found.records, found.barred, found.missing) == ([], [], [])


def test_a_post_edited_to_hold_no_picture_is_not_to_be_shown(fake_bluesky):
    uri = fake_bluesky.post("1")
    view = fake_bluesky.views[uri]
    view["embed"] = view["record"]["embed"] = None
    assert bluesky.look_up([uri], Access()).barred == [uri]
