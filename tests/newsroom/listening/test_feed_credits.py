"""Credit and caption belong to each picture of a feed, from its own source."""

import io

import pytest

from newsroom.export import delivery
from newsroom.listening import controls
from newsroom.models import Entry, Post
from newsroom.models.sources import Kind
from tests.support.listener import poll
from tests.support.pictures import photo
from tests.support.pipeline import work
from tests.support.webserver import WebServer


@pytest.fixture
def read(story, local_services):
    """Reads a feed of these items, and returns each picture's exported credit and caption, by its seed."""
    with WebServer({f"/{seed}.jpg": photo(seed) for seed in range(3)}) as server:

        def read(*items, path="/feed"):
            body = "".join(f"<item>{item}</item>" for item in items)
            head = '<rss version="2.0" xmlns:media="http://search.yahoo.com/mrss/"><channel>'
            server.routes[path] = f"{head}{body}</channel></rss>".encode()
            known = [source for source in story.sources.all() if source.address.endswith(path)]
            poll(known[0] if known else controls.add_source(story, Kind.FEED, server.url + path))
            work()
            entries = sorted(story.entries.all(), key=lambda entry: entry.picture.arrivals.get().name)
            return [(row["credit"], row["caption"]) for row in delivery.write_zip(story, entries, io.BytesIO())]

        yield read


def picture(seed, credit="", caption=""):
    inner = f"<media:credit>{credit}</media:credit>" * bool(credit)
    return f'<media:content url="/{seed}.jpg">{inner}<media:description>{caption}</media:description></media:content>'


def test_each_picture_of_an_entry_has_its_own_credit_or_none(read):
    pictures = picture(0, "Agency A", "A pier") + picture(1, "Agency B", "A boat") + picture(2)
    found = read(f"<guid>1</guid><author>Reporter</author>{pictures}")
    assert found[:2] == [("Agency A", "A pier"), ("Agency B", "A boat")]
    assert found[2][0] == "Source unknown" and "pier" not in found[2][1] and "boat" not in found[2][1]


def test_an_entry_that_swaps_its_picture_leaves_the_old_one_its_credit(read):
    read(f"<guid>1</guid><title>Old</title>{picture(0, 'Agency A')}")
    found = read(f"<guid>1</guid><title>New</title>{picture(1, 'Agency B')}")
    assert found == [("Agency A", "Old"), ("Agency B", "New")]


def test_a_corrected_credit_is_followed(read):
    read(f"<guid>1</guid><title>Pier</title>{picture(0, 'Agency A')}")
    assert read(f"<guid>1</guid><title>Pier</title>{picture(0, 'Agency B')}") == [("Agency B", "Pier")]
    assert Post.objects.count() == 1


def test_entries_that_share_a_guid_or_only_a_link_stay_apart(read):
    read(f"<guid>1</guid><title>A</title>{picture(0, 'Agency A')}", path="/other")
    items = [f"<link>https://wire.test/live</link><title>B</title>{picture(1, 'Agency B')}"]
    items += [f"<guid>1</guid><title>C</title>{picture(2, 'Agency C')}"]
    assert read(*items) == [(f"Agency {name}", name) for name in "ABC"]
    assert read(items[0].replace("B", "D").replace("/1.jpg", "/2.jpg"))[1] == ("Agency B", "B")


def test_a_date_in_the_future_is_no_date(read):
    read(f"<guid>1</guid><pubDate>Mon, 29 Oct 2136 16:00:00 GMT</pubDate>{picture(0)}")
    assert Post.objects.get().created_at is None and Entry.objects.get().posted_at.year < 2136
