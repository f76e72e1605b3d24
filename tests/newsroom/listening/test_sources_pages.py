from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import expect

from newsroom.listening import controls, muting
from newsroom.models import Post
from newsroom.models.services import Services
from newsroom.models.sources import Kind, Source, Watch
from ranking.errors import Refusal
from tests.support.listener import poll
from tests.support.services import X
from tests.support.webserver import WebServer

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
    expect(card).to_contain_text("1 added")
    page.get_by_role("button", name="Pause").click()
    expect(card).to_contain_text("Paused")
    page.get_by_role("button", name="Resume").click()
    page.get_by_label("Author's handle").fill("@Pest")
    page.get_by_role("button", name="Mute", exact=True).click()
    page.get_by_role("button", name="Unmute pest").click()
    page.get_by_label("Keywords and hashtags").fill("#Storm, surge")
    page.locator("summary", has_text="Feed").click()
    page.get_by_label("Address").fill(f"{fake_mastodon.url}/feed")
    page.get_by_role("button", name="Add Feed").click()
    expect(page.get_by_text("Saved the keywords.")).to_be_visible()
    expect(page.get_by_label("Keywords and hashtags")).to_have_value("#Storm, surge")
    page.get_by_role("button", name="Close the story").click()
    expect(card).to_contain_text(["Closed"] * 2)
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


def test_keys_typed_beside_an_error_are_kept_and_a_stale_page_changes_nothing_else(client, admin):
    client.force_login(admin)
    form = {"vision_cap": 1000, "initial-vision_cap": 1000}
    typed = {"bluesky_password": SECRET, "x_token": SECRET, "vision_key": "clé"}
    page = client.post(reverse("services"), form | typed).text
    assert "Stored the new Bluesky app password and X bearer token" in page and "written approval" in page
    Services.objects.update(vision_cap=7)
    assert "No new key" in client.post(reverse("services"), form | {"bluesky_handle": "desk.test"}, follow=True).text
    assert Services.objects.values_list(*Services.SECRETS, "vision_cap").get() == (SECRET, SECRET, "", 7)


def test_an_empty_box_keeps_a_token_and_forgetting_it_is_a_choice(listening, client, editor):
    source = controls.add_source(listening, Kind.MASTODON, "town.test", SECRET)
    client.force_login(editor)
    for form, token in [({"token": " "}, SECRET), ({"token": "", "forget": "on"}, "")]:
        client.post(reverse("change-source", args=[listening.pk, source.pk]), form)
        assert Source.objects.get().token == token


def test_keywords_that_cannot_be_saved_come_back_with_their_error(story, client, editor):
    client.force_login(editor)
    typed = ",".join(f"word{n}" for n in range(101))
    page = client.post(reverse("add-source", args=[story.pk]), {"kind": "bluesky", "keywords": typed}).text
    assert typed in page and "can have 100 keywords" in page


def test_an_author_is_muted_however_named_and_muting_nobody_is_said(story, client, editor):
    authors = {
        "pia.bsky.social": ("bluesky", "did:plc:pia", "https://bsky.app/profile/did:plc:pia/post/1"),
        "Åsa@town.test": ("mastodon", "1", "https://social.town.test/@åsa/1"),
        "Max": ("x", "2", "https://x.com/Max/status/1"),
        "Ida Berg": ("feed", "", "https://www.flickr.com/photos/idab/1/"),
        "sam@town.test": ("mastodon", "3", ""),
        "sam.test": ("bluesky", "4", ""),
    }
    for author, (network, key, url) in authors.items():
        Post.objects.create(story=story, key=author, author=author, network=network, author_key=key, url=url)
    spellings = {
        "pia.bsky.social": ["@Pia", "bsky.app/profile/Pia.bsky.social", "https://bsky.app/profile/did:plc:pia"],
        "Åsa@town.test": ["åsa", "https://social.town.test/@%C3%A5sa/", "https://far.test/@åsa@town.test"],
        "Max": ["https://twitter.com/max?s=21", "https://x.com/Max/status/9"],
        "Ida Berg": ["ida berg", "https://flickr.com/photos/idab"],
    }
    for author, typed in [(author, typed) for author, many in spellings.items() for typed in many]:
        muted = muting.mute(story, typed)
        assert (story.posts.get(muted=True).author, muting.posts_silenced(muted)) == (author, 1)
        muting.unmute(muted)
    client.force_login(editor)
    answers = {
        "@sam": "That could be sam.test, sam@town.test.",
        "https://paper.test/about": "That link names no author",
        "https://x.com/Nobody": "No post in this story is by nobody",
    }
    for typed, answer in answers.items():
        assert answer in client.post(reverse("mute", args=[story.pk]), {"author": typed}, follow=True).text
    assert list(story.mutes.values_list("author", "network")) == [("nobody", "x")]


@pytest.mark.parametrize("reply", [(404, b"<html>"), (200, b"<html>"), (403, {"error": "No"}), {"name": "A blog"}])
def test_a_site_that_is_not_mastodon_has_no_posts(story, local_services, reply):
    with WebServer({"/api/v1/instance": reply}) as site, pytest.raises(controls.NotAPost):
        controls.add_link(story, f"{site.url}/@pia/1234")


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
