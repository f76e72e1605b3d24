from datetime import timedelta

import pytest
from django.utils import timezone

from newsroom.intake.posts import add_posts
from newsroom.listening import controls, listener, muting
from newsroom.models import Arrival, Attachment, Entry, Story
from newsroom.models.services import Services
from newsroom.models.sources import Kind, Source, Watch
from newsroom.sources import mastodon, x
from newsroom.sources.records import ImageRecord, PostRecord
from newsroom.sources.service import Access
from tests.support.listener import poll, recheck, stream
from tests.support.pictures import photo
from tests.support.pipeline import work
from tests.support.services import X
from tests.support.webserver import WebServer

TIMELINE = "/api/v1/timelines/tag/storm"


@pytest.fixture
def source(listening, fake_mastodon):
    return controls.add_source(listening, Kind.MASTODON, fake_mastodon.url)


def wait_of(source):
    return round((source.due_at - source.last_error_at).total_seconds())


def test_there_is_nothing_to_do_until_a_story_has_a_source(listening, django_assert_max_num_queries):
    with django_assert_max_num_queries(5):
        assert not list(listener.due_jobs())
    controls.add_source(listening, Kind.BLUESKY)
    assert [name for name, _ in listener.due_jobs()] == ["stream"]


def test_posts_become_entries_with_their_warnings_and_each_url_is_fetched_once(source, fake_mastodon):
    first = fake_mastodon.post(1, picture=photo(1), spoiler_text="Injury")
    fake_mastodon.post(2, author="other", media_attachments=first["media_attachments"])
    assert (poll(source).posts, poll(source).posts) == (2, 2)
    work()
    entry = Entry.objects.get()
    assert (entry.posts, entry.sensitive, entry.network) == (2, True, "mastodon")
    assert len(fake_mastodon.requests("/media/1")) == 1


def test_transient_errors_back_off_and_a_success_clears_them(source, fake_mastodon):
    fake_mastodon.routes[TIMELINE] = (503, b"")
    assert [wait_of(poll(source)) for _ in range(8)] == [5, 10, 20, 40, 80, 160, 300, 300]
    assert list(Source.dead()) == [source]
    fake_mastodon.routes[TIMELINE] = []
    source = poll(source)
    assert (source.state, source.trouble, list(Source.dead())) == ("listening", "", [])
    assert source.last_error == "127.0.0.1 answered 503 (Service Unavailable)."
    fake_mastodon.routes[TIMELINE] = (429, b"", {"Retry-After": 900})
    assert wait_of(poll(source)) == 900


def test_a_permanent_fault_stops_the_source_until_something_changes(source, fake_mastodon):
    fake_mastodon.routes[TIMELINE] = (401, {"error": "This method requires an authenticated user"})
    poll(source)
    assert (poll(source).state, len(fake_mastodon.requests(TIMELINE))) == ("failed", 1)
    fake_mastodon.routes[TIMELINE] = []
    assert poll(controls.change_source(source, {"token": "new"})).state == "listening"


def test_an_unforeseen_error_is_shown_and_logged_without_its_message(source, monkeypatch, caplog):
    secret = "s3cret"
    monkeypatch.setattr(mastodon, "poll", lambda query, cursor: {}[secret])
    assert poll(source).trouble == "The service's reply could not be processed (KeyError)."
    assert "KeyError" in caplog.text and secret not in caplog.text


def test_a_feed_can_be_filtered_and_cannot_name_a_local_file(listening, local_services, tmp_path):
    (tmp_path / "a.jpg").write_bytes(photo(1))
    item = '<item><guid>{0}</guid><title>{0}</title><enclosure type="image/jpeg" url="file://{1}/a.jpg"/></item>'
    body = f'<rss version="2.0"><channel>{item.format("storm", tmp_path)}{item.format("cats", "")}</channel></rss>'
    with WebServer({"/feed": body.encode()}) as server:
        source = controls.add_source(listening, Kind.FEED, f"{server.url}/feed", filtered=True)
        assert (poll(source).posts, poll(source).posts) == (1, 1)
    work()
    assert Arrival.objects.get().reason == "Only http:// and https:// addresses are fetched."


def test_counts_are_refreshed_and_the_score_follows(source, fake_mastodon):
    status = fake_mastodon.post(1, picture=photo(1))
    poll(source)
    work()
    before = Entry.objects.get().score
    status["reblogs_count"], status["account"]["followers_count"] = 900, 5000
    recheck("mastodon")
    work()
    entry = Entry.objects.get()
    assert (entry.reposts, entry.followers, entry.posts) == (900, 5000, 1)
    assert entry.score > before
    assert Watch.objects.get().due_at > timezone.now()


def test_a_closed_story_is_checked_daily_and_then_no_more(source, fake_mastodon):
    fake_mastodon.post(1)
    story = controls.set_closed(poll(source).story, True)
    recheck("mastodon")
    assert Watch.objects.get().due_at > timezone.now() + timedelta(hours=23)
    story.closed_at -= timedelta(days=31)
    story.save()
    recheck("mastodon")
    assert (Watch.objects.get().due_at, len(fake_mastodon.requests("/api/v1/statuses"))) == (None, 1)


def test_later_labels_carry_over_and_a_slow_index_deletes_nothing(listening, fake_bluesky):
    controls.add_source(listening, Kind.BLUESKY)
    labelled, hidden, unindexed = (fake_bluesky.post(name) for name in "123")
    del fake_bluesky.views[unindexed]
    stream(fake_bluesky)
    fake_bluesky.views[labelled]["labels"] = [{"val": "graphic-media"}]
    fake_bluesky.views[hidden]["labels"] = [{"val": "!hide"}]
    recheck("bluesky")
    recheck("bluesky")
    living = listening.posts.filter(attachments__hidden_at=None).values_list("key", "warning")
    assert dict(living) == {labelled: "Graphic media", unindexed: ""}


def test_an_app_password_adds_a_search_that_reaches_back(listening, fake_bluesky):
    Services.objects.create(pk=1, bluesky_handle="desk.test", bluesky_password="app-password")
    fake_bluesky.routes["/xrpc/app.bsky.feed.searchPosts"] = {"posts": [fake_bluesky.views[fake_bluesky.post("1")]]}
    controls.add_source(listening, Kind.BLUESKY)
    assert poll(listening.sources.get(kind=Kind.BLUESKY_SEARCH)).posts == 1
    stream(fake_bluesky)
    assert listening.posts.count() == Arrival.objects.count() == 1


@pytest.fixture
def on_x(listening, fake_x):
    Services.objects.create(pk=1, x_token=X.TOKEN)
    return controls.add_source(listening, Kind.X, cap=25)


def test_part_of_the_cap_is_kept_for_deletions_and_its_end_is_told(on_x, fake_x, client, editor):
    for number in range(1, 31):
        fake_x.post(number)
    assert poll(on_x).billed == 12
    assert "kept for following deletions" in poll(on_x).trouble
    del fake_x.posts[30]
    billed = []
    for days_later in (0, 1, 1, 1):
        Watch.objects.update(checked_at=timezone.now() - timedelta(days=days_later))
        recheck("x")
        billed.append(Source.objects.get().billed)
    assert (billed, Attachment.objects.exclude(hidden_at=None).get().post.key) == ([12, 24, 25, 25], "30")
    client.force_login(editor)
    assert "no longer followed" in client.get(f"/stories/{on_x.story_id}/sources/").text
    assert poll(controls.change_source(on_x, {"cap": 100})).state == "listening"


@pytest.mark.parametrize("found_by", [poll, lambda source: recheck("x")], ids=["search", "lookup"])
def test_an_edit_on_x_is_never_undone_and_a_withheld_post_is_hidden(on_x, fake_x, found_by):
    fake_x.post(1)["text"] = "40 dead"
    [first] = x.look_up(["1"], Access(token=X.TOKEN)).records
    poll(on_x)
    fake_x.edit(1, 2, "CORRECTION nobody died")
    found_by(on_x)
    recheck("x")
    add_posts(on_x.story, [first])
    post = on_x.story.posts.get()
    assert (post.text, post.url[-2:], Source.objects.get().billed) == ("CORRECTION nobody died", "/2", 2)
    fake_x.posts[2]["withheld"] = {"copyright": True, "country_codes": ["XY"]}
    recheck("x")
    assert post.attachments.get().hidden_at


def test_the_newest_version_in_a_file_wins_wherever_it_stands(story):
    edits = [PostRecord("x", "1", (ImageRecord("https://a.test/1"),), str(n), version=n) for n in (1, 2, 0)]
    add_posts(story, edits)
    assert story.posts.get().text == "2"


def test_lookups_on_mastodon_leave_room_for_listening(source, fake_mastodon):
    fake_mastodon.post(1)
    poll(source)
    reset = (timezone.now() + timedelta(seconds=200)).isoformat()
    fake_mastodon.routes[TIMELINE] = (200, [], {"X-RateLimit-Remaining": 100, "X-RateLimit-Reset": reset})
    poll(source)
    recheck("mastodon")
    assert not fake_mastodon.requests("/api/v1/statuses")
    assert timedelta(seconds=60) < Watch.objects.get().due_at - timezone.now() < timedelta(seconds=70)


def test_stories_on_one_server_share_its_limit(source, fake_mastodon):
    other = Story.objects.create(name="Other")
    muting.set_words(other, {"keywords": ",".join(f"tag{n}" for n in range(17))})
    controls.add_source(other, Kind.MASTODON, fake_mastodon.url)
    source = poll(source)
    assert round((source.due_at - source.last_success_at).total_seconds()) == 40


def test_a_failing_picture_host_shows_with_its_cause_until_a_picture_comes(source, fake_mastodon, client, editor):
    for number in range(1, 5):
        fake_mastodon.post(number, picture=(403, b"") if number < 3 else b"<html>Sign in</html>")
    assert poll(source).state == "listening"
    work()
    client.force_login(editor)
    shown = client.get(f"/api/sources/{source.pk}/").json()
    assert shown["state"] == "no_pictures" and "127.0.0.1 answered 403" in shown["trouble"]
    assert "brings no pictures to" in client.get("/").text
    fake_mastodon.post(5, media_attachments=[fake_mastodon.undownloaded(5, photo(1))])
    poll(source)
    work()
    assert (Source.objects.get().state, Source.dead(), Entry.objects.count()) == ("listening", [], 1)
    assert "4 of the latest 5 failed" in client.get(f"/stories/{source.story_id}/sources/").text


def test_muting_and_excluding_apply_to_old_and_new_posts_and_can_be_undone(source, fake_mastodon):
    story = source.story
    for number, (author, text) in enumerate([("pest", "Look"), ("witness", "A Meme"), ("witness", "Look")], 1):
        fake_mastodon.post(number, picture=photo(number), author=author, text=text)
    poll(source)
    work()

    def set_aside():
        work()
        return Entry.objects.filter(kind="muted").count()

    muted = muting.mute(story, " @Pest@home.test")
    assert set_aside() == 1
    muting.set_words(story, {"excluded": "meme"})
    assert set_aside() == 2
    fake_mastodon.post(4, author="pest")["account"]["acct"] = "renamed@home.test"
    fake_mastodon.post(5, text="#meme")
    source = poll(source)
    assert (source.posts, source.left_out) == (3, 2)
    muting.unmute(muted)
    muting.set_words(story, {"excluded": ""})
    assert set_aside() == 0
