from bisect import bisect_left, insort
from collections import defaultdict

import pytest

from newsroom.sources import timelines
from newsroom.sources.records import PostRecord
from newsroom.sources.timelines import Item


class Server:
    """Timelines, a clock, and the times of the requests made."""

    def __init__(self):
        self.now, self.posts, self.requests, self.pages = 1e6, defaultdict(list), [], []

    def time(self):
        return self.now

    def read(self, tag, before):
        self.requests.append(self.now)
        self.pages += [self.now] * bool(before)
        end = bisect_left(self.posts[tag], int(before or 10**12))
        numbers = reversed(self.posts[tag][max(end - 40, 0) : end])
        return [Item(str(n), False, PostRecord("mastodon", f"{tag} {n}", ())) for n in numbers]

    def turn(self, tags, cursor, pages=6):
        heard = []
        for page in timelines.follow(tags, cursor, self.read, pages):
            cursor |= page.cursor
            heard += [(record.key, page.again) for record in page.records]
        return heard


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(timelines, "time", server := Server())
    return server


def most_within(seconds, times):
    return max(bisect_left(times, start + seconds) - first for first, start in enumerate(times))


@pytest.mark.parametrize(("stories", "hashtags"), [(1, 4), (1, 8), (3, 8), (12, 1), (1, 30)])
def test_busy_hashtags_are_heard_at_every_turn_within_both_limits(server, stories, hashtags):
    tags, cursors = [f"tag{n}" for n in range(hashtags)], [{} for _ in range(stories)]
    seconds, pages = timelines.pace([hashtags] * stories)
    server.posts.update({tag: list(range(1, 1001)) for tag in tags})
    while server.now < 1e6 + 1000:
        for posts in server.posts.values():
            posts += range(posts[-1] + 1, posts[-1] + 6)
        for cursor in cursors:
            heard = dict(server.turn(tags, cursor, pages))
            assert all(f"{tag} {posts[-1]}" in heard for tag, posts in server.posts.items())
        server.now += seconds
    assert most_within(300, server.requests) <= 300 and most_within(900, server.pages) <= 300


def test_a_post_filed_under_an_old_id_is_found_near_the_top_at_once_and_deeper_by_a_sweep(server):
    server.posts["storm"], cursor = list(range(0, 400, 2)), {}
    assert len(server.turn(["storm"], cursor)) == 200
    for number in (391, 51):
        insort(server.posts["storm"], number)
    assert server.turn(["storm"], cursor) == [("storm 391", False)]
    server.now += timelines.SWEEP_REST_SECONDS + 1
    assert ("storm 51", True) in server.turn(["storm"], cursor)


def test_a_burst_larger_than_a_turn_is_read_whole_and_once(server):
    server.posts["storm"], cursor = [1], {"storm": {"newest": "1", "before": None, "pages": 1}}
    heard = server.turn(["storm"], cursor)
    for _ in range(2):
        server.posts["storm"] += range(server.posts["storm"][-1] + 1, server.posts["storm"][-1] + 701)
        heard += server.turn(["storm"], cursor)
    heard += [post for _ in range(5) for post in server.turn(["storm"], cursor)]
    assert sorted(int(key.split()[1]) for key, _ in heard) == list(range(1, 1402))
