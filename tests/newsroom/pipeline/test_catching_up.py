"""Work on a whole story: what it touches, and what a fault or a crash in it leaves."""

from datetime import timedelta
from unittest.mock import patch

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from newsroom.gallery.decisions import decide
from newsroom.models import Copy, Entry, Story, Upload
from newsroom.models.gallery import EntryChange
from newsroom.pipeline import enqueueing, entries, placing, relevance, rescoring
from newsroom.pipeline.progress import progress_of
from newsroom.stories import editing
from ranking import predicting
from tests.support.pictures import photo
from tests.support.pipeline import add_photos, entry_of, upload, work

POSTS = b"text,images\n#a #b #c #d #e,1.jpg\n#a #b,2.jpg\n#a #b #c #d,2.jpg\n"


def state(story):
    return list(story.entries.order_by("pk").values_list("picture", "verdict", "kind", "marked", "provisional"))


def test_a_new_filter_gives_what_deriving_every_entry_would_and_derives_none(story):
    upload(story, {"1.jpg": photo(1), "2.jpg": photo(2), "3.jpg": photo(3, (400, 300)), "p.csv": POSTS})
    for values, kinds in (
        ({"enforce_post_rule": True}, ["post_rule", "", ""]),
        ({"max_hashtags": 1, "min_side": 301}, ["post_rule", "post_rule", "small"]),
        ({"max_hashtags": 5, "min_side": 300}, ["", "", ""]),
    ):
        before, heard = state(story), EntryChange.objects.count()
        editing.change(story, values)
        assert progress_of(story).waiting
        rescoring.rescore_outdated()
        assert not progress_of(story).waiting
        assert [entry_of(story, f"{number}.jpg").kind for number in (1, 2, 3)] == kinds
        after = state(story)
        assert EntryChange.objects.count() - heard == len(set(after) - set(before))
        entries.refresh(story.entries.values_list("stack", flat=True))
        assert state(story) == after


def test_a_pick_and_a_second_filter_made_during_the_first_both_hold(story, editor):
    picked, other = add_photos(story, [1, 2])
    editing.change(story, {"min_side": 5000})
    score, once = rescoring.score_stacks, [lambda: decide(story, editor, "pick", [picked.pk])]

    def interrupted(*given):
        once.pop()()
        editing.change(story, {"min_side": 100})
        return score(*given)

    with patch.object(rescoring, "score_stacks", interrupted):
        rescoring.rescore(story, predicting.live_key())
    assert dict(story.entries.values_list("pk", "kind")) == {picked.pk: "", other.pk: "small"}
    work()
    assert set(story.entries.values_list("kind", flat=True)) == {""}


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("batch", [1, 10], ids=["written behind", "in one batch"])
def test_rescoring_that_dies_between_two_turns_is_taken_up_again(story, monkeypatch, batch):
    right = {entry.pk: entry.score for entry in add_photos(story, [1, 2, 3])}
    monkeypatch.setattr(rescoring, "BATCH_SIZE", batch)
    Story.objects.update(scored_with="starter-of-an-earlier-release")
    Entry.objects.update(score=0)
    monkeypatch.setattr(rescoring, "SCORES_A_TURN", 1)
    write = rescoring.update_rows

    def dying(*given):
        if Entry.objects.exclude(score=0).exists():
            raise KeyboardInterrupt
        write(*given)

    with patch.object(rescoring, "update_rows", dying), pytest.raises(KeyboardInterrupt):
        rescoring.rescore_outdated()
    assert Entry.objects.filter(score=0).count() == 2
    rescoring.rescore_outdated()
    assert dict(Entry.objects.values_list("pk", "score")) == pytest.approx(right, abs=1e-5)
    assert not rescoring.outdated().exists()


def test_an_entry_that_cannot_be_derived_holds_up_no_other_and_is_tried_again(story):
    bad, good = add_photos(story, [1, 2])
    (twin,) = add_photos(Story.objects.create(name="Other"), [1])
    refresh = entries.refresh_story

    def faulty(locked, stacks):
        if locked == story and bad.stack_id in stacks:
            raise OSError("unreadable")
        refresh(locked, stacks)

    Entry.objects.update(width=1)
    enqueueing.mark_dirty(Copy.objects.all())
    with patch.object(entries, "refresh_story", faulty):
        placing.place_next()
    assert set(Entry.objects.exclude(width=1)) == {good, twin} and not placing.has_work()
    progress = progress_of(story)
    assert (progress.waiting, progress.refused) == (0, 0) and "keeps 1 picture from" in progress.notes[-1]
    Copy.objects.update(failed_at=timezone.now() - timedelta(minutes=2))
    placing.place_next()
    assert not Entry.objects.filter(width=1).exists() and not progress_of(story).notes


def test_picks_leave_the_fitting_to_the_workers_who_learn_several_at_once(story, editor):
    picks = add_photos(story, [1, 2])
    with patch.object(relevance, "_fit", wraps=relevance._fit) as fit:
        for entry in picks:
            decide(story, editor, "pick", [entry.pk])
        assert not fit.called
        with patch.object(relevance, "LEARNING_REST", timedelta()):
            while relevance.update_next():
                pass
    assert fit.call_count == 1 and Story.objects.get().topic.learnt == 2


def test_an_idle_gallery_is_answered_without_counting_until_something_happens(story, editor, client):
    (entry,) = add_photos(story, [1])
    client.force_login(editor)

    def ask(stamp):
        return client.get(f"/api/stories/{story.pk}/news/", {"newest": entry.pk, "unless": stamp})

    for happening in (
        lambda: decide(story, editor, "reject", [entry.pk]),
        lambda: add_photos(story, [2]),
        lambda: editing.change(story, {"min_side": 5000}),
    ):
        stamp = ask("").json()["stamp"]
        with CaptureQueriesContext(connection) as queries:
            assert ask(stamp).status_code == 204
        assert len(queries) == 3  # the session, the user and the stamp
        happening()
        assert ask(stamp).status_code == 200


def test_entries_wait_for_the_end_of_a_post_file_and_new_pictures_do_not(story):
    add_photos(story, [1])
    Upload.objects.create(story=story, name="posts.csv")
    (importing,) = Upload.claim()
    enqueueing.mark_dirty(story.copies.all())
    add_photos(story, [2])
    assert list(story.copies.order_by("pk").values_list("dirty", flat=True)) == [True, False]
    importing.finish()
    work()
    assert not story.copies.filter(dirty=True).exists()
