from datetime import UTC, datetime

import pytest

from newsroom.sources import feed
from ranking.errors import Refusal
from tests.support.services import query
from tests.support.webserver import WebServer

RSS = b"""<?xml version="1.0"?><rss version="2.0" xmlns:media="http://search.yahoo.com/mrss"><channel><title>Wire</title>
<item><guid isPermaLink="false">1</guid><title>Pier &amp; waves</title><link>https://wire.test/1</link>
  <pubDate>Mon, 29 Oct 2012 16:00:00 -0400</pubDate><media:credit>Wire staff</media:credit>
  <media:rating>adult</media:rating><media:thumbnail url="https://wire.test/thumb.jpg"/>
  <media:group><media:content url="https://wire.test/small.jpg" width="600"/>
    <media:content url="https://wire.test/large.jpg" width="4000"/></media:group>
  <media:content url="https://wire.test/second" medium="image"/>
  <media:content url="https://wire.test/clip.mp4" type="video/mp4"/></item>
<item><guid>2</guid><enclosure url="/enclosed" type="image/jpeg"/></item>
<item><guid>3</guid><description><![CDATA[<a href="https://i.test/full.png"><img src="https://i.test/t.png"></a>]]>
  </description></item>
<item><guid>4</guid><description><![CDATA[Words <img src="https://wire.test/1.gif" width="1">]]></description></item>
</channel></rss>"""


def test_each_entry_gives_its_largest_pictures():
    title, posts = feed.read(RSS, "https://user:s3cret@wire.test/feed?key=s3cret")
    assert [[image.location for image in post.images] for post in posts] == [
        ["https://wire.test/large.jpg"],
        ["https://wire.test/second"],
        ["https://wire.test/clip.mp4"],
        ["https://wire.test/enclosed"],
        ["https://i.test/full.png"],
    ]
    post = posts[0]
    assert (title, post.text, post.author) == ("Wire", "Pier & waves", "Wire staff")
    assert (post.created_at, post.sensitive, post.reposts) == (datetime(2012, 10, 29, 20, tzinfo=UTC), True, None)
    assert "s3cret" not in repr(posts)


def test_an_unchanged_feed_is_not_sent_again(local_services):
    def route(request):
        return (304, b"") if request.headers["If-None-Match"] == '"v1"' else (200, RSS, {"ETag": '"v1"'})

    with WebServer({"/feed": route}) as server:
        [page] = feed.poll(query(address=f"{server.url}/feed"), {})
        assert not list(feed.poll(query(address=f"{server.url}/feed"), page.cursor))
        assert list(feed.poll(query("other words", address=f"{server.url}/feed"), page.cursor))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"<html><p>Sign in", "not an RSS, Atom or JSON feed"),
        (b"", "not an RSS"),
        (b'<!DOCTYPE r [<!ENTITY a "b">]>', "entities"),
    ],
)
def test_what_is_not_a_plain_feed_is_refused(body, cause):
    with pytest.raises(Refusal, match=cause):
        feed.read(body, "https://wire.test/feed")


@pytest.mark.parametrize(
    ("name", "mark"),
    [("flickr_atom.xml", "flickr.com"), ("flickr_rss2_media.xml", "_b.jpg"), ("reddit_atom.xml", "width=3024&format")],
)
def test_recorded_feeds_give_large_pictures_and_no_thumbnails(shared, name, mark):
    _, posts = feed.read((shared / "services/rss" / name).read_bytes(), "https://feeds.test/")
    addresses = [image.location for post in posts for image in post.images]
    assert addresses and all(mark in address and not address.endswith(("_m.jpg", "_s.jpg")) for address in addresses)
    assert all(post.author and "nobody@" not in post.author and post.created_at for post in posts)
