"""Slow work of one kind, or in one story, holds up no other."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event, Semaphore

import pytest

from newsroom.core import shares, ssrf
from newsroom.intake import fetching
from newsroom.models import Arrival, Story
from ranking.models import Priority
from tests.support.pictures import photo
from tests.support.webserver import WebServer


def wants(story, urls, priority=Priority.LIVE):
    rows = [Arrival(story=story, key=Arrival.key_of(url), name=url, priority=priority) for url in urls]
    return Arrival.objects.bulk_create(rows)


@pytest.mark.parametrize("stories", [1, 5])
def test_stalled_urls_hold_up_no_other_story_even_one_that_wants_the_last_of_them(db, monkeypatch, stories):
    monkeypatch.setenv("PHOTODESK_FETCH_ALLOW", "127.0.0.1")
    saved, stalls, late = Event(), [], []

    def stall(request):
        stalls.append(saved.wait(60))
        return 404, b""

    with WebServer({"/slow": stall, "/good": photo(1)}) as server:
        for number in range(stories):
            urls = [f"{server.url}/slow?{number}-{each}" for each in range(100)]
            wants(Story.objects.create(name=f"Slow {number}"), [*urls, f"{server.url}/good"])

        def carry_on():
            if server.seen and not late:
                late.extend(wants(Story.objects.create(name="Late"), [f"{server.url}/good"], Priority.BULK))
            return not saved.is_set()

        fetching.fetch_next(saved.set, carry_on)
    assert stalls and all(stalls) and len(stalls) <= fetching.AT_ONCE
    assert Arrival.objects.get(pk=late[0].pk).state == "done"
    assert len(server.requests("/good")) == 1


def test_a_burst_of_downloads_loads_the_certificates_once(story, monkeypatch):
    monkeypatch.setenv("PHOTODESK_FETCH_ALLOW", "127.0.0.1")
    ssrf._pools.cache_clear()
    with WebServer({}) as server:
        wants(story, [f"{server.url}/{number}" for number in range(8)])
        fetching.fetch_next()
    assert len(server.seen) == 8
    assert ssrf._pools.cache_info().misses == 1


def test_a_kind_of_work_takes_no_more_threads_than_its_share():
    began, end = Semaphore(0), Event()
    step = shares.at_most(2, lambda: began.release() or int(end.wait(60)))
    with ThreadPoolExecutor(2) as pool:
        long = [pool.submit(step), pool.submit(step)]
        assert began.acquire(timeout=60) and began.acquire(timeout=60)
        assert step() == 0
        end.set()
    assert [each.result() for each in long] + [step()] == [1, 1, 1]
