from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from newsroom.intake import uploads
from newsroom.storage import integrity
from ranking import pictures
from ranking.errors import Refusal
from tests.support.pictures import photo
from tests.support.pipeline import add_photos, upload, work

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.s3]


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(integrity, "SETTLE_SECONDS", 0)


def test_waiting_and_unreadable_pictures_are_no_fault(story, capsys):
    upload(story, {"1.jpg": photo(1), "bad.jpg": photo(3)[:300]})
    uploads.receive(story, [("2.jpg", SimpleUploadedFile("file", photo(2)))])
    call_command("integrity")
    assert capsys.readouterr().out == "Every file is in order.\n"


def test_each_kind_of_fault_is_found_and_what_can_be_mended_is(story, capsys, monkeypatch):
    first, second, third = (entry.picture for entry in add_photos(story, [1, 2, 3]))
    orphan = pictures.write(photo(4)).path()
    default_storage.delete(first.path())
    default_storage.save(second.path(), ContentFile(photo(2)[:-1] + b"\0"))
    default_storage.delete(third.path("thumbnail"))
    default_storage.save(third.path("preview"), ContentFile(third.read("preview")[:2000]))
    default_storage.save("not-ours/file", ContentFile(b"in a shared bucket"))

    with pytest.raises(Refusal, match="2 altered, 2 missing, 1 orphaned"):
        call_command("integrity")
    lost = {f"missing\t{first.path()}", f"altered\t{second.path()}"}
    spoilt = {f"missing\t{third.path('thumbnail')}", f"altered\t{third.path('preview')}"}
    assert set(capsys.readouterr().out.splitlines()) == {*lost, *spoilt, f"orphaned\t{orphan}"}

    with pytest.raises(Refusal, match="1 altered, 1 missing, 1 orphaned"):
        call_command("integrity", repair=True)
    monkeypatch.setattr(integrity, "YOUNG", timedelta(seconds=-5))
    with pytest.raises(Refusal):
        call_command("integrity", repair=True)
    work()
    assert set(map(str, integrity.faults())) == lost
    assert default_storage.exists("not-ours/file")


def test_adding_a_picture_again_mends_one_whose_file_was_lost(story):
    picture = pictures.store(photo(1))
    default_storage.delete(picture.path())
    work()
    assert add_photos(story, [1])[0].picture == picture
    assert not list(integrity.faults())
