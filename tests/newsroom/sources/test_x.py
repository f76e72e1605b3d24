import json
import time

import pytest

from newsroom.core.fetcher import TransientError
from newsroom.sources import keywords, tweets, x
from newsroom.sources.service import Access, Lookup
from ranking.errors import Refusal
from tests.support.services import X, query

SEARCH = "/2/tweets/search/recent"


def poll(cursor=None, allowance=1000, token=X.TOKEN):
    return x.poll(query(access=Access(token=token), allowance=allowance), cursor or {})


def test_it_resumes_between_pages_with_nothing_lost_or_read_twice(fake_x):
    fake_x.post(1)
    pages = list(poll())
    for number in range(2, 252):
        fake_x.post(number)
    pages.append(next(poll(pages[-1].cursor)))
    fake_x.post(252)
    for _ in range(3):
        pages += poll(pages[-1].cursor)
    assert sorted(int(post.key) for page in pages for post in page.records) == list(range(1, 253))
    assert sum(page.billed for page in pages) == 252


def test_the_past_costs_one_page_and_the_cap_is_never_passed(fake_x):
    for number in range(1, 301):
        fake_x.post(number)
    [first] = poll()
    for number in range(301, 601):
        fake_x.post(number)
    pages = []
    with pytest.raises(Refusal, match="cap on posts read"):
        pages.extend(poll(first.cursor, allowance=130))
    assert [page.billed for page in [first, *pages]] == [100, 100, 30]


def test_an_id_from_before_the_window_gives_way_to_a_time(fake_x):
    list(poll({"since_id": "5", "since_at": "2020-01-01T00:00:00Z", "read_until": "2020-01-01T00:00:00Z"}))
    assert "since_id" not in fake_x.seen[0].query and fake_x.seen[0].query["start_time"] > "2021"


def test_an_editors_words_cannot_become_operators():
    words = x.search_words(query('from:me, #sandy, "red hook" flood', excluded=keywords.parse("meme")))
    assert words == '("from:me" OR #sandy OR ("red hook" "flood")) has:media -is:retweet -"meme"'


def test_the_newer_field_names_are_tried_when_the_older_are_rejected(fake_x):
    fake_x.post(1)
    fake_x.routes[SEARCH] = lambda request: fake_x.search(request) if "post.fields" in request.query else (400, {})
    assert [post.key for post in next(poll()).records] == ["1"]


def test_a_rate_limit_passes_and_a_bad_token_or_spent_account_does_not(fake_x):
    with pytest.raises(Refusal, match="did not accept the bearer token"):
        list(poll(token="wrong"))
    fake_x.routes["/2/tweets"] = (429, {"type": "https://api.x.com/2/problems/usage-capped"})
    with pytest.raises(Refusal, match="monthly cap"):
        x.look_up(["1"], Access(token=X.TOKEN))
    fake_x.routes[SEARCH] = (429, {"title": "Too Many Requests"}, {"x-rate-limit-reset": int(time.time()) + 600})
    with pytest.raises(TransientError) as caught:
        list(poll())
    assert 550 < caught.value.retry_after <= 600


def test_an_old_id_is_followed_to_the_newest_text(fake_x):
    fake_x.post(1)
    fake_x.edit(1, 2, "40 dead")
    fake_x.edit(2, 3, "Nobody died")
    found = x.look_up(["1"], Access(token=X.TOKEN))
    assert ([(post.key, post.ref, post.text) for post in found.records], found.edits) == (
        [("1", "3", "Nobody died")],
        1,
    )
    assert x.look_up(["1"], Access(token=X.TOKEN), most_edits=0) == Lookup([], [])


@pytest.mark.parametrize(
    ("errors", "missing"),
    [
        ([{"resource_type": "tweet", "resource_id": "1"}], ["1"]),
        ([{"parameter": "ids", "value": "2"}], ["2"]),
        ([{"resource_type": "post"}] * 2, ["1", "2"]),
        ([{"resource_type": "post"}], []),
        ([{"resource_type": "user", "resource_id": "1"}, {"title": "Service Unavailable"}], []),
    ],
)
def test_a_post_is_missing_only_if_an_error_accounts_for_it(fake_x, errors, missing):
    fake_x.routes["/2/tweets"] = {"errors": errors}
    assert x.look_up(["1", "2"], Access(token=X.TOKEN)).missing == missing


def locations(media, **fields):
    [post] = tweets.records({"id_str": "1", "extended_entities": {"media": [media]}, **fields})
    return [image.location for image in post.images]


@pytest.mark.parametrize("ending", [".png", ".png:large", "?format=png&name=small", "?name=large&format=png"])
def test_a_photo_is_asked_for_as_it_was_uploaded_unless_it_is_withheld(ending):
    photo = {"type": "photo", "media_url": f"http://pbs.twimg.com/media/a-b{ending}"}
    assert locations(photo) == ["https://pbs.twimg.com/media/a-b?format=png&name=orig"]
    assert locations(photo, withheld_in_countries=["DE"]) == []


def test_a_video_is_its_best_mp4_and_never_its_poster_frame():
    def variants(name):
        files = [{"content_type": "video/mp4", name: rate, "url": f"{rate}.mp4"} for rate in (8, 21, 25_000_000, 2)]
        return {"variants": [{"content_type": "application/x-mpegURL", "url": "list.m3u8"}, *files]}

    video = {"type": "video", "media_url_https": "poster.jpg"}
    assert (
        locations(video | variants("bit_rate")) == locations(video | {"video_info": variants("bitrate")}) == ["21.mp4"]
    )
    assert locations(video) == []


def test_the_recorded_search_is_read(shared, fake_x):
    fake_x.routes[SEARCH] = json.loads((shared / "services/x/v2_search_recent.json").read_text())
    [page] = poll()
    assert (page.billed, sum(bool(post.images) for post in page.records)) == (8, 4)
    assert page.cursor["since_id"] == "1440716850000000279"
