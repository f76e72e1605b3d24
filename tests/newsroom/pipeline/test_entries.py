from datetime import UTC, datetime
from unittest.mock import patch

import pytest

from newsroom.gallery.decisions import decide
from newsroom.listening import muting
from newsroom.models import Copy, Entry, Story
from newsroom.pipeline import entries, rescoring, verdicts
from newsroom.stories import editing
from ranking import analysis, predicting
from ranking.models import Analysis, Picture
from tests.support.pictures import photo
from tests.support.pipeline import add_photos, entry_of, upload, work


def copy(picture, merit, spam="", side=500, override="", chosen=False):
    return verdicts.CopyFacts(
        picture, side, side, merit, override, chosen, "undecided", "unchecked", False, False
    ), spam


def choose(story, copies, marked=False):
    facts = [facts for facts, _ in copies]
    against = verdicts.objections(story, facts, {facts.picture: spam for facts, spam in copies}, False, marked)
    return (shown := verdicts.choose(facts, against)[0]), against[shown]


@pytest.mark.parametrize(
    ("copies", "shown"),
    [
        pytest.param([copy(1, 1), copy(2, 2)], (2, ""), id="the best copy stands for the stack"),
        pytest.param([copy(1, 1), copy(2, 2, "captioned")], (1, ""), id="a meme never hides its photograph"),
        pytest.param([copy(1, 1, side=199)], (1, "small"), id="a side under 200 is too small"),
        pytest.param([copy(1, 1, side=200)], (1, ""), id="a side of 200 is not"),
        pytest.param([copy(1, 1, "advert", 50, "keep")], (1, ""), id="a restored picture stays"),
        pytest.param([copy(1, 1, chosen=True), copy(2, 2)], (1, ""), id="an editor's choice wins"),
        pytest.param([copy(1, 2, override="spam"), copy(2, 1)], (1, "editor"), id="a mark covers later copies"),
        pytest.param([copy(1, 1, override="spam"), copy(2, 2)], (2, "editor"), id="and larger ones"),
        pytest.param([copy(1, 1, "captioned", override="spam"), copy(2, 2)], (2, ""), id="but not a meme's photo"),
    ],
)
def test_which_copy_is_shown(db, copies, shown):
    assert choose(Story(), copies) == shown


def test_the_post_rule_marks_by_default_and_sets_aside_when_switched_on(story):
    posts = "text,images\n#a #b #c #d,1.jpg|2.jpg\n#a #b #c @a @b @c,2.jpg\n"
    upload(story, {"1.jpg": photo(1), "2.jpg": photo(2), "posts.csv": posts.encode()})
    assert [entry_of(story, name).marked for name in ("1.jpg", "2.jpg")] == [True, False]
    assert choose(story, [copy(1, 1)], marked=True) == (1, "")
    story = editing.change(story, {"enforce_post_rule": True})
    assert choose(story, [copy(1, 1)], marked=True) == (1, "post_rule")


def test_a_changed_filter_reaches_what_the_story_holds_but_not_what_was_restored(story, editor):
    upload(story, {"1.jpg": photo(1), "2.jpg": photo(2)})
    decide(story, editor, "restore", [entry_of(story, "2.jpg").pk])
    editing.change(story, {"min_side": 400})
    work()
    assert [entry_of(story, name).kind for name in ("1.jpg", "2.jpg")] == ["small", ""]


def test_social_signals_count_posts_of_the_picture_and_of_its_copies_and_are_missing_without(story):
    posts = b"id,images,reposts,followers\n1,big.jpg,3,10\n2,big.jpg,4,900\n3,small.jpg,,\n"
    upload(
        story, {"big.jpg": photo(1, (960, 640)), "small.jpg": photo(1, (270, 180)), "2.jpg": photo(2), "p.csv": posts}
    )
    shared, alone = entry_of(story, "big.jpg"), entry_of(story, "2.jpg")
    assert (shared.reposts, shared.followers, shared.posts, shared.copy_posts, shared.copy_count) == (7, 900, 2, 1, 2)
    assert (alone.reposts, alone.followers, alone.posts, alone.copy_posts) == (None,) * 4
    assert shared.score > shared.plain
    assert alone.score == pytest.approx(alone.plain)


def test_a_picture_from_an_older_story_is_seen_to_be_old(story):
    upload(story, {"1.jpg": photo(1), "p.csv": b"created_at,images\n2026-10-01T00:00Z,1.jpg\n"})
    archive = Story.objects.create(name="Archive")
    upload(archive, {"1.jpg": photo(1, quality=70), "p.csv": b"created_at,images\n2012-10-29T00:00Z,1.jpg\n"})
    assert entry_of(story, "1.jpg").first_seen_at == datetime(2012, 10, 29, tzinfo=UTC)


def test_a_story_scored_by_another_model_gets_the_live_one_s_scores_and_verdicts(story):
    upload(story, {f"{seed}.jpg": photo(seed) for seed in range(3)})
    before = list(story.entries.order_by("pk").values_list("pk", "kind", "score"))
    Story.objects.update(scored_with="starter-of-an-earlier-release")
    Entry.objects.update(score=2, kind="post_rule", verdict="spam")
    assert list(rescoring.outdated()) == [story]
    work()
    after = list(story.entries.order_by("pk").values_list("pk", "kind", "score"))
    assert after == [(pk, kind, pytest.approx(score, abs=1e-5)) for pk, kind, score in before]
    assert Story.objects.get().scored_with == predicting.live_key()


def test_rescoring_leaves_a_muted_entry_as_it_is(story):
    upload(story, {"1.jpg": photo(1), "p.csv": b"author,images\nadvertiser,1.jpg\n"})
    muting.mute(story, "advertiser")
    work()
    Story.objects.update(scored_with="starter-of-an-earlier-release")
    rescoring.rescore_outdated()
    assert (Entry.objects.get().kind, Copy.objects.get().dirty) == ("muted", False)


def test_an_entry_that_changes_during_rescoring_keeps_its_first_sighting(story):
    upload(Story.objects.create(name="Archive"), {"1.jpg": photo(1), "p.csv": b"date,images\n2012-10-29,1.jpg\n"})
    (entry,) = add_photos(story, [1])
    score = rescoring.score_stacks
    with patch.object(rescoring, "score_stacks", lambda *given: entries.refresh([entry.stack_id]) or score(*given)):
        rescoring.rescore(story, predicting.live_key())
    assert story.entries.get().first_seen_at == datetime(2012, 10, 29, tzinfo=UTC)


def test_features_from_an_earlier_release_are_made_again_and_the_gallery_holds_meanwhile(story):
    (entry,) = add_photos(story, [1])
    Analysis.objects.update(version="earlier", features=b"of another length")
    entries.refresh([entry.stack_id])
    assert Entry.objects.get().score == entry.score

    assert analysis.queue_outdated() == 1
    work()
    assert analysis.queue_outdated() == 0
    assert (Entry.objects.get().pk, Picture.objects.get().stack_id) == (entry.pk, entry.stack_id)
    assert Entry.objects.get().score == pytest.approx(entry.score)
