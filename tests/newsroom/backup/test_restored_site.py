"""A backup holds no usable secret, and the site that is made from it waits for its people."""

from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from newsroom.backup.saving import save
from newsroom.core import sealing
from newsroom.listening import controls, listener
from newsroom.models import Story
from newsroom.models.operations import Expiry
from newsroom.models.services import Services
from newsroom.models.sources import Kind, Source, Watch
from newsroom.operations.status import status
from newsroom.storage import inventory
from newsroom.stories import deleting
from tests.support.listener import poll
from tests.support.services import X

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.s3]

FEED = "https://desk:s3cret@wire.test/s3cret?key=s3cret"
SAVED = {"bluesky_handle": "desk.test", "vision_cap": 5}


@pytest.fixture
def secrets(listening, admin, client):
    client.force_login(admin)
    client.post(reverse("services"), SAVED | dict.fromkeys(Services.SECRETS, X.TOKEN))
    feed = controls.add_source(listening, Kind.FEED, FEED)
    return feed, controls.add_source(listening, Kind.MASTODON, "town.test", "s3cret")


@pytest.fixture
def move(tmp_path, client, admin, capsys):
    """Back up and restore, and return what the command said."""

    def move(losing=(sealing.FOLDER,)):
        save(tmp_path / "backup.tar")
        call_command("flush", interactive=False)
        for path in list(inventory.stored(losing)):
            default_storage.delete(path)
        sealing._key.cache_clear()
        call_command("restore", tmp_path / "backup.tar")
        client.force_login(admin)
        return capsys.readouterr().out

    return move


def jobs():
    return {name for name, _ in listener.due_jobs()}


def test_neither_the_database_nor_a_backup_holds_a_secret_or_its_key(secrets, tmp_path):
    assert (Source.objects.get(kind=Kind.FEED).address, Services.current().x_token) == (FEED, X.TOKEN)
    with connection.cursor() as cursor:
        for table in ("newsroom_services", "newsroom_source"):
            cursor.execute(f"SELECT * FROM {table}")
            assert "s3cret" not in str(cursor.fetchall())
    save(tmp_path / "backup.tar")
    (key,) = inventory.stored([sealing.FOLDER])
    archive = (tmp_path / "backup.tar").read_bytes()
    assert b"s3cret" not in archive and default_storage.open(key).read() not in archive


def test_a_restored_site_asks_for_its_secrets_and_keeps_its_sources(secrets, move, client, story):
    feed, town = secrets
    assert "ask again for keys and feed addresses (5)" in move()
    assert client.get(reverse("services")).text.count("Enter it again.") == 3
    assert any("Enter them again" in problem for problem in status().problems)
    page = client.get(reverse("sources", args=[story.pk])).text
    assert all(words in page for words in ("Feed at wire.test", "Enter its address", "Enter its access token"))
    assert (
        "Enter its address" in poll(controls.change_source(Source.objects.get(pk=feed.pk), {"paused": False})).trouble
    )

    def change(source, **values):
        return client.post(reverse("change-source", args=[story.pk, source.pk]), values, follow=True).text

    assert "Give the feed" in change(feed, address=" ")
    assert all("Feed at wire.test is on." in change(feed, address=FEED) for _ in range(2))
    assert "keeps its address" in change(feed, address="https://other.test/feed")
    change(town, token="another")
    found = [(source.address, source.token, source.trouble) for source in story.sources.order_by("pk")]
    assert found == [(FEED, "", ""), ("https://town.test", "another", "")]

    client.post(reverse("services"), SAVED | {"x_token": "new", "forget": "vision_key"})
    assert (Services.current().x_token, Services.current().lost) == ("new", ["bluesky_password"])


def test_a_restored_site_pays_for_nothing_until_it_is_resumed_even_with_its_key(secrets, move, client, story, fake_x):
    fake_x.post(1)
    source = poll(controls.add_source(story, Kind.X))
    fake_x.post(2)
    by_link = controls.add_link(story, "https://x.com/a/status/2")
    Watch.objects.update(due_at=timezone.now())
    assert {"x", "labels"} < jobs()

    assert "Sources are paused" in move(losing=())
    assert jobs() == set()
    assert "Save and resume" in client.get(reverse("services")).text
    controls.change_source(source, {"cap": 50})
    assert jobs() == set()
    controls.change_source(source, {"paused": False})
    assert (jobs(), Watch.objects.get(due_at=None).post) == ({"x"}, by_link)
    client.post(reverse("services"), SAVED)
    assert jobs() == {"x", "labels"} and not Watch.objects.filter(due_at=None)


def test_a_story_past_its_expiry_gets_its_days_again(story, move):
    long_ago = timezone.now() - timedelta(days=40)
    Story.objects.update(closed_at=long_ago)
    Expiry.objects.create(story=story, days=30, set_at=long_ago)
    move()
    assert deleting.delete_next() == 0
    assert Expiry.objects.get().due_at > timezone.now() + timedelta(days=29)
