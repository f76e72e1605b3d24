"""What the desk has no use for is not kept."""

import io
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.urls import reverse
from PIL import Image

from annotation import campaigns, references
from newsroom.intake.posts import add_posts
from newsroom.interest import illustrations
from newsroom.interest.importing import delete_publisher
from newsroom.models import Illustration, Publisher
from newsroom.sources.records import ImageRecord, PostRecord
from newsroom.storage import integrity, inventory
from newsroom.stories import deleting
from ranking import pictures
from ranking.errors import Refusal
from ranking.models import Picture
from ranking.vision.decode import FORMATS
from tests.support.analytics import take, zipped
from tests.support.pictures import drawing, photo
from tests.support.pipeline import add_photos, upload, work
from tests.support.webserver import WebServer

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_file_that_is_no_picture_is_never_stored_and_a_damaged_picture_is(story, local_services):
    damaged = photo(1)[:300]
    with WebServer({"/a.jpg": b"<html>Sign in</html>"}) as server:
        add_posts(story, [PostRecord("feed", "1", (ImageRecord(f"{server.url}/a.jpg"),))])
        files = {"contract.docx": zipped({"word/document.xml": b"Terms"}), "clip.avi": b"RIFF\0\0\0\0AVI LIST"}
        files |= {"all.zip": zipped({"cars.txt": b"BMW and Audi, by the dozen"}), "posts.csv": b"images\nclip.avi\n"}
        upload(story, files | {"cut.jpg": damaged})
    reasons = story.arrivals.filter(picture=None).values_list("reason", flat=True)
    assert list(reasons) == [f"{pictures.NOT_A_PICTURE} Nor is it an MP4, MOV or WebM video."] * 4
    kept = Picture.retryable().get()
    assert (list(inventory.stored()), kept.read()) == ([kept.path()], damaged)


def test_every_format_that_can_be_decoded_is_let_in():
    for kind in FORMATS:
        Image.new("RGB", (16, 16)).save(out := io.BytesIO(), kind)
        assert pictures.write(out.getvalue()).read() == out.getvalue()


def originals():
    return {Picture(sha256=inventory.name_of(path)).read() for path in inventory.stored(["originals"])}


def articles(name, seeds, **options):
    rows = "".join(f"{number},10,{number}.jpg\n" for number in range(len(seeds)))
    files = {f"{number}.jpg": photo(seed) for number, seed in enumerate(seeds)}
    return take(f"article,views,image\n{rows}", files, f"{name}.csv", **options).publishers[0]


def test_a_campaign_lets_go_of_a_photo_that_it_left_out_and_of_the_rest_when_deleted(story):
    add_photos(story, [1])
    campaign = campaigns.create([story], 1, name="Taste")
    references.receive(campaign, [SimpleUploadedFile("copy.jpg", photo(1, quality=50))])
    work()
    references.admit()
    assert "copy" in campaign.references.get().reason and originals() == {photo(1)}
    references.receive(campaign, [SimpleUploadedFile("waiting.jpg", drawing(2))])
    deleting.delete(story, "admin")
    assert len(originals()) == 2
    campaigns.delete(campaign)
    assert not list(inventory.stored()) and not Picture.objects.exists()


def test_a_publisher_lets_go_of_what_nothing_else_has_when_replaced_or_deleted(story, client, admin):
    add_photos(story, [1])
    articles("Courier", [1, 2, 3, 4])
    post = articles("Post", [2])
    courier = articles("Courier", [1, 2, 5], replace=True)
    assert originals() == set(map(photo, [1, 2, 5]))
    client.force_login(admin)
    assert [client.post(reverse("delete-publisher", args=[courier.pk])).status_code for _ in range(2)] == [302, 404]
    assert originals() == set(map(photo, [1, 2]))
    client.delete(f"/api/publishers/{post.pk}/")
    assert originals() == {photo(1)} and not Illustration.objects.exists()


def test_a_picture_that_arrives_after_its_publisher_was_deleted_is_not_kept(local_services):
    with WebServer({"/1.jpg": photo(1)}) as server:
        (publisher,) = take(f"article,views,image\n1,10,{server.url}/1.jpg\n").publishers
        claimed = Illustration.claim()
        delete_publisher(publisher)
        illustrations.download_all(claimed, illustrations._settle)
    assert not originals()


def test_integrity_finds_and_removes_the_pictures_that_were_left_behind(story, monkeypatch, capsys):
    monkeypatch.setattr(integrity, "SETTLE_SECONDS", 0)
    add_photos(story, [1])
    articles("Post", [2])
    Publisher.objects.filter(pk=articles("Courier", [1, 2, 3]).pk).delete()
    pictures.store(photo(4))
    with pytest.raises(Refusal, match="2 unused"):
        call_command("integrity")
    with pytest.raises(Refusal, match="1 unused"):  # it may be about to be taken up
        call_command("integrity", repair=True)
    monkeypatch.setattr(integrity, "YOUNG", timedelta())
    call_command("integrity", repair=True)
    assert originals() == set(map(photo, [1, 2])) and not list(integrity.faults())
