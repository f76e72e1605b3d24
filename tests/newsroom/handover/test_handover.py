from django.urls import reverse

from newsroom.gallery.decisions import decide
from newsroom.gallery.undoing import undo
from newsroom.handover import log
from newsroom.handover.waiting import waiting_for
from newsroom.trust import states
from tests.support.pipeline import add_photos
from tests.support.witnesses import answer, ask


def waiting(user):
    return {group.kind: group.count for group in waiting_for(user)}


def test_a_pinned_note_shows_on_the_story_and_a_stale_one_does_not_replace_it(story, editor, admin, client):
    page = reverse("handover", args=[story.pk])
    client.force_login(editor)
    client.post(page, {"text": "Lead with the pier, @Admin.", "replaces": 0})
    client.force_login(admin)
    refused = client.post(page, {"text": "Typed at length", "replaces": 0})
    assert refused.status_code == 409 and "Typed at length</textarea>" in refused.text
    assert "Lead with the pier" in client.get(story.get_absolute_url()).text and waiting(admin) == {"notes": 1}
    client.put(reverse("api-note", args=[story.pk]), {"text": ""}, "application/json")
    assert "Pinned by" not in client.get(story.get_absolute_url()).text


def test_what_waits_goes_once_it_is_dealt_with_and_the_log_folds_repeats(story, editor, admin):
    entries = add_photos(story, [1, 2, 3])
    for entry in entries:
        decide(story, editor, "pick", [entry.pk])
    answer(ask(entries[0], editor))
    ask(entries[1], editor)
    note = decide(story, editor, "note", [entries[2].pk], "@admin see this, and mail desk@editor")
    assert waiting(admin) == {"answered": 1, "notes": 1, "asked": 1} and "notes" not in waiting(editor)
    undo(note, editor)
    states.clear(entries[1], admin, "granted", credit="A witness")
    assert waiting(admin) == {"answered": 1}

    lines, before = log.lines_of(story, 4)
    assert [(line.latest.who, line.text) for line in lines[::2]] == [
        ("admin", "granted"),
        ("A witness", "took it, and agrees"),
    ]
    (picks,), before = log.lines_of(story, 4, before)
    assert ([copy.entry_id for copy in picks.copies], before) == ([entry.pk for entry in entries], None)
