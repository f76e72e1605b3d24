"""Two editors, through the API that the pages use."""

import pytest

from newsroom.gallery.decisions import decide, entries_of
from newsroom.gallery.undoing import undo
from newsroom.models import Entry, Story
from newsroom.trust import states
from tests.support.pictures import doctored, photo
from tests.support.pipeline import add_photos, upload


@pytest.fixture
def desk(client, editor):
    client.force_login(editor)
    return client


def seen(desk, entry):
    return desk.get(f"/api/entries/{entry.pk}/").json()["entry"]["seen"]


def writes(entry):
    return {
        f"/api/entries/{entry.pk}/verification/": {"state": "unchecked", "note": "A note", "lift": True},
        f"/api/entries/{entry.pk}/permission/": {"state": "granted", "credit": "Witness"},
        f"/api/entries/{entry.pk}/download/": {"confirm": True, "release": entry.pk},
        f"/api/stories/{entry.story_id}/export/": {"confirm": True, "entry": entry.pk},
        f"/api/stories/{entry.story_id}/decisions/": {"action": "pick", "entries": entry.pk},
    }


@pytest.mark.parametrize(
    ("change", "told"),
    [
        (lambda entry, by: states.verify(entry, by, "manipulated"), "it is now manipulated"),
        (lambda entry, by: states.clear(entry, by, "refused"), "permission was recorded as refused"),
        (lambda entry, by: decide(entry.story, by, "spam", [entry.pk]), "it is now marked as spam"),
    ],
)
def test_a_write_on_stale_state_is_refused_with_what_changed(story, admin, desk, change, told):
    (entry,) = add_photos(story, [1])
    stale = seen(desk, entry)
    change(entry, admin)
    fresh = seen(desk, entry)
    for url, body in writes(entry).items():
        reply = desk.post(url, {**body, "seen": stale})
        assert reply.status_code == 409 and told in reply.json()["detail"] and "by admin" in reply.json()["detail"]
    assert seen(desk, entry) == fresh
    assert told in desk.post(f"/entries/{entry.pk}/download/", {"confirm": "on", "seen": stale}, follow=True).text
    assert desk.post(url, {"action": "note", "text": "Why?", "entries": entry.pk, "seen": stale}).status_code == 201
    assert desk.post(url, {**body, "seen": fresh}).status_code == 201
    assert desk.post(url, {**body, "seen": "nonsense"}).status_code == 400


def test_a_mark_made_in_another_story_makes_a_page_stale_too(story, admin, desk):
    (entry,), (elsewhere,) = add_photos(story, [1]), add_photos(Story.objects.create(name="Other"), [1])
    stale = seen(desk, entry)
    states.verify(elsewhere, admin, "manipulated")
    assert desk.post(f"/api/entries/{entry.pk}/download/", {"confirm": True, "seen": stale}).status_code == 409


def test_a_pick_pins_the_copy_that_was_seen_and_a_download_never_gives_another(story, desk):
    upload(story, {"small.jpg": photo(1, (330, 220))})
    stale = seen(desk, entry := Entry.objects.get())
    upload(story, {"large.jpg": photo(1)})
    assert Entry.objects.get().width == 480
    assert desk.post(f"/api/entries/{entry.pk}/download/", {"confirm": True, "seen": stale}).status_code == 409
    desk.post(f"/api/stories/{story.pk}/decisions/", {"action": "pick", "entries": entry.pk, "seen": stale})
    assert Entry.objects.values_list("width", "status").get() == (330, "picked")


def test_a_link_to_a_merged_entry_follows_its_picture_and_a_write_does_not(story, admin, desk):
    kept, gone = sorted(add_photos(story, [1, 2]), key=lambda entry: entry.stack_id)
    merge = decide(story, admin, "merge", [kept.pk, gone.pk])
    assert entries_of(merge) == [kept.pk]
    for path in ("/entries/{}/", "/entries/{}/panel/", "/api/entries/{}/", "/api/entries/{}/trust/"):
        assert desk.get(path.format(gone.pk)).url == path.format(kept.pk)
    assert desk.get(f"/stories/{story.pk}/?picture={gone.pk}").context["details"].entry == kept
    assert desk.post(f"/api/entries/{gone.pk}/verification/", {"state": "verified"}).status_code == 409
    undo(merge, admin)
    assert desk.get(f"/entries/{gone.pk}/").url == f"/entries/{story.entries.get(picture=gone.picture).pk}/"
    assert desk.get("/entries/9999/").status_code == 404


def test_every_kind_of_change_reaches_a_page_once(story, admin, desk):
    first, second = sorted(add_photos(story, [1, 2]), key=lambda entry: entry.stack_id)
    decide(story, admin, "spam", [first.pk])
    cursor = desk.get("/api/changes/").json()["decided"]
    for change, changed, returned in [
        (lambda: decide(story, admin, "restore", [first.pk]), [first], [first]),
        (lambda: decide(story, admin, "note", [second.pk], "A note"), [second], []),
        (lambda: states.clear(second, admin, "refused"), [second], []),
        (lambda: upload(story, {"fake.jpg": doctored(1), "b.jpg": doctored(2)}), [first, second], []),
        (lambda: decide(story, admin, "merge", [first.pk, second.pk]), [first, second], []),
        (lambda: None, [], []),
    ]:
        change()
        news = desk.get(f"/api/stories/{story.pk}/news/", {"newest": 10**6, "decided": cursor}).json()
        assert (news["changed"], news["returned"]) == (sorted(e.pk for e in changed), [e.pk for e in returned])
        assert desk.get("/api/changes/", {"decided": cursor}).json()["changed"] == news["changed"]
        cursor = news["decided"]
