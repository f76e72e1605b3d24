import io
import random

import pytest
from PIL import Image, ImageDraw

from newsroom.gallery.decisions import decide, entries_of
from newsroom.gallery.undoing import undo
from newsroom.listening import muting
from newsroom.models import Copy, Entry, Story
from newsroom.pipeline import entries
from newsroom.stories import editing
from ranking.errors import Refusal
from tests.support.pictures import photo
from tests.support.pipeline import add_photos, entry_of, upload, work


@pytest.fixture
def stacked(story):
    """One entry with a large and a small copy, and two more with one each."""
    upload(story, {"large.jpg": photo(1, (960, 640)), "small.jpg": photo(1), "b.jpg": photo(2), "c.jpg": photo(3)})
    assert entry_of(story, "large.jpg") == entry_of(story, "small.jpg")
    return [entry_of(story, name) for name in ("large.jpg", "b.jpg", "c.jpg")]


def now(entry):
    return Entry.objects.get(pk=entry.pk)


def hidden_copy(entry):
    return entry.copies.exclude(picture=now(entry).picture_id).get().picture_id


def as_seen(story):
    return sorted(
        (sorted(e.copies.values_list("picture", flat=True)), e.picture_id, e.status, e.verdict, e.sensitive)
        for e in story.entries.all()
    )


def test_a_pick_outlives_a_stricter_filter_and_a_better_copy(story, editor):
    upload(story, {"a.jpg": photo(1, (330, 220))})
    entry = entry_of(story, "a.jpg")
    decide(story, editor, "pick", [entry.pk])
    editing.change(story, {"min_side": 300})
    upload(story, {"better.jpg": photo(1)})
    assert (now(entry).status, now(entry).verdict, now(entry).copy_count) == ("picked", "kept", 2)
    assert (now(entry).picture, now(entry).better_copy) == (entry.picture, True)


def test_taking_a_pick_back_restores_the_ordinary_rules(story, editor):
    upload(story, {"a.jpg": photo(1), "p.csv": b"author,images\npest,a.jpg\n"})
    entry = entry_of(story, "a.jpg")
    decide(story, editor, "pick", [entry.pk])
    muting.mute(story, "pest")
    work()
    assert now(entry).kind == ""
    decide(story, editor, "clear", [entry.pk])
    assert now(entry).kind == "muted"


def test_a_spam_mark_survives_a_larger_copy_but_never_hides_the_photograph_under_a_caption(story, editor):
    meme = Image.open(io.BytesIO(photo(2)))
    for top in (110, 250):
        ImageDraw.Draw(meme).text((20, top), "WHEN THE HILL IS", "white", font_size=50, stroke_width=3, stroke_fill=0)
    meme.save(file := io.BytesIO(), "JPEG", quality=90)
    upload(story, {"a.jpg": photo(1, (330, 220)), "meme.jpg": file.getvalue()})
    marked = [entry_of(story, name) for name in ("a.jpg", "meme.jpg")]
    decide(story, editor, "spam", [entry.pk for entry in marked])
    upload(story, {"large.jpg": photo(1), "clean.jpg": photo(2)})
    assert [(now(entry).copy_count, now(entry).kind) for entry in marked] == [(2, "editor"), (2, "")]


def test_merging_a_pick_with_a_later_rejection_keeps_the_pick(story, editor, stacked):
    _, first, second = stacked
    decide(story, editor, "pick", [first.pk])
    decide(story, editor, "reject", [second.pk])
    (merged,) = entries_of(decide(story, editor, "merge", [first.pk, second.pk]))
    assert Entry.objects.filter(pk=merged, status="picked", copy_count=2).exists()

    decide(story, editor, "reject", [merged])
    assert Entry.objects.get(pk=merged).status == "rejected"


def test_a_pick_stays_with_the_chosen_copy_when_the_other_is_split_off(story, editor, stacked):
    entry = stacked[0]
    first, other = entry.picture_id, hidden_copy(entry)
    decide(story, editor, "pick", [entry.pk])
    decide(story, editor, "choose", [entry.pk], picture=other)
    assert now(entry).picture_id == other

    decide(story, editor, "split", [entry.pk], picture=first)
    work()
    assert dict(story.entries.filter(picture__in=[first, other]).values_list("picture", "status")) == {
        first: "undecided",
        other: "picked",
    }


def test_spam_takes_the_whole_stack_off_the_shortlist_until_it_is_restored(story, editor, stacked):
    entry = stacked[0]
    decide(story, editor, "pick", [entry.pk])
    decide(story, editor, "spam", [entry.pk])
    assert (now(entry).verdict, now(entry).kind, now(entry).status) == ("spam", "editor", "undecided")
    decide(story, editor, "restore", [entry.pk])
    assert now(entry).verdict == "kept"


def test_a_sensitive_mark_holds_in_every_story(story, editor):
    (entry,) = add_photos(story, [1])
    (elsewhere,) = add_photos(Story.objects.create(name="Other"), [1])
    decide(story, editor, "veil", [entry.pk])
    assert now(elsewhere).sensitive
    decide(story, editor, "unveil", [entry.pk])
    assert not now(elsewhere).sensitive


def test_a_platforms_flag_holds_in_every_story(story):
    upload(story, {"a.jpg": photo(1), "posts.csv": b"text,images\nGraphic,a.jpg\n"})
    (elsewhere,) = add_photos(Story.objects.create(name="Other"), [1])
    story.posts.update(sensitive=True)
    entries.refresh([elsewhere.stack_id])
    assert list(Entry.objects.values_list("sensitive", flat=True)) == [True, True]


@pytest.mark.parametrize("seed", range(3))
def test_undoing_any_run_of_decisions_retraces_it(story, editor, stacked, seed):
    chance, trail = random.Random(seed), []
    actions = ["pick", "reject", "clear", "spam", "restore", "veil", "choose", "split", "merge", "note"]
    for action in chance.sample(actions, len(actions)):
        current = list(story.entries.order_by("-copy_count", "pk"))
        chosen = current[:1] if action in ("choose", "split") else chance.sample(current, 2)
        picture = chance.choice(sorted(chosen[0].copies.values_list("picture", flat=True)))
        before = as_seen(story)
        trail.append((decide(story, editor, action, [entry.pk for entry in chosen], "A note", picture), before))
    for decision, before in reversed(trail):
        undo(decision, editor)
        assert as_seen(story) == before, decision.action


def test_undo_leaves_a_colleagues_later_decision_alone(story, editor, admin, stacked):
    ids = [entry.pk for entry in stacked]
    mine = decide(story, editor, "pick", ids)
    theirs = decide(story, admin, "reject", ids[:1])
    before = as_seen(story)
    with pytest.raises(Refusal, match="later decision"):
        undo(mine, editor)
    with pytest.raises(Refusal, match="Only admin"):
        undo(theirs, editor)
    undo(theirs, admin)
    with pytest.raises(Refusal, match="already"):
        undo(theirs, admin)
    assert before != as_seen(story)
    assert {status for _, _, status, *_ in as_seen(story)} == {"picked"}


def test_undo_never_takes_back_what_a_colleague_decided_too(story, editor, admin, stacked):
    mine = decide(story, editor, "pick", [stacked[0].pk])
    decide(story, admin, "pick", [stacked[0].pk])
    with pytest.raises(Refusal, match="admin has made a later decision"):
        undo(mine, editor)


def test_a_decision_that_cannot_be_made_changes_nothing(story, editor, stacked):
    entry, single, doubted = stacked
    doubted.copies.update(verification="miscaptioned")
    entries.refresh([doubted.stack_id])
    before = as_seen(story)
    for action, ids, picture, cause in [
        ("pick", [entry.pk, 10**9], None, "no longer in this story"),
        ("note", [entry.pk], None, "empty"),
        ("merge", [entry.pk], None, "at least two"),
        ("split", [single.pk], single.picture_id, "only copy"),
        ("choose", [entry.pk], single.picture_id, "one of its copies"),
        ("restore", [doubted.pk], None, "change its verification"),
        ("unveil", [entry.pk], None, "No editor has marked"),
    ]:
        with pytest.raises(Refusal, match=cause):
            decide(story, editor, action, ids, " ", picture)
    with pytest.raises(Refusal, match="no longer in this story"):
        decide(Story.objects.create(name="Other"), editor, "pick", [entry.pk])
    assert as_seen(story) == before
    assert not story.decisions.exists()
    assert not Copy.objects.filter(dirty=True).exists()
