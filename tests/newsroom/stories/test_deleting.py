from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db.models import F
from django.utils import timezone

from annotation import ballots, campaigns, dataset
from annotation.models import Annotator, Vote
from newsroom.gallery.decisions import decide
from newsroom.intake import uploads
from newsroom.listening.controls import set_closed
from newsroom.models import Entry, Story
from newsroom.models.operations import Expiry
from newsroom.operations.tasks import delete_what_is_due
from newsroom.pipeline import entries
from newsroom.storage import cleanup, integrity, inventory
from newsroom.stories import deleting
from newsroom.stories.lookup import find_or_create
from newsroom.trust.states import verify
from ranking import pictures
from ranking.errors import Refusal
from ranking.locks import exclusive
from ranking.models import Picture, Priority
from tests.support.analytics import take, zipped
from tests.support.pictures import photo
from tests.support.pipeline import add_photos, entry_of, upload, work
from tests.support.records import record

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.s3]
POSTS = b"images,text,reposts,created_at\n1.jpg,The bridge,70,2020-01-01\n"


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    monkeypatch.setattr(deleting, "COPY_BATCH_SIZE", 1)
    monkeypatch.setattr(deleting, "PAUSE_SECONDS", 0)


@pytest.fixture
def other():
    return Story.objects.create(name="Fire")


def test_a_story_goes_with_all_its_rows_and_files(story, editor):
    before = record()
    upload(story, {"1.jpg": photo(1), "copy.jpg": photo(1, quality=50), "bad.jpg": b"?", "posts.csv": POSTS})
    decide(story, editor, "pick", [entry_of(story, "1.jpg").pk])
    waiting = {"2.jpg": photo(2), "more.zip": zipped({"3.jpg": photo(3)})}
    uploads.receive(story, [(name, SimpleUploadedFile("file", data)) for name, data in waiting.items()])
    assert deleting.delete(story, "admin")
    before["rows"]["newsroom_story"] = {}
    assert record() == before


def test_another_story_keeps_its_pictures_and_the_marks_made_on_their_copies(story, other, editor):
    add_photos(story, [1, 2, 3])
    verify(entry_of(story, "2.jpg"), editor, "manipulated")
    upload(other, {"same.jpg": photo(1), "copy.jpg": photo(2, (360, 240))})
    shown = list(other.entries.order_by("pk").values("pk", "picture", "score", "manipulated_copies"))
    assert {row["manipulated_copies"] for row in shown} == {0, 1}

    deleting.delete(story, "admin")
    work()
    entries.refresh(other.entries.values_list("stack", flat=True))
    assert list(other.entries.order_by("pk").values("pk", "picture", "score", "manipulated_copies")) == shown
    assert len(list(inventory.stored())) == 2 * len(Picture.FILES)
    assert not list(integrity.faults())
    upload(other, {"later.jpg": photo(2, (420, 280))})
    assert entry_of(other, "later.jpg") == entry_of(other, "copy.jpg")


def test_a_split_between_what_stays_and_what_went_still_holds(story, other, editor):
    upload(story, {"1.jpg": photo(1)})
    upload(other, {"a.jpg": photo(1, (360, 240)), "b.jpg": photo(1, (420, 280))})
    leaving = other.arrivals.get(name="b.jpg").picture_id
    decide(other, editor, "split", [entry_of(other, "a.jpg").pk], picture=leaving)
    deleting.delete(story, "admin")
    upload(other, {"c.jpg": photo(1, (390, 260))})
    assert entry_of(other, "a.jpg") != entry_of(other, "b.jpg")


def test_graded_pictures_and_publishers_pictures_stay(story, annotator):
    upload(story, {"1.jpg": photo(1), "posts.csv": POSTS})
    item = campaigns.create([story], 1, name="Round", min_votes=1, max_votes=1).items.get()
    ballots.cast(item, Annotator.of(annotator), "yes")
    add_photos(story, [2, 3])
    take("article,views,image\n1,10,2.jpg\n", {"2.jpg": photo(2)})

    def lesson():
        split = dataset.split()
        graded = dataset.graded(split.training + split.test)
        return graded.share.tolist(), str(graded.batch.social), graded.batch.embeddings.tobytes()

    before = lesson()
    deleting.delete(story, "admin")
    assert lesson() == before
    assert Vote.objects.count() == 1
    assert {picture.read() for picture in Picture.objects.all()} == {photo(1), photo(2)}
    assert not list(integrity.faults())


def test_a_known_fake_is_known_when_it_comes_again(story, other, editor):
    verify(add_photos(story, [1])[0], editor, "manipulated")
    deleting.delete(story, "admin")
    assert not list(inventory.stored())
    assert add_photos(other, [1])[0].verification == "manipulated"
    assert not list(integrity.faults())


def test_a_picture_that_another_story_is_just_taking_in_keeps_its_file(story):
    add_photos(story, [1])
    written = pictures.write(photo(1))
    deleting.delete(story, "admin")
    pictures.register([written], Priority.BULK)
    assert Picture.objects.get().read() == photo(1)


def test_files_wait_for_a_backup_and_stay_if_they_are_brought_again(story, other):
    add_photos(story, [1, 2])
    with exclusive(cleanup.REMOVAL), pytest.MonkeyPatch.context() as patch:
        # In one process PostgreSQL would grant the lock again.
        patch.setattr(cleanup, "flush", lambda most: 0)
        deleting.delete(story, "admin")
        assert len(list(inventory.stored())) == 6
        assert not list(integrity.faults())
        add_photos(other, [1])
    cleanup.flush()
    assert len(list(inventory.stored())) == 3
    assert not list(integrity.faults())


def test_the_workers_finish_what_a_request_had_no_time_for(story, client, admin, monkeypatch):
    add_photos(story, [1, 2, 3])
    monkeypatch.setattr(deleting, "REQUEST_SECONDS", 0)
    client.force_login(admin)
    assert client.delete(f"/api/stories/{story.pk}/").status_code == 202
    assert Entry.objects.count() == 2
    assert client.get(f"/stories/{story.pk}/").status_code == 200
    again = find_or_create("Flood")
    delete_what_is_due()
    assert Story.objects.get() == again
    assert client.get(f"/api/stories/{story.pk}/").status_code == 404
    assert not list(inventory.stored())


def test_only_an_admin_deletes_and_only_after_confirming(story, other, client, editor, admin):
    page = f"/stories/{story.pk}/delete/"
    client.force_login(editor)
    assert client.post(page, {"name": "Flood"}).status_code == 403
    assert client.delete(f"/api/stories/{story.pk}/").status_code == 403
    client.force_login(admin)
    assert [client.post(page, form).status_code for form in ({}, {"name": "Fire"})] == [400, 400]
    with pytest.raises(Refusal, match="--yes"):
        call_command("delete", "Flood")
    assert Story.objects.count() == 2
    assert client.post(page, {"name": "flood "}).status_code == 302
    call_command("delete", "Fire", yes=True)
    assert not Story.objects.exists()


def test_a_story_expires_only_when_it_has_been_closed_and_marked_for_that_long(story, other, client, admin):
    def days_pass(days):
        Expiry.objects.update(set_at=F("set_at") - timedelta(days))
        Story.objects.update(closed_at=F("closed_at") - timedelta(days))
        delete_what_is_due()
        return set(Story.objects.values_list("name", flat=True))

    client.force_login(admin)
    Story.objects.create(name="Kept", closed_at=timezone.now())
    Story.objects.filter(pk=story.pk).update(closed_at=timezone.now() - timedelta(100))
    assert client.put(f"/api/stories/{story.pk}/expiry/", {"days": 0}, "application/json").status_code == 400
    assert client.put(f"/api/stories/{story.pk}/expiry/", {"days": 30}, "application/json").json()["due_at"]
    client.post(f"/stories/{other.pk}/delete/", {"days": 30})
    assert days_pass(29) == {"Flood", "Fire", "Kept"}
    assert days_pass(2) == {"Fire", "Kept"}
    other = set_closed(other, True)
    days_pass(29)
    set_closed(set_closed(other, False), True)
    assert days_pass(29) == {"Fire", "Kept"}
    assert days_pass(2) == {"Kept"}


def test_an_interrupted_command_can_be_repeated_and_spares_a_newer_story_of_that_name(story):
    add_photos(story, [1])
    assert not deleting.delete(story, "The operator", seconds=0)
    call_command("delete", "Flood", yes=True)
    assert not Story.objects.exists()

    add_photos(second := Story.objects.create(name="Flood"), [1])
    assert not deleting.delete(second, "The operator", seconds=0)
    newer = Story.objects.create(name="Flood")
    with pytest.raises(Refusal, match="earlier deletion"):
        call_command("delete", "Flood", yes=True)
    assert Story.objects.get() == newer
