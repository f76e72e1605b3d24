"""The deep analysis in a story."""

import random

import pytest
from django.core.files.storage import default_storage

from newsroom.gallery.decisions import decide
from newsroom.models import Story
from newsroom.operations import failures
from newsroom.pipeline import deepening, scoring
from newsroom.pipeline.progress import progress_of
from newsroom.stories import deleting
from newsroom.stories.outcomes import outcomes_of
from ranking import pictures
from ranking.describe import describe_deeply
from ranking.models import DeepAnalysis, Picture, Priority, State
from ranking.vision.decode import decode
from tests.support.pictures import drawing, page_of_text, photo
from tests.support.pipeline import add_photos, deepen, entry_of, upload, work

SIZES = [(480, 320), (420, 280), (390, 260), (360, 240), (330, 220)]
COPIES = {f"{width}.jpg": photo(1, (width, height)) for width, height in SIZES}


def queue():
    return list(DeepAnalysis.due().values_list("pk", flat=True))


def call_spam(entry):
    """Give the shown copy the deep analysis of a drawing, which the quick one did not take it for."""
    deepen()
    embedding, _ = describe_deeply(decode(drawing(1)))
    DeepAnalysis.objects.filter(pk=entry.picture_id).update(embedding=embedding.tobytes(), applied_at=None)
    work()
    entry.refresh_from_db()


def test_entries_are_provisional_until_their_deep_analysis_which_goes_best_first(story, editor, client):
    quick = sorted(add_photos(story, [1, 2, 3]), key=lambda entry: -entry.score)
    assert queue() == [entry.picture_id for entry in quick]
    assert (progress_of(story).waiting, progress_of(story).provisional) == (0, 3)
    deepen()
    assert progress_of(story).provisional == 0
    client.force_login(editor)
    for entry in quick:
        answer = client.get(f"/api/entries/{entry.pk}/").json()
        labels = [label for label, _ in DeepAnalysis.objects.get(pk=entry.picture_id).labels]
        assert (answer["entry"]["provisional"], answer["labels"]) == (False, labels)
        assert answer["entry"]["score"] != entry.score
        for label in labels:
            assert entry.pk in [row["id"] for row in client.get("/api/entries/", {"q": label}).json()["results"]]


def test_one_copy_of_a_stack_is_analysed_and_nothing_plainly_spam_until_it_is_restored(story, editor):
    upload(story, COPIES | {"advert.png": page_of_text()})
    assert queue() == [entry_of(story, "480.jpg").picture_id]
    decide(story, editor, "restore", [entry_of(story, "advert.png").pk])
    assert (len(queue()), entry_of(story, "advert.png").provisional) == (2, True)


def test_a_better_copy_keeps_the_deep_score_of_the_last_until_it_has_its_own(story):
    upload(story, {"420.jpg": COPIES["420.jpg"]})
    quick = story.entries.get().score
    deepen()
    deep = story.entries.get().score
    upload(story, COPIES)
    entry = story.entries.get()
    assert (entry.width, entry.provisional) == (480, True)
    assert abs(entry.score - deep) < abs(entry.score - quick)


def test_when_the_shown_copy_proves_to_be_spam_the_next_is_looked_at_but_not_every_one(story):
    upload(story, COPIES)
    entry, shown = story.entries.get(), []
    while entry.provisional:
        shown.append(entry.picture_id)
        call_spam(entry)
    assert len(set(shown)) == scoring.MAX_DEEP_COPIES == DeepAnalysis.objects.count()
    assert (entry.verdict, entry.picture_id) == ("spam", shown[0])


@pytest.mark.django_db(transaction=True)
@pytest.mark.slow
def test_the_finished_result_does_not_depend_on_order_or_timing():
    files = dict([*COPIES.items()][:3]) | {"other.jpg": photo(2), "drawing.jpg": drawing(1)}
    results = []
    for seed in range(4):
        chance, story = random.Random(seed), Story.objects.create(name="Flood")
        for name in chance.sample(sorted(files), len(files)):
            upload(story, {name: files[name]})
            if seed and chance.random() < 0.7:
                deepen()
        deepen()
        outcomes, _ = outcomes_of(story, dict(story.arrivals.values_list("key", "name")))
        results.append([(row.file, row.verdict, round(row.score, 5), row.rank) for row in outcomes])
        deleting.delete(story, "admin")
        assert not Picture.objects.exists()
    assert results == results[:1] * 4


def test_a_live_pictures_deep_analysis_goes_before_an_import_and_an_imports_after_it(story, deep_model):
    live, bulk = (entry.picture_id for entry in add_photos(story, [1, 2]))
    DeepAnalysis.objects.filter(pk=live).update(priority=Priority.LIVE)
    DeepAnalysis.objects.filter(pk=bulk).update(priority=Priority.BULK)
    imported = pictures.store(photo(3), Priority.BULK)
    deepening.analyse_next()
    assert (queue(), Picture.waiting().get()) == ([bulk], imported)
    deepening.analyse_next()
    assert (queue(), Picture.waiting().count()) == ([bulk], 0)


def test_a_story_that_someone_waits_for_goes_before_what_other_imports_left(story):
    later = Story.objects.create(name="Later")
    add_photos(story, [1, 2])
    (entry,) = add_photos(later, [11])
    DeepAnalysis.objects.update(priority=Priority.BULK, urgency=0.9)
    DeepAnalysis.objects.filter(pk=entry.picture_id).update(priority=Priority.BACKGROUND, urgency=0.1)
    deepening.hurry(later)
    assert queue()[0] == entry.picture_id


def test_a_failed_deep_analysis_leaves_the_quick_score_and_is_listed(story):
    (entry,) = add_photos(story, [1])
    for kind in Picture.FILES:
        default_storage.delete(entry.picture.path(kind))
    deepen()
    assert (story.entries.get().score, story.entries.get().provisional) == (entry.score, False)
    assert DeepAnalysis.objects.get().state == State.REFUSED
    assert [(failure.name, failure.example) for failure in failures.failures()] == [
        ("Pictures to analyse deeply", "1.jpg")
    ]
