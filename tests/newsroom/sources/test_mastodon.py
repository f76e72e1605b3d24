import json
import time
from datetime import UTC, datetime, timedelta

import pytest

from newsroom.core.fetcher import TransientError
from newsroom.sources import mastodon, service
from newsroom.sources.service import Access
from ranking.errors import Refusal
from tests.support.services import query

TIMELINE = "/api/v1/timelines/tag/storm"


def poll(server, cursor=None, **fields):
    return mastodon.poll(query(address=server.url, **fields), cursor or {})


def numbers(pages):
    return sorted(int(post.ref.split()[1]) for page in pages for post in page.records)


def test_it_reaches_back_and_resumes_from_any_page_without_gaps_or_doubles(fake_mastodon):
    for number in range(1, 151):
        fake_mastodon.post(number, hours_ago=30 if number <= 60 else 1)
    pages = [next(poll(fake_mastodon))]
    for number in range(151, 241):
        fake_mastodon.post(number)
    while page := next(poll(fake_mastodon, json.loads(json.dumps(pages[-1].cursor))), None):
        pages.append(page)
    assert numbers(pages) == list(range(61, 241))


def test_each_keyword_is_a_hashtag_and_an_unused_one_is_no_fault(fake_mastodon):
    fake_mastodon.post(1, tag="redhook")
    fake_mastodon.post(2)
    assert numbers(poll(fake_mastodon, typed="Red Hook, #unused, #Storm, storm")) == [1, 2]


def test_a_status_is_read_with_its_warning_and_a_boost_is_its_original(fake_mastodon):
    status = fake_mastodon.post(
        1, text='A &lt;b&gt; pier<br><a href="https://a.test">a.test</a>', spoiler_text="Injury"
    )
    status["media_attachments"] += [{"type": "audio", "url": "a"}, {"type": "image", "url": None, "remote_url": "r"}]
    fake_mastodon.post(2, reblog=status, media_attachments=[])
    fake_mastodon.post(3, visibility="private")
    boost, post = next(poll(fake_mastodon)).records
    assert boost == post
    assert (post.text, post.author, post.followers) == ("A <b> pier\na.test #storm", "witness@home.test", 8)
    assert (post.hashtags, post.links, post.sensitive, post.warning) == (1, 1, True, "Injury")
    assert [image.location for image in post.images] == [f"{fake_mastodon.url}/media/1", "r"]


@pytest.mark.parametrize(
    ("kind", "own", "home", "taken"),
    [
        ("video", "own.mp4", "home.mov", ["own.mp4"]),
        ("gifv", "own.mp4", None, ["own.mp4"]),
        ("unknown", "https://a.test/media_proxy/1/original", "home.webm?x=1", ["home.webm?x=1"]),
        ("unknown", None, "https://b.test/files/1", ["https://b.test/files/1"]),
        ("unknown", None, "song.mp3", []),
        ("image", "https://a.test/media_proxy/1/original", "home.jpg", ["home.jpg"]),
    ],
)
def test_videos_and_media_not_yet_downloaded_are_taken_without_the_proxy(kind, own, home, taken):
    post = mastodon.from_status("", {"media_attachments": [{"type": kind, "url": own, "remote_url": home}]})
    assert [image.location for image in post.images] == taken if taken else post is None


def test_spent_pages_do_not_stop_new_posts_and_what_they_held_comes_later(fake_mastodon, monkeypatch):
    now = time.time()
    fake_mastodon.routes.clock = lambda: now
    fake_mastodon.routes.counts["paging", (now // 900 + 1) * 900] = 300
    for number in range(1, 46):
        fake_mastodon.post(number)
    pages = list(poll(fake_mastodon))
    fake_mastodon.post(46)
    pages += poll(fake_mastodon, pages[-1].cursor)
    assert numbers(pages) == list(range(6, 47))
    fake_mastodon.routes.counts.clear()
    monkeypatch.setattr(service, "_resume_at", {})
    assert numbers(poll(fake_mastodon, pages[-1].cursor)) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("link", "ref"),
    [
        ("https://Town.test/@pia/1170?x=1", "https://town.test 1170"),
        ("https://town.test/deck/@pia@far.test/1170/", "https://town.test 1170"),
        ("https://town.test/users/pia/statuses/1170#top", "https://town.test 1170"),
        ("https://town.test/@pia/statuses/01HXY", "https://town.test 01HXY"),
        ("https://town.test/@pia/media", None),
        ("https://www.tiktok.com/@pia/video/7300", None),
        ("https://www.youtube.com/@pia/shorts", None),
        ("https://www.threads.net/@pia/post/C8abc", None),
        ("https://medium.com/@pia/10-days-of-rain-3f2a", None),
        ("https://medium.com/@pia/3f2a9c", None),
    ],
)
def test_only_a_status_is_a_link_to_one(link, ref):
    assert mastodon.ref_from_link(link) == ref


@pytest.mark.parametrize("status", [200, 429])
def test_no_request_is_made_until_a_spent_limit_resets(fake_mastodon, status):
    reset = (datetime.now(UTC) + timedelta(seconds=200)).isoformat()
    fake_mastodon.routes[TIMELINE] = (status, [], {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": reset})
    for _ in range(2):
        with pytest.raises(TransientError, match="rate limit") as caught:
            list(poll(fake_mastodon, typed="storm, flood"))
    assert 150 < caught.value.retry_after <= 200
    assert len([request for request in fake_mastodon.seen if "timelines" in request.route]) == 1


def test_a_server_that_wants_a_token_says_so(fake_mastodon):
    closed = {"hashtag_feeds": {"local": "authenticated", "remote": "authenticated"}}
    fake_mastodon.instance["configuration"]["timelines_access"] = closed
    with pytest.raises(Refusal, match="without an access token"):
        list(poll(fake_mastodon))
    fake_mastodon.routes[TIMELINE] = (401, {"error": "The access token is invalid"})
    with pytest.raises(Refusal, match="did not accept the access token"):
        list(poll(fake_mastodon, access=Access(token="wrong")))
    assert fake_mastodon.requests(TIMELINE)[0].headers["Authorization"] == "Bearer wrong"


def test_the_client_goes_through_the_guard(fake_mastodon, monkeypatch):
    monkeypatch.delenv("PHOTODESK_FETCH_ALLOW")
    with pytest.raises(Refusal, match="not a public address"):
        list(poll(fake_mastodon))
    assert not fake_mastodon.seen


@pytest.mark.parametrize("old_server", [False, True])
def test_a_lookup_tells_which_posts_are_gone(fake_mastodon, old_server):
    fake_mastodon.post(1, reblogs_count=6)
    if old_server:
        fake_mastodon.instance["version"] = "4.2.0"
        del fake_mastodon.routes["/api/v1/statuses"]
    found = mastodon.look_up([f"{fake_mastodon.url} {number}" for number in "12"], Access())
    assert ([post.reposts for post in found.records], found.missing) == ([6], [f"{fake_mastodon.url} 2"])


@pytest.mark.parametrize("reply", [(404, b"<html>No site here"), (200, b"<html>Parked"), (200, {"error": "?"})])
def test_a_broken_server_does_not_make_posts_look_deleted(fake_mastodon, reply):
    fake_mastodon.routes |= {"/api/v1/statuses": reply, "/api/v1/statuses/1": reply}
    with pytest.raises(Refusal):
        mastodon.look_up([f"{fake_mastodon.url} 1"], Access())


@pytest.mark.parametrize("name", ["timeline_tag.json", "timeline_public.json"])
def test_recorded_timelines_are_read(shared, fake_mastodon, name):
    statuses = json.loads((shared / "services/mastodon" / name).read_text())
    fake_mastodon.routes[TIMELINE] = statuses
    posts = next(poll(fake_mastodon, hours=10**6)).records
    with_pictures = [s["uri"] for s in statuses if any(media["type"] != "audio" for media in s["media_attachments"])]
    assert [post.key for post in posts] == with_pictures
    assert all(post.created_at and post.followers is not None and "<p>" not in post.text for post in posts)
