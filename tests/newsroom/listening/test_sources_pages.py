from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import expect

from newsroom.listening import controls
from newsroom.models.services import Services
from newsroom.models.sources import Kind, Source, Watch
from ranking.errors import Refusal
from tests.support.listener import poll
from tests.support.services import X

SECRET = "s3cret"


@pytest.fixture
def api(client, editor):
    client.force_login(editor)
    return lambda method, name, pk, **body: getattr(client, method)(
        reverse(f"api-{name}", args=[pk]), body, content_type="application/json"
    )


def test_an_editor_starts_watches_and_stops_a_story(visit, editor, story, fake_mastodon):
    page = visit(editor, reverse("sources", args=[story.pk]))
    page.get_by_label("Listen on Bluesky").uncheck()
    page.get_by_label("Listen on this Mastodon server").fill(fake_mastodon.url)
    page.get_by_role("button", name="Start listening").click()
    expect(page.get_by_text("Give the story some keywords first.")).to_be_visible()
    page.get_by_label("Keywords and hashtags").fill("#Storm <b>")
    page.get_by_role("button", name="Start listening").click()
    card = page.locator(".source")
    expect(card).to_contain_text("Starting")
    fake_mastodon.post(1)
    poll(story.sources.get())
    expect(card).to_contain_text("1 added", timeout=15_000)
    page.get_by_role("button", name="Pause").click()
    expect(card).to_contain_text("Paused")
    page.get_by_role("button", name="Resume").click()
    page.get_by_label("Author's handle").fill("@Pest")
    page.get_by_role("button", name="Mute", exact=True).click()
    page.get_by_role("button", name="Unmute pest").click()
    page.get_by_role("button", name="Close the story").click()
    expect(card).to_contain_text("Closed")
    assert not Source.due() and not story.mutes.exists()


def test_a_dead_source_shows_on_every_page(listening, client, editor):
    controls.add_source(listening, Kind.BLUESKY)
    client.force_login(editor)
    assert "brings no posts" not in client.get("/").text
    Source.objects.update(due_at=timezone.now() - timedelta(minutes=3))
    assert "The listener is not running." in client.get("/").text
    Source.objects.update(failed=True, last_error="It <broke>.")
    assert "It &lt;broke&gt;." in client.get(reverse("alerts")).text


def test_secrets_are_in_no_page_reply_or_log(listening, client, admin, fake_mastodon, fake_x, fake_bluesky, caplog):
    client.force_login(admin)
    settings = {"bluesky_handle": "@desk.test", "vision_cap": 5}
    client.post(reverse("services"), settings | dict.fromkeys(Services.SECRETS, SECRET))
    fake_mastodon.routes["/api/v1/timelines/tag/storm"] = (403, {"error": SECRET})
    feed = f"{fake_mastodon.url}/{SECRET}?key={SECRET}".replace("//", f"//user:{SECRET}@")
    address = reverse("api-sources", args=[listening.pk])
    sources = [{"kind": "feed", "address": feed}, {"kind": "mastodon", "address": fake_mastodon.url, "token": SECRET}]
    replies = [client.post(address, source) for source in [*sources, {"kind": "x"}, {"kind": "bluesky_search"}]]
    assert [poll(source).state for source in listening.sources.all()] == ["failed"] * 4
    replies += [client.get(path) for path in (address, reverse("sources", args=[listening.pk]), reverse("services"))]
    replies.append(client.post(reverse("services"), {"x_token": SECRET, "vision_cap": "many"}))
    assert all(reply.status_code < 300 and SECRET not in reply.text for reply in replies)
    assert "did not accept" in caplog.text and SECRET not in caplog.text

    client.post(reverse("services"), settings | {"forget": "vision_key"})
    services = Services.current()
    assert (services.bluesky_handle, services.x_token, services.vision_key) == ("desk.test", SECRET, "")


def test_services_are_for_admins_and_sources_for_editors(story, client, editor, annotator):
    client.force_login(editor)
    assert client.get(reverse("services")).status_code == 403
    client.force_login(annotator)
    assert {client.get(reverse(name, args=[story.pk])).status_code for name in ("sources", "api-sources")} == {403}


def test_the_api_does_what_the_page_does(story, api):
    assert api("patch", "listening", story.pk, keywords="storm").json()["keywords"] == "storm"
    source = api("post", "sources", story.pk, kind="bluesky").json()
    assert (source["name"], source["state"], source["posts"]) == ("Bluesky", "starting", 0)
    assert "already" in api("post", "sources", story.pk, kind="bluesky").json()["detail"]
    assert "An admin must" in api("post", "sources", story.pk, kind="x").json()["detail"]
    assert api("patch", "source", source["id"], paused=True).json()["state"] == "paused"
    muted = api("post", "mutes", story.pk, author="@Pest").json()
    assert muted["author"] == "pest"
    assert api("patch", "listening", story.pk, closed=True).json() == {
        "keywords": "storm",
        "excluded": "",
        "closed": True,
    }
    assert api("patch", "listening", story.pk, closed=False).json()["closed"] is False
    assert {api("delete", "source", source["id"]).status_code, api("delete", "mute", muted["id"]).status_code} == {204}
    assert not story.sources.exists() and not story.mutes.exists()


@pytest.mark.parametrize("typed", ["Town.test", " https://town.test/tags/storm ", "@me@town.test", "town.test/"])
def test_a_server_is_understood_however_it_is_typed(listening, typed):
    assert controls.add_source(listening, Kind.MASTODON, typed).address == "https://town.test"


def test_a_pasted_link_adds_its_post_whatever_the_keywords(story, api, fake_bluesky, fake_mastodon, fake_x):
    Services.objects.create(pk=1, x_token=X.TOKEN)
    fake_bluesky.post("3abc", "no keyword"), fake_mastodon.post(5), fake_x.post(9)
    links = [
        "bsky.app/profile/witness.test/post/3abc",
        f"{fake_mastodon.url}/@a@b.test/5",
        "https://x.com/a/status/9?s=2",
    ]
    added = [api("post", "links", story.pk, link=link).json()["network"] for link in links * 2]
    assert (added, story.posts.count(), Watch.objects.count()) == (["bluesky", "mastodon", "x"] * 2, 3, 3)
    for link, cause in [
        (fake_mastodon.url, "not a link to a post"),
        (f"{fake_mastodon.url}/@a/6", "has been deleted"),
        ("https://bsky.app/profile/nobody.test/post/1", "no account named nobody.test"),
    ]:
        with pytest.raises(Refusal, match=cause):
            controls.add_link(story, link)
