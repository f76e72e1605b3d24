import random
from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from benchmarks.bigstory import fill
from newsroom.gallery import query
from newsroom.gallery.filters import FILTERS, SORTS
from newsroom.gallery.params import Browsing
from newsroom.models import Entry, Story
from ranking.errors import Refusal

KEYS = {
    "quality": lambda entry: entry.score,
    "plain": lambda entry: entry.plain,
    "recent": lambda entry: entry.score + entry.posted_at.timestamp() / 86400,
    "newest": lambda entry: entry.posted_at.timestamp(),
    "shared": lambda entry: entry.shares,
    "interest": lambda entry: entry.interest,
}
CASES = {
    ("within", "24h"): lambda entry: entry.posted_at > timezone.now() - timedelta(hours=24),
    ("source", "x"): lambda entry: entry.network == "x",
    ("orientation", "landscape"): lambda entry: entry.width > entry.height,
    ("size", "1000"): lambda entry: max(entry.width, entry.height) >= 1000,
    ("faces", "none"): lambda entry: entry.faces == 0,
    ("quality", "news"): lambda entry: entry.newsworthy >= 0.5,
    ("origin", "eyewitness"): lambda entry: not entry.repost and not entry.agency,
}


@pytest.fixture
def big(db):
    return fill(500)


def page(story, **params):
    return query.page(story, Browsing.read(params))


def every_page(story, **params):
    pages = [page(story, **params)]
    while pages[-1].cursor:
        pages.append(page(story, cursor=pages[-1].cursor, **params))
    return [entry for each in pages for entry in each.entries]


@pytest.mark.parametrize("sort", KEYS)
def test_paging_gives_the_best_matching_shot_of_each_scene_once_and_in_order(big, sort):
    chance = random.Random(sort)
    shown = [entry for entry in big.entries.all() if entry.verdict == "kept" and entry.status != "rejected"]
    for chosen in [[], *([key] for key in CASES), chance.sample(list(CASES), 3)]:
        passing = [entry for entry in shown if all(CASES[key](entry) for key in chosen)]
        passing.sort(key=lambda entry: (-KEYS[sort](entry), entry.pk))
        sizes = Counter(entry.scene for entry in passing)
        best = {entry.scene: entry for entry in reversed(passing)}
        expected = [(entry.pk, sizes[entry.scene] - 1) for entry in passing if best[entry.scene] is entry]
        if sort == "newest":
            expected = [(entry.pk, 0) for entry in passing]

        found = every_page(big, sort=sort, limit=chance.randint(70, 200), **dict(chosen))
        assert [(entry.pk, entry.folded) for entry in found] == expected, chosen


def test_folded_shots_can_be_listed(big):
    leader = max(every_page(big), key=lambda entry: entry.folded)
    shots = page(big, scene=leader.scene).entries
    assert (shots[0], len(shots)) == (leader, leader.folded + 1)
    assert len(shots) > 1
    assert set(shots) <= set(every_page(big, fold="none"))


def test_an_arrival_does_not_enter_a_list_that_is_being_read(big):
    late = big.entries.filter(verdict="kept").latest("pk")
    Entry.objects.filter(pk__gte=late.pk).delete()
    first = page(big, limit=200, fold="none")
    late.score, late.status = 0, "undecided"
    late.save(force_insert=True)

    second = page(big, limit=200, fold="none", cursor=first.cursor)
    assert late not in page(big, limit=200, fold="none", cursor=second.cursor).entries
    assert every_page(big, fold="none")[-1] == late


def test_dates_bound_the_first_post(big):
    times = sorted(entry.posted_at for entry in every_page(big, fold="none"))
    found = every_page(big, fold="none", since=times[10].isoformat(), until=times[30].isoformat())
    assert sorted(entry.posted_at for entry in found) == times[10:30]


def test_a_story_lists_only_its_own_and_a_search_lists_all(big):
    other = Story.objects.create(name="Other")
    moved = page(big).entries[0]
    Entry.objects.filter(pk=moved.pk).update(story=other)
    assert page(other).entries == [moved]
    assert moved not in every_page(big)
    assert page(None, q="storm").entries[0] == moved


@pytest.mark.parametrize(
    "params",
    [
        {"cursor": "x"},
        {"cursor": query.write_cursor(1, float("nan"), 1)},
        {"cursor": query.write_cursor(1, 0.5, 1), "sort": "newest"},
        {"sort": "oldest"},
        {"since": "yesterday"},
        {"like": 10**30},
        {"like": 999_999},
        {"look": "AAAA"},
        {"q": "-storm"},
        {"q": "a\0b"},
    ],
)
def test_a_bad_address_is_refused(story, params):
    with pytest.raises(Refusal):
        page(story, **params)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL plans by statistics, which need a large story")
def test_every_sort_walks_its_own_index_and_no_filter_reads_the_table(big):
    cases = [{"sort": sort} for sort in SORTS] + [{"q": "storm"}]
    cases += [
        {name: value, "sort": "quality"} for name in FILTERS.keys() - {"warnings"} for value in FILTERS[name].options
    ]
    for params in cases:
        with CaptureQueriesContext(connection) as queries:
            page(big, **params)
        plan = [step[-1] for step in connection.cursor().execute(f"EXPLAIN QUERY PLAN {queries[1]['sql']}")]
        searches = [step for step in plan if step.startswith("SEARCH")]
        assert f"INDEX entry_by_{SORTS[params.get('sort', 'best')].column} " in searches[0], params
        others = "COVERING INDEX", "INDEX entry_in_scene (scene=?"
        assert all(any(index in step for index in others) for step in searches[1:]), params
        # SQLite does not call an index with a generated column covering, though it uses it so.
        assert params.get("sort", "best") in ("best", "recent") or "COVERING" in searches[0], params
        assert not any("TEMP B-TREE" in step for step in plan), params


@pytest.mark.parametrize("path", ["/stories/{}/", "/stories/{}/aside/", "/api/stories/{}/entries/"])
def test_the_number_of_queries_does_not_grow_with_the_page(big, editor, client, path):
    client.force_login(editor)
    counts = []
    for limit in (2, 200):
        with CaptureQueriesContext(connection) as queries:
            assert client.get(path.format(big.pk), {"limit": limit}).status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1] <= 14
