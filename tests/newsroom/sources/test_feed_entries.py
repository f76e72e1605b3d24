"""Feeds as publishing systems really write them."""

import json
from datetime import UTC, datetime

import pytest

from newsroom.core.fetcher import TransientError
from newsroom.sources import feed
from newsroom.sources.records import ImageRecord
from tests.support.services import query
from tests.support.webserver import WebServer

SITE = "https://wire.test"
PICTURE = '<m:content url="/a.jpg"/>'


def rss(*items, channel=""):
    body = "".join(f"<item><link>{SITE}/news/{n}/</link>{item}</item>" for n, item in enumerate(items))
    return f'<rss version="2.0" xmlns:m="http://search.yahoo.com/mrss/"><channel>{body}{channel}</channel></rss>'


def html(markup):
    return f"<description><![CDATA[{markup}]]></description>"


@pytest.fixture(params=["", "<title>Wind & rain&nbsp;&#xD83D;</title>"], ids=["well-formed", "ill-formed"])
def read(request):
    return lambda *items, channel="": feed.read(rss(*items, channel=channel + request.param).encode(), f"{SITE}/rss")[1]


@pytest.mark.parametrize(
    ("item", "expected"),
    [
        (html('<img src="wait.gif" data-src="a.jpg">'), ["/news/0/a.jpg"]),
        (html('<img src="/s.jpg" srcset="/s.jpg 300w, /l.jpg 900w">') + '<m:content url="/s.jpg"/>', ["/l.jpg"]),
        ('<m:thumbnail url="/s.jpg" width="66"/><m:thumbnail url="/l.jpg" width="976"/>', ["/l.jpg"]),
        ('<m:content url="/u/7.png?s=96" medium="image"/>' + html('<img src="/a.jpg">'), ["/a.jpg"]),
        (
            '<m:content url="/a.jpg?w=1&amp;q=1" width="140"/><m:content url="/a.jpg?w=4&amp;q=1" width="460"/>',
            ["/a.jpg?w=4&q=1"],
        ),
        ('<m:thumbnail url="/t.jpg"/>' + html('<img src="/t.jpg"><a href="/l.jpg">[link]</a>'), ["/l.jpg"]),
        (html('<img src="/a.jpg"><a href="/map.png">Map</a>'), ["/a.jpg", "/map.png"]),
        ('<enclosure url="/clip" type="video/quicktime"/><m:thumbnail url="/t.jpg"/>', ["/clip"]),
        ('<m:group><m:content url="/s.mp4" bitrate="3"/><m:content url="/l.mp4" bitrate="9"/></m:group>', ["/l.mp4"]),
        (html('<video><source src="/a.m3u8"><source src="/a.webm"><source src="/a.mp4"></video>'), ["/a.webm"]),
        ('<m:content url="/player" type="text/html"><m:thumbnail url="/t.jpg"/></m:content>', ["/t.jpg"]),
        ('<enclosure url="/a.mp3" type="audio/mpeg"/>', []),
    ],
)
def test_an_entry_gives_its_best_files(read, item, expected):
    assert [post.images[0].location for post in read(item)] == [SITE + path for path in expected]


def test_alt_text_stands_beside_the_posts_text(read):
    content = (
        '<m:content url="/a.jpg"><m:title>IMG_1</m:title><m:description>Sand &amp; waves</m:description></m:content>'
    )
    for post in read(html("<p>The pier fell</p>") + content, content + html("<p>The pier fell</p>")):
        assert (post.text, post.images) == ("The pier fell", (ImageRecord(f"{SITE}/a.jpg", "Sand & waves"),))


def test_the_photographer_is_credited_before_an_agency_and_an_editor_never(read):
    credit = '<m:credit role="{}">{}</m:credit>'.format
    editor, agency = credit("editor", "Desk"), credit("owner", "Agency")
    items = [editor + agency + credit("Photographer", "Pia"), editor + agency, editor]
    posts = read(*(f'<author>Writer</author><m:content url="/a.jpg">{item}</m:content>' for item in items))
    assert [post.author for post in posts] == ["Pia", "Agency", "Writer"]


def test_the_nearest_rating_holds(read):
    mixed = '<m:content url="/a.jpg"><m:rating>nonadult</m:rating></m:content><m:content url="/b.jpg"/>'
    assert [post.sensitive for post in read(mixed, channel="<m:rating>adult</m:rating>")] == [False, True]


def test_a_bad_date_costs_only_itself(read):
    dates = [
        "0000-00-00T00:00:00Z",
        "Mon, 01 Jan 0001 00:00:00 +0000",
        "9999-12-31T23:59:59-12:00",
        "soon",
        "2024-06-02",
    ]
    posts = read(*(f"<pubDate>{date}</pubDate>{PICTURE}" for date in dates))
    assert [post.created_at for post in posts] == [None] * 4 + [datetime(2024, 6, 2, tzinfo=UTC)]


def test_atom_addresses_follow_the_declared_base():
    entry = '<entry xml:base="https://cdn.test/x/"><content type="html">&lt;img src="a.jpg"></content></entry>'
    [post] = feed.read(f'<feed xmlns="http://www.w3.org/2005/Atom">{entry}</feed>'.encode(), SITE)[1]
    assert post.images[0].location == "https://cdn.test/x/a.jpg"


def test_a_json_feed_is_read_like_any_other():
    items = [
        {"id": 1, "url": "/1/", "title": "Pier", "content_html": "Gone<img src=a.jpg>", "date_published": "2024-06-02"},
        {"id": 2, "image": "/b", "authors": [{"name": "Pia"}], "date_published": "soon", "tags": ["storm", None]},
        {"id": 3, "attachments": [{"url": "/c", "mime_type": "video/mp4"}, {"url": "/d", "mime_type": "audio/mpeg"}]},
        None,
    ]
    body = {"version": "https://jsonfeed.org/version/1.1", "title": "Wire", "author": {"name": "Desk"}, "items": items}
    title, posts = feed.read(json.dumps(body).encode(), SITE)
    assert [(post.images[0].location.removeprefix(SITE), post.author, post.tags) for post in posts] == [
        ("/1/a.jpg", "Desk", ()),
        ("/b", "Pia", ("storm",)),
        ("/c", "Desk", ()),
    ]
    assert (title, posts[0].text, posts[0].created_at) == ("Wire", "Pier\nGone", datetime(2024, 6, 2, tzinfo=UTC))


def test_the_servers_charset_is_used_and_a_web_page_is_tried_again(local_services):
    body = rss('<m:content url="/a.jpg"><m:credit>Анна</m:credit></m:content><title>Паводок</title>')
    with WebServer(
        {"/": lambda _: (200, body.encode("koi8-r"), {"Content-Type": "text/xml; charset=KOI8-R"})}
    ) as server:
        [page] = feed.poll(query(address=f"{server.url}/"), {})
        assert (page.records[0].text, page.records[0].author) == ("Паводок", "Анна")
        for status in (200, 403):
            server.routes["/"] = lambda _, status=status: (status, b"<html>Back soon", {"Content-Type": "text/html"})
            with pytest.raises(TransientError):
                list(feed.poll(query(address=f"{server.url}/"), page.cursor))
