from datetime import timedelta
from unittest.mock import patch

import pytest

from newsroom.listening import bookmarks, controls, muting, rechecking, streaming
from newsroom.models import Attachment, Entry, Post, Story
from newsroom.models.sources import Kind, Source
from tests.support.listener import recheck, recheck_for, stream
from tests.support.pictures import photo
from tests.support.pipeline import work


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
    assert 0 < fake_bluesky.cursors[1] == source.cursor["seq"] <= 15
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


def test_old_posts_sent_as_new_stay_out(listening, fake_bluesky):
    controls.add_source(listening, Kind.BLUESKY)
    old = "2023-05-01T10:00:00Z"
    indexed, unindexed = fake_bluesky.post("1", createdAt="2999-01-01T00:00Z"), fake_bluesky.post("2", createdAt=old)
    fake_bluesky.views[indexed]["indexedAt"] = old
    fake_bluesky.resync(unindexed)
    del fake_bluesky.views[unindexed]
    new = fake_bluesky.post("3")
    stream(fake_bluesky)
    assert keys(listening) == [new]


@pytest.mark.parametrize("change", ["too old", "another host", "numbered anew"])
def test_a_number_that_is_no_good_gives_way_to_the_time(listening, fake_bluesky, change):
    controls.add_source(listening, Kind.BLUESKY)
    first = fake_bluesky.post("1")
    stream(fake_bluesky)
    cursor = listening.sources.get().cursor
    second = fake_bluesky.post("2")
    fake_bluesky.oldest = 2 if change == "too old" else 1
    changes = {"another host": {"host": "wss://other.test", "seq": 2}, "numbered anew": {"seq": 900}}
    Source.objects.update(cursor=cursor | changes.get(change, {}))
    if change == "numbered anew":
        fake_bluesky.on_connect = lambda: fake_bluesky.emit("identity")
    stream(fake_bluesky)
    source = listening.sources.get()
    assert (keys(listening), source.state, fake_bluesky.cursors[-1]) == ([first, second], "listening", cursor["at"])
    assert ("some posts were missed" in source.last_error) == (change == "too old")


def test_a_new_story_starts_from_a_number_heard_lately_and_takes_nothing_earlier(listening, fake_bluesky):
    controls.add_source(listening, Kind.BLUESKY)
    for seconds in range(780, 600, -20):
        fake_bluesky.emit("identity", ago=timedelta(seconds=seconds))
    uri = fake_bluesky.post("1", "fire")
    stream(fake_bluesky)
    fire = other_story("fire")
    assert 1 < bookmarks.Bookmark.of(fire.sources.get()).start < 10
    stream(fake_bluesky)
    assert keys(fire) == [uri]


def test_a_deactivated_account_has_a_month_to_return(listening, fake_bluesky):
    controls.add_source(listening, Kind.BLUESKY)
    resting, _ = fake_bluesky.post("1", author="resting"), fake_bluesky.post("2", author="leaver")
    stream(fake_bluesky)
    views, fake_bluesky.views = fake_bluesky.views, {}
    for author, status in {"resting": "deactivated", "leaver": "deleted"}.items():
        fake_bluesky.emit("account", did=f"did:plc:{author}", account={"active": False, "status": status})
    stream(fake_bluesky)
    Attachment.objects.update(missing_seconds=timedelta(days=29).total_seconds())
    recheck("bluesky")
    assert keys(listening) == []
    fake_bluesky.views = views
    recheck("bluesky")
    assert keys(listening) == [resting]


def test_a_label_for_misinformation_is_a_warning_until_it_is_withdrawn(listening, fake_bluesky, client, editor):
    controls.add_source(listening, Kind.BLUESKY)
    view = fake_bluesky.views[fake_bluesky.post("1", picture=photo(1))]
    view["labels"] = [{"val": "misinformation", "cts": "1"}]
    stream(fake_bluesky)
    work()
    entry = Entry.objects.get()
    client.force_login(editor)
    assert (entry.disputed, entry.sensitive) == (1, False)
    assert "Labelled by moderators as misinformation" in client.get(f"/entries/{entry.pk}/").text
    view["labels"].append({"val": "misinformation", "cts": "2", "neg": True})
    recheck("bluesky")
    work()
    assert Entry.objects.get().disputed == 0


def test_a_gap_in_the_stream_is_reported(listening, fake_bluesky):
    controls.add_source(listening, Kind.BLUESKY)
    fake_bluesky.emit("info", name="OutdatedCursor", time=None)
    fake_bluesky.post("1")
    stream(fake_bluesky)
    assert "some posts were missed" in listening.sources.get().last_error
