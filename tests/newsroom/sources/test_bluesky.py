import json
from datetime import UTC, datetime
from itertools import islice

import pytest

from newsroom.core.fetcher import TransientError, fetch
from newsroom.sources import bluesky, bluesky_search, jetstream
from newsroom.sources.service import Access
from ranking.errors import Refusal
from tests.support.services import blob, images, query, video

SEARCH = "/xrpc/app.bsky.feed.searchPosts"
ACCOUNT = Access("desk.test", "app-password")


def heard(server):
    return list(islice((event for event in jetstream.events(0) if event != jetstream.Event()), len(server.frames)))


def test_pictures_are_found_in_images_galleries_and_quotes_and_nowhere_else(fake_bluesky):
    gallery = {"$type": "app.bsky.embed.gallery", "items": [blob("c"), {"$type": "app.bsky.embed.gallery#future"}]}
    embeds = [
        images("a", "b"),
        gallery,
        {"$type": "app.bsky.embed.recordWithMedia", "record": {}, "media": images("d")},
        {"$type": "app.bsky.embed.external", "external": {"thumb": blob("e")["image"]}},
        {"$type": "com.example.unknown", "images": [blob("f")]},
        {"$type": "app.bsky.embed.images", "images": "nonsense"},
    ]
    for number, embed in enumerate(embeds):
        fake_bluesky.post(str(number), embed=embed)
    found = [image.location for event in heard(fake_bluesky) if event.post for image in event.post.images]
    assert found == [f"{fake_bluesky.url}/img/feed_fullsize/plain/did:plc:witness/{name}@jpeg" for name in "abcd"]


def test_a_video_has_one_address_in_a_record_a_quote_and_a_view(fake_bluesky):
    view = {"$type": "app.bsky.embed.video#view", "cid": "clip", "playlist": "list.m3u8", "alt": "Surge"}
    quote = {"$type": "app.bsky.embed.recordWithMedia", "media": video("clip", "Surge")}
    uri = fake_bluesky.post("1")
    [(clip,)] = {bluesky.from_record(uri, {}, None, embed).images for embed in (video("clip", "Surge"), quote, view)}
    fake_bluesky.blobs["clip"] = b"a video"
    assert (fetch(clip.location, max_bytes=99), clip.alt) == (b"a video", "Surge")


def test_each_of_the_moderators_labels_hides_blurs_or_casts_doubt(fake_bluesky):
    hiding = ["spam", "scam", "impersonation", "inauthentic", "extremist", "illicit", "threat"]
    values = [*hiding, "self-harm", "sensitive", "misinformation", "rumor", "misleading"]
    uris = [fake_bluesky.post(value, value, author=value) for value in values]
    for uri, value in zip(uris, values, strict=True):
        labelled = fake_bluesky.profiles[f"did:plc:{value}"] if value == "impersonation" else fake_bluesky.views[uri]
        labelled["labels"] = [{"src": "did:plc:moderator", "val": value}]
    found = bluesky.look_up(uris, Access())
    assert found.barred == uris[:7]
    assert [(post.sensitive, bool(post.doubt)) for post in found.records] == [(True, False)] * 2 + [(False, True)] * 3


def test_facets_labels_and_a_claimed_future_are_read(fake_bluesky):
    features = [{"$type": f"app.bsky.richtext.facet#{kind}"} for kind in ("link", "link", "mention")]
    features.append({"$type": "app.bsky.richtext.facet#tag", "tag": "Sandy"})
    labels = {"values": [{"val": "graphic-media"}]}
    fake_bluesky.post("1", facets=[{"features": features}], tags=["nyc"], labels=labels, createdAt="2999-01-01T00:00Z")
    post = heard(fake_bluesky)[0].post
    assert (post.hashtags, post.mentions, post.links, post.tags) == (1, 1, 2, ("Sandy", "nyc"))
    assert (post.sensitive, post.warning) == (True, "Graphic media")
    assert post.created_at <= datetime.now(UTC)


def test_deletions_gaps_and_errors_in_the_stream_are_told_apart(fake_bluesky):
    uri = fake_bluesky.post("1")
    fake_bluesky.delete(uri)
    for status in ("throttled", "deleted"):
        fake_bluesky.emit("account", did="did:plc:gone", account={"active": False, "status": status})
    fake_bluesky.emit("info", name="OutdatedCursor", time=None)
    events = heard(fake_bluesky)
    assert [event.deleted_post or event.deleted_author for event in events] == ["", uri, "", "did:plc:gone", ""]
    assert events[-1].gap
    fake_bluesky.frames += [(1, "{cut off"), (1, '{"$type": "error", "error": "ConsumerTooSlow"}')]
    with pytest.raises(TransientError, match="ConsumerTooSlow"):
        list(jetstream.events(0))


def test_a_silent_or_absent_stream_is_a_fault(fake_bluesky, settings, monkeypatch):
    monkeypatch.setattr(jetstream, "SILENCE_SECONDS", 0.1)
    with pytest.raises(TransientError, match="silent"):
        list(jetstream.events(0))
    settings.JETSTREAM_URL = fake_bluesky.url.replace("http", "ws")
    fake_bluesky.routes[jetstream.PATH] = (429, b"", {"Retry-After": 9})
    with pytest.raises(TransientError) as caught:
        list(jetstream.events(0))
    assert caught.value.retry_after == 9


def test_handles_counts_and_labels_are_filled_in_by_batch(fake_bluesky):
    uris = [fake_bluesky.post(str(number), author=f"author{number}") for number in range(30)]
    views, label = fake_bluesky.views, {"src": "did:plc:moderator", "val": "porn", "cts": "2026-01-01T00:00:00Z"}
    views[uris[0]] |= {"repostCount": 12, "labels": [label]}
    views[uris[1]]["labels"] = [label | {"neg": True, "cts": "2026-01-02T00:00:00Z"}, label]
    views[uris[2]]["labels"] = [label | {"val": "!hide"}]
    fake_bluesky.profiles["did:plc:author3"]["labels"] = [label | {"val": "!no-unauthenticated"}]
    del views[uris[4]]  # too new to be indexed
    streamed = [event.post for event in heard(fake_bluesky)]
    posts = {post.key: post for post in bluesky.fill_in(streamed, Access())}
    assert len(fake_bluesky.seen) == 4
    assert set(uris) - set(posts) == {uris[2], uris[3]}
    first, second, newest = (posts[uris[n]] for n in (0, 1, 4))
    assert (first.author, first.reposts, first.followers, first.warning) == ("author0.test", 12, 40, "Adult content")
    assert not second.sensitive
    assert (newest.author, newest.reposts) == ("author4.test", None)
    assert bluesky.fill_in([streamed[3]], ACCOUNT)


def test_search_signs_in_once_pages_past_an_empty_page_and_resumes(fake_bluesky):
    first, second = (fake_bluesky.views[fake_bluesky.post(name)] for name in "12")
    unknown = first | {"uri": "at://x", "embed": {"$type": "com.example.unknown#view"}}
    pages = {None: {"posts": [first, unknown], "cursor": "a"}, "a": {"posts": [], "cursor": "b"}, "b": (502, b"")}
    fake_bluesky.routes[SEARCH] = lambda request: pages[request.query.get("cursor")]
    read = []
    with pytest.raises(TransientError):
        read.extend(bluesky_search.poll(query(access=ACCOUNT), {}))
    pages["b"] = {"posts": [second]}
    read += bluesky_search.poll(query(access=ACCOUNT), read[-1].cursor)
    assert [post.key for page in read for post in page.records] == [first["uri"], second["uri"]]
    assert not list(bluesky_search.poll(query(access=ACCOUNT), read[-1].cursor))
    assert len(fake_bluesky.requests("/xrpc/com.atproto.server.createSession")) == 1
    assert all(r.headers["Authorization"].startswith("Bearer ") for r in fake_bluesky.requests(SEARCH))


def test_a_wrong_password_is_permanent_and_an_expired_session_passes(fake_bluesky):
    with pytest.raises(Refusal, match="did not accept") as caught:
        list(bluesky_search.poll(query(access=Access("desk.test", "wrong")), {}))
    assert not isinstance(caught.value, TransientError)
    fake_bluesky.routes[SEARCH] = (400, {"error": "ExpiredToken", "message": "Token has expired"})
    with pytest.raises(TransientError, match="sign in again"):
        list(bluesky_search.poll(query(access=ACCOUNT), {}))


def test_the_recorded_stream_and_views_are_read(shared, fake_bluesky):
    folder = shared / "services/bluesky"
    lines = (folder / "jetstream_v2_CONVERTED.jsonl").read_text().splitlines()
    fake_bluesky.frames = [(1, line) for line in lines]
    posts = [event.post for event in heard(fake_bluesky) if event.post]
    assert len(posts) == sum('"app.bsky.embed.images"' in line or "embed.gallery" in line for line in lines) > 0
    views = json.loads((folder / "postViews_gallery.json").read_text())["posts"]
    galleries = bluesky.from_views(views, ACCOUNT)
    assert len(galleries) == len(views) and max(len(post.images) for post in galleries) > 4
    fake_bluesky.routes[SEARCH] = json.loads((folder / "searchPosts.json").read_text())
    found = next(bluesky_search.poll(query(access=ACCOUNT), {})).records
    assert found and all(post.reposts is not None and post.images[0].location.endswith("@jpeg") for post in found)
