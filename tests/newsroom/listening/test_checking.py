import io

import pytest
from django.core.management import call_command

from newsroom.listening import controls
from newsroom.models import Post
from newsroom.models.services import Services
from newsroom.models.sources import Kind, Source
from ranking.errors import Refusal
from tests.support.pictures import photo


def check(*arguments, output=None):
    call_command("check-sources", *arguments, stdout=(output := output or io.StringIO()))
    return output.getvalue().splitlines()


@pytest.fixture
def desk(listening, fake_bluesky, fake_mastodon, fake_x, fake_vision):
    """Every service set up, and working."""
    keys = {"bluesky_password": "app-password", "x_token": fake_x.TOKEN, "vision_key": fake_vision.KEY}
    Services.objects.create(pk=1, bluesky_handle="desk.test", **keys)
    picture = photo(1)
    fake_bluesky.post("1", picture=picture), fake_mastodon.post(1, picture=picture), fake_x.post(1, picture=picture)
    item = f'<item><guid>1</guid><enclosure type="image/jpeg" url="{fake_mastodon.url}/media/1"/></item>'
    fake_mastodon.routes["/feed"] = f'<rss version="2.0"><channel>{item}</channel></rss>'.encode()
    controls.add_source(listening, Kind.BLUESKY)
    controls.add_source(listening, Kind.MASTODON, fake_mastodon.url)
    controls.add_source(listening, Kind.FEED, f"{fake_mastodon.url}/feed")


def test_with_nothing_configured_it_says_so(db):
    assert check()[0].startswith("Nothing is configured.")


def test_each_service_is_tried_once_and_nothing_is_stored(desk, fake_x, fake_vision):
    before = list(Source.objects.values())
    lines = check()
    assert [line.split()[0] for line in lines] == ["works"] * 15
    assert [request.query.get("max_results") for request in fake_x.seen] == ["10", None, None]
    assert (len(fake_vision.seen), Post.objects.count(), list(Source.objects.values())) == (1, 0, before)


def test_each_failure_has_its_cause_and_the_free_check_costs_nothing(desk, fake_mastodon, fake_x, fake_vision):
    Services.objects.update(bluesky_password="wrong-s3cret")
    fake_mastodon.routes["/media/1"] = b"<html>Sign in"
    output = io.StringIO()
    with pytest.raises(Refusal, match="3 of 9 checks failed"):
        check("--free", output=output)
    text = output.getvalue()
    assert "FAILS      Mastodon at 127.0.0.1: picture. 127.0.0.1 sent a page" in text
    assert "did not accept the account" in text and "s3cret" not in text
    assert not fake_x.seen and not fake_vision.seen
