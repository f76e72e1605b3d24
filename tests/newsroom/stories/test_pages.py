import errno

from django.core.files.storage import Storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from playwright.sync_api import expect

from newsroom.models import Arrival, Story, Upload
from tests.support.pictures import photo
from tests.support.pipeline import work
from tests.support.servers import wait_for


def test_an_editor_makes_a_story_adds_a_folder_and_watches_it_be_ranked(transactional_db, editor, visit, tmp_path):
    folder = tmp_path / "storm"
    (folder / "images").mkdir(parents=True)
    for seed in range(35):  # more than one parcel
        (folder / "images" / f"{seed}.jpg").write_bytes(photo(seed, (300, 200)))
    (folder / "broken.jpg").write_bytes(b"not a picture")
    (folder / "a.csv").write_text("author,images\nwitness,images/34.jpg\n")

    page = visit(editor, "/")
    page.get_by_label("What happened").fill("Storm")
    page.get_by_role("button", name="New story").click()
    page.wait_for_url("**/upload/")
    page.set_input_files("#folder", folder)
    expect(page.locator("#state")).to_contain_text("35 to rank")
    wait_for(Upload.objects.exists)
    work()

    expect(page.locator("#state")).to_have_text("Done: 35 ranked")
    expect(page.locator("#notes")).to_have_text("storm/a.csv: Read as UTF-8.")
    assert Arrival.objects.get(attachments__post__author="witness").name == "storm/images/34.jpg"
    page.get_by_role("link", name="1 refused").click()
    expect(page.locator("main")).to_contain_text("storm/broken.jpg")


def test_a_name_that_is_taken_is_refused_in_words(story, editor, client):
    client.force_login(editor)
    assert b"Another story has this name" in client.post("/", {"name": story.name}).content
    assert Story.objects.count() == 1


def test_the_filter_is_set_for_one_story(story, editor, client):
    client.force_login(editor)
    form = {"name": "Flood", "min_side": 600, "max_hashtags": 5, "max_mentions": 3, "max_links": 2}
    assert client.post(reverse("story-settings", args=[story.pk]), form).status_code == 302
    assert list(Story.objects.values_list("min_side", "max_hashtags")) == [(600, 5)]


def test_a_full_disk_is_named_and_nothing_is_half_taken(story, editor, client, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Storage, "save", full)
    client.force_login(editor)
    reply = client.post(reverse("api-uploads", args=[story.pk]), {"files": SimpleUploadedFile("1.jpg", photo(1))})
    assert reply.status_code == 507
    assert "disk is full" in reply.json()["detail"]
    assert not Arrival.objects.exists()
