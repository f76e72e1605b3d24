from datetime import UTC, datetime, timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from newsroom.export.delivery import selection
from newsroom.gallery.decisions import decide
from newsroom.gallery.undoing import undo
from newsroom.listening import hiding
from newsroom.models import Attachment, Entry, Post, Story
from newsroom.pipeline.summary import EPOCH, MICROSECOND
from newsroom.trust import originals, states
from newsroom.trust.dossier import dossier_of
from newsroom.trust.spread import spread_of
from newsroom.trust.warnings import NOT_PASSED_ON, warnings
from ranking.errors import Refusal
from ranking.models import Picture
from tests.support.pictures import photo
from tests.support.pipeline import add_photos
from tests.support.tagged import AI, tagged
from tests.support.trust import attached, posted


def now(entry):
    return Entry.objects.get(pk=entry.pk)


@pytest.fixture
def twins(story):
    """One picture in two stories."""
    return add_photos(story, [1])[0], add_photos(Story.objects.create(name="Other"), [1])[0]


def test_miscaptioned_holds_in_one_story(twins, editor):
    states.verify(twins[0], editor, "miscaptioned", "From 2011")
    assert [now(entry).verdict for entry in twins] == ["discredited", "kept"]
    assert [len(dossier_of(entry).history) for entry in twins] == [1, 0]
    with pytest.raises(Refusal, match="no ranked pictures"):
        selection(twins[0].story, top=5)


def test_manipulated_holds_in_every_story_until_it_is_lifted(twins, editor):
    states.verify(twins[0], editor, "manipulated")
    later = add_photos(Story.objects.create(name="Later"), [1])[0]
    assert {now(entry).verification for entry in (*twins, later)} == {"manipulated"}
    with pytest.raises(Refusal, match="lift"):
        states.verify(twins[1], editor, "verified")
    states.verify(twins[1], editor, "verified", lift=True)
    assert [now(entry).verification for entry in (*twins, later)] == ["unchecked", "verified", "unchecked"]
    assert [step.state for step in dossier_of(later).history] == ["verified", "manipulated"]


def test_permission_holds_in_one_story_and_the_latest_step_stands(twins, editor):
    states.clear(twins[0], editor, "granted", credit="Witness")
    assert [now(entry).permission for entry in twins] == ["granted", "not_asked"]
    states.clear(twins[0], editor, "refused", credit="Witness")
    dossier = dossier_of(now(twins[0]))
    assert (dossier.obstacle, dossier.credit) == ("Permission was refused.", "")
    assert [(step.state, step.by) for step in dossier.history] == [("refused", "editor"), ("granted", "editor")]


def test_a_grant_needs_a_credit_and_a_post_that_carries_the_picture(story, editor):
    entry = posted(story)
    with pytest.raises(Refusal, match="credited"):
        states.clear(entry, editor, "granted")
    with pytest.raises(Refusal, match="does not carry"):
        states.clear(entry, editor, "asked", post=10**30)


def test_the_person_asked_stays_the_source(story, editor):
    entry = posted(story)
    states.clear(entry, editor, "asked", post=Post.objects.get(author="doubter").pk)
    states.clear(entry, editor, "granted", credit="Doubter")
    assert dossier_of(now(entry)).source.author == "doubter"


def test_a_grant_must_be_confirmed_once_its_post_is_gone(story, editor):
    entry = posted(story)
    states.clear(entry, editor, "granted", credit="Witness")
    hiding.hide(Attachment.objects.filter(post__author="witness"), datetime.now(UTC))
    assert "has since been deleted" in dossier_of(entry).obstacle
    states.clear(entry, editor, "granted", credit="Witness")
    assert dossier_of(entry).obstacle == ""


@pytest.mark.parametrize("seed", [1, 2], ids=["matched", "too different to match"])
def test_an_attached_original_stands_for_the_stack(story, editor, seed):
    entry = posted(story)
    states.clear(entry, editor, "granted", credit="Witness")
    entry = attached(entry, editor, photo(seed, (1500, 1000)))
    assert (story.entries.count(), entry.width, entry.permission, entry.author) == (1, 1500, "granted", "witness")
    assert dossier_of(entry).is_original


def test_a_wrong_file_is_not_attached(story, editor):
    first, _ = add_photos(story, [1, 2])
    with pytest.raises(Refusal, match="another picture in this story"):
        attached(first, editor, photo(2))
    with pytest.raises(Refusal):
        attached(first, editor, b"a letter")
    assert story.entries.count() == Picture.objects.count() == 2


def test_another_storys_picture_is_not_attached_and_its_stack_is_left_alone(story, editor):
    (entry,), (other,) = add_photos(story, [1]), add_photos(Story.objects.create(name="Other"), [2])
    for file in (photo(2), photo(2, (960, 640))):
        with pytest.raises(Refusal, match="in the story “Other”"):
            attached(entry, editor, file)
    assert (now(entry).stack_id, now(other).stack_id) == (entry.stack_id, other.stack_id)
    assert Picture.objects.filter(erased=False).count() == 2


@pytest.mark.parametrize("way", ["undo", "split"])
def test_an_original_attached_by_mistake_gives_back_the_pick_and_takes_no_check_along(story, editor, way):
    entry = posted(story)
    decide(story, editor, "pick", [entry.pk])
    states.verify(entry, editor, "verified")
    states.clear(entry, editor, "granted", credit="Witness")
    attaching = originals.attach(entry, editor, photo(2))
    if way == "undo":
        undo(attaching, editor)
    else:
        decide(story, editor, "split", [entry.pk], picture=now(entry).picture_id)
    found = story.entries.order_by("picture").values_list("status", "verification", "permission")
    apart = [("undecided", "unchecked", "not_asked")] * (way == "split")
    assert list(found) == [("picked", "verified", "granted"), *apart]
    assert story.entries.get(status="picked").picture == entry.picture


def test_warnings_follow_the_event_start(story):
    entry = posted(story, tagged(photo(1), "-DateTimeOriginal=2011:08:28 09:00:00", f"-XMP:DigitalSourceType={AI}"))
    assert [flag.label for flag in warnings(entry, story)] == ["AI-generated", "Disputed in 2 posts"]
    assert not story.entries.filter(NOT_PASSED_ON)
    story.event_start = datetime(2012, 10, 29, tzinfo=UTC)
    assert [flag.key for flag in warnings(entry, story)][2:] == ["taken_before"]
    story.event_start += timedelta(days=1)
    assert [flag.key for flag in warnings(entry, story)][2:] == ["seen_before", "taken_before"]


def test_a_picture_from_an_earlier_story_is_flagged_without_an_event_start(story):
    posted(story)
    again = add_photos(Story.objects.create(name="Years later"), [1])[0]
    assert [flag.key for flag in warnings(again, again.story)] == ["seen_elsewhere"]


def test_the_spread_counts_every_post_however_far_apart():
    start = datetime(1, 1, 2, tzinfo=UTC)
    for days in (0, 0.01, 3, 400, 3_000_000):
        spread = spread_of(
            [(start - EPOCH + timedelta(days=days * share)) // MICROSECOND for share in (0, 0.5, 0.5, 1)]
        )
        assert sum(spread.counts) == 4 and len(spread.counts) <= 40


def test_the_api_tells_the_story_of_a_picture_and_takes_each_step(story, editor, client):
    entry = posted(story)
    client.force_login(editor)
    told = client.get(reverse("api-trust", args=[entry.pk])).json()
    assert told["earliest"]["author"] == "witness"
    assert [quote["author"] for quote in told["quotes"]] == ["doubter"]
    assert (told["spread"]["step"], sum(told["spread"]["counts"])) == ("5 minutes", 3)
    assert told["print_sizes"][0] == {"use": "magazine", "ppi": 300, "width_cm": 4.1, "height_cm": 2.7}
    assert "https://example.org/post/1" in told["request"]

    client.post(reverse("api-verify", args=[entry.pk]), {"state": "verified"})
    client.post(reverse("api-clear", args=[entry.pk]), {"state": "granted", "credit": "Witness"})
    file = SimpleUploadedFile("original.jpg", photo(1, (900, 600)))
    told = client.post(reverse("api-original", args=[entry.pk]), {"file": file}).json()
    assert (told["verification"], told["obstacle"], told["is_original"]) == ("verified", "", True)
    assert [step["kind"] for step in told["history"]] == ["original", "permission", "verification"]


def test_reverse_search_links_carry_the_public_address(story):
    entry = posted(story)
    assert dossier_of(entry).searches[1]["url"] == "https://tineye.com/"
    entry.picture.arrivals.update(name="https://example.org/a.jpg?x=1&y")
    assert dossier_of(entry).searches[1]["url"].endswith("url=https%3A%2F%2Fexample.org%2Fa.jpg%3Fx%3D1%26y")
