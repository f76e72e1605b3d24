from unittest.mock import patch

from newsroom.listening import controls, muting, rechecking, streaming
from newsroom.models import Post, Story
from newsroom.models.sources import Kind, Source
from tests.support.listener import recheck_for, stream


def keys(story):
    return sorted(story.posts.filter(deleted_at=None, attachments__hidden_at=None).values_list("key", flat=True))


def other_story(keywords):
    story = Story.objects.create(name=keywords)
    muting.set_words(story, {"keywords": keywords})
    controls.add_source(story, Kind.BLUESKY)
    return story


def test_one_connection_serves_every_story(listening, fake_bluesky):
    controls.add_source(listening, Kind.BLUESKY)
    fire = other_story("fire")
    storm, both, _ = (fake_bluesky.post(str(n), text) for n, text in enumerate(["Storm!", "storm, fire", "cats"]))
    stream(fake_bluesky)
    assert (keys(listening), keys(fire), len(fake_bluesky.cursors)) == ([storm, both], [both], 1)
    source = listening.sources.get()
    assert (source.state, source.posts, source.cursor["at"]) == ("listening", 2, fake_bluesky.frames[-1][0])
    assert listening.posts.values_list("author", "followers").first() == ("witness.test", 40)


def test_a_connection_dropped_in_mid_stream_loses_and_doubles_nothing(listening, fake_bluesky, monkeypatch):
    monkeypatch.setattr(streaming, "MAX_BATCH", 4)
    controls.add_source(listening, Kind.BLUESKY)
    uris = [fake_bluesky.post(f"{number:02}") for number in range(30)]
    fake_bluesky.cut_after = 15
    streaming.listen()
    source = listening.sources.get()
    assert (source.state, source.trouble) == ("retrying", "The connection to the Bluesky stream failed or was dropped.")
    assert 0 < len(keys(listening)) <= 15
    stream(fake_bluesky)
    assert fake_bluesky.cursors[1] == source.cursor["at"] > fake_bluesky.cursors[0]
    source.refresh_from_db()
    assert (keys(listening), source.posts, source.state) == (uris, 30, "listening")


def test_posts_wait_in_the_stream_while_they_cannot_be_filled_in(listening, fake_bluesky):
    controls.add_source(listening, Kind.BLUESKY)
    uri = fake_bluesky.post("1")
    route = "/xrpc/app.bsky.feed.getPosts"
    working, fake_bluesky.routes[route] = fake_bluesky.routes[route], (403, b"<html>")
    stream(fake_bluesky)
    assert (keys(listening), listening.sources.get().state) == ([], "retrying")
    fake_bluesky.routes[route] = working
    stream(fake_bluesky)
    assert keys(listening) == [uri]


def test_a_story_that_joins_meanwhile_keeps_its_own_cursor(listening, fake_bluesky):
    controls.add_source(listening, Kind.BLUESKY)
    uri = fake_bluesky.post("1", "storm and fire")
    stream(fake_bluesky, on_last_frame=lambda: other_story("fire"))
    stream(fake_bluesky)
    assert keys(Story.objects.get(name="fire")) == keys(listening) == [uri]


def test_a_paused_source_or_closed_story_takes_nothing_and_resumes(listening, fake_bluesky):
    source = controls.add_source(listening, Kind.BLUESKY)
    closed = controls.set_closed(other_story("storm"), True)
    source = controls.change_source(source, {"paused": True})
    uri = fake_bluesky.post("1")
    stream(fake_bluesky)
    assert not fake_bluesky.cursors and not Source.due()
    controls.change_source(source, {"paused": False})
    stream(fake_bluesky)
    assert (keys(listening), keys(closed)) == ([uri], [])
    controls.set_closed(closed, False)
    stream(fake_bluesky)
    assert keys(closed) == [uri]


def test_deleted_posts_and_accounts_go_and_a_replay_does_not_bring_them_back(listening, fake_bluesky):
    start = controls.add_source(listening, Kind.BLUESKY).cursor
    kept, deleted, _ = fake_bluesky.post("1"), fake_bluesky.post("2"), fake_bluesky.post("3", author="leaver")
    stream(fake_bluesky)
    fake_bluesky.delete(deleted)
    fake_bluesky.emit("account", did="did:plc:leaver", account={"active": False, "status": "deleted"})
    stream(fake_bluesky)
    assert keys(listening) == [kept]
    del fake_bluesky.frames[3:]
    Source.objects.update(cursor=start)
    stream(fake_bluesky)
    assert keys(listening) == [kept]
    fake_bluesky.views = {kept: fake_bluesky.views[kept]}
    recheck_for("bluesky", 13)
    assert Post.objects.exclude(text="").count() == 1


def test_a_replayed_deactivation_spares_later_posts_and_earlier_ones_come_back(listening, fake_bluesky):
    start = controls.add_source(listening, Kind.BLUESKY).cursor
    earlier = fake_bluesky.post("1")
    fake_bluesky.emit("account", did="did:plc:witness", account={"active": False, "status": "deactivated"})
    deactivation = fake_bluesky.frames[:]
    fake_bluesky.emit("account", did="did:plc:witness", account={"active": True})
    later = fake_bluesky.post("2")
    with patch.object(streaming, "MAX_BATCH", 1):
        stream(fake_bluesky)
    rechecking.recheck("bluesky")  # which the account's return has made due
    assert keys(listening) == [earlier, later]
    fake_bluesky.frames[:] = deactivation
    Source.objects.update(cursor=start)
    stream(fake_bluesky)
    assert keys(listening) == [later]
    recheck_for("bluesky", 1)
    assert keys(listening) == [earlier, later]


def test_a_gap_in_the_stream_is_reported(listening, fake_bluesky):
    controls.add_source(listening, Kind.BLUESKY)
    fake_bluesky.emit("info", name="OutdatedCursor", time=None)
    fake_bluesky.post("1")
    stream(fake_bluesky)
    assert "some posts were missed" in listening.sources.get().last_error
