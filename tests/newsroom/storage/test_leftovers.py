"""What the desk has no use for is not kept."""

import io

import pytest
from PIL import Image

from newsroom.intake.posts import add_posts
from newsroom.sources.records import ImageRecord, PostRecord
from newsroom.storage import inventory
from ranking import pictures
from ranking.models import Picture
from ranking.vision.decode import FORMATS
from tests.support.analytics import zipped
from tests.support.pictures import photo
from tests.support.pipeline import upload
from tests.support.webserver import WebServer

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_file_that_is_no_picture_is_never_stored_and_a_damaged_picture_is(story, local_services):
    damaged = photo(1)[:300]
    with WebServer({"/a.jpg": b"<html>Sign in</html>"}) as server:
        add_posts(story, [PostRecord("feed", "1", (ImageRecord(f"{server.url}/a.jpg"),))])
        files = {"contract.docx": zipped({"word/document.xml": b"Terms"}), "clip.mp4": b"\0\0\0\x18ftypmp42"}
        files |= {"all.zip": zipped({"cars.txt": b"BMW and Audi, by the dozen"}), "posts.csv": b"images\nclip.mp4\n"}
        upload(story, files | {"cut.jpg": damaged})
    assert list(story.arrivals.filter(picture=None).values_list("reason", flat=True)) == [pictures.NOT_A_PICTURE] * 4
    kept = Picture.retryable().get()
    assert (list(inventory.stored()), kept.read()) == ([kept.path()], damaged)


def test_every_format_that_can_be_decoded_is_let_in():
    for kind in FORMATS:
        Image.new("RGB", (16, 16)).save(out := io.BytesIO(), kind)
        assert pictures.write(out.getvalue()).read() == out.getvalue()
