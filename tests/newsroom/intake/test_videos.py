import hashlib
import io
import zipfile

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse
from PIL import Image

from newsroom.export import delivery
from newsroom.gallery import tray
from newsroom.gallery.decisions import decide
from newsroom.intake.posts import add_posts
from newsroom.listening import deletion, hiding
from newsroom.models import Attachment, Entry, Story, Video
from newsroom.sources.records import ImageRecord, PostRecord
from newsroom.storage import cleanup, integrity, inventory
from newsroom.stories import deleting
from newsroom.stories.outcomes import outcomes_of
from tests.support.analytics import zipped
from tests.support.pipeline import upload, work
from tests.support.videos import two_views
from tests.support.webserver import WebServer

pytestmark = pytest.mark.s3


def stored():
    cleanup.flush()
    return set(inventory.stored())


def test_a_video_is_ranked_as_its_stills_and_leaves_with_its_story(story, editor, client):
    upload(story, {"a.zip": zipped({"posts.csv": b"author,images\nwitness,CLIP.mp4\n", "clip.mp4": two_views()})})
    outcomes, _ = outcomes_of(story, dict(story.arrivals.filter(still_of=None).values_list("key", "name")))
    assert sorted((each.file, each.verdict, each.width, each.height) for each in outcomes) == [
        ("a.zip/clip.mp4#t=0.250", "kept", 480, 320),
        ("a.zip/clip.mp4#t=1.000", "kept", 480, 320),
    ]
    client.force_login(editor)
    (best,) = client.get(reverse("api-entries", args=[story.pk])).json()["results"]
    assert (best["folded"], best["author"]) == (1, "witness")
    assert best["timecode"] == story.entries.order_by("-overall")[0].timecode

    path = Video.objects.get().path()
    assert path.endswith(hashlib.sha256(two_views()).hexdigest())
    assert stored() == set(inventory.expected())
    default_storage.save(path, io.BytesIO(b"other bytes"))
    assert list(integrity.faults()) == [integrity.Fault(integrity.ALTERED, path)]
    deleting.delete(story, "admin")
    assert not stored()


def test_the_frame_that_an_editor_steps_to_is_the_one_exported(story, editor, client):
    upload(story, {"clip.mov": two_views(format="mov")})
    entry = story.entries.get(timecode="00:00.250")
    decide(story, editor, "pick", [entry.pk])
    client.force_login(editor)
    url, seen = reverse("api-frame", args=[entry.pk]), client.get(f"/api/entries/{entry.pk}/").json()["entry"]["seen"]

    step = client.post(url, {"frames": 1, "seen": seen})
    assert client.post(url, {"frames": 1, "seen": seen}).status_code == 409
    entry.refresh_from_db()
    assert (step.status_code, entry.timecode, entry.status, story.entries.count()) == (201, "00:00.500", "picked", 2)
    delivery.write_zip(story, [entry], out := io.BytesIO())
    with zipfile.ZipFile(out) as archive:
        exported = Image.open(archive.open(next(name for name in archive.namelist() if name.endswith(".jpg"))))
        assert exported.tobytes() == Image.open(io.BytesIO(entry.picture.read())).tobytes()
    assert exported.size == (480, 320)
    assert b"Frame grab from a video, at 00:00.500." in exported.info["xmp"]

    client.post(step.json()["undo"])
    assert story.entries.get(pk=entry.pk).timecode == "00:00.250"


def test_a_posted_video_is_fetched_again_and_follows_its_post(story, monkeypatch):
    monkeypatch.setenv("PHOTODESK_FETCH_ALLOW", "127.0.0.1")
    other = Story.objects.create(name="Other")
    with WebServer({"/v": two_views()[:2000]}) as server:
        record = PostRecord("mastodon", "1", (ImageRecord(f"{server.url}/v"),), "Rising", "witness", sensitive=True)
        add_posts(story, [record])
        work()
        assert "cut short" in tray.refusals(story).get().cause
        server.routes["/v"] = two_views()
        assert tray.fetch_again(story) == 1
        work()
        add_posts(other, [record])
        work()
        assert len(server.seen) == 2
    assert not tray.refusals(story)
    assert list(Entry.objects.values_list("author", "sensitive")) == [("witness", True)] * 4

    hiding.hide(Attachment.objects.all(), story.created_at)
    assert not Entry.objects.exists()
    deletion.erase(Attachment.objects.all())
    assert not stored()


def test_the_viewer_steps_through_frames(visit, story, editor):
    upload(story, {"clip.mp4": two_views()})
    page = visit(editor, reverse("picture", args=[story.entries.get(timecode="00:00.250").pk]))
    page.locator(".frames", has_text="00:00.250").wait_for()
    page.keyboard.press(".")
    page.keyboard.press(".")
    page.locator(".frames", has_text="00:00.750").wait_for()
    page.get_by_role("button", name="Later .").click()
    page.locator(".frames", has_text="00:01.000").wait_for()
