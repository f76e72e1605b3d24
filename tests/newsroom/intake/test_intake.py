import io
import os
import struct
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from newsroom.intake import archives
from newsroom.intake.files import below, walk
from newsroom.intake.importer import Importer
from newsroom.models import Arrival, Attachment, Copy, Entry, Post, Upload
from newsroom.pipeline.progress import progress_of, refusals
from ranking import pictures
from ranking.errors import Refusal
from ranking.models import Picture
from tests.support.pictures import photo
from tests.support.pipeline import entry_of, upload

pytestmark = pytest.mark.s3

POSTS = b"id,author,images,reposts\n1,first,images/a.jpg,4\n2,second,images\\a.jpg|./images/b.jpg,\n"


def zipped(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return out.getvalue()


def refused(story):
    return {arrival.name: arrival.reason or arrival.picture.reason for arrival in refusals(story)}


def counts():
    return [model.objects.count() for model in (Picture, Arrival, Copy, Entry, Post, Attachment)]


@pytest.fixture
def folder():
    return {"storm/posts.csv": POSTS, "storm/images/a.jpg": photo(1), "storm/images/b.jpg": photo(2)}


@pytest.mark.parametrize("packed", [False, True])
def test_a_post_file_finds_the_pictures_sent_with_it_and_twice_adds_nothing(story, folder, packed):
    files, prefix = ({"all.zip": zipped(folder)}, "all.zip/") if packed else (folder, "")
    upload(story, files)
    first, second = (entry_of(story, f"{prefix}storm/images/{name}.jpg") for name in "ab")
    assert (first.posts, first.reposts, second.posts, second.reposts) == (2, 4, 1, None)
    assert counts() == [2, 2, 2, 2, 2, 3]

    upload(story, files)
    assert counts() == [2, 2, 2, 2, 2, 3]
    assert not progress_of(story).waiting


def test_a_refusal_goes_once_the_missing_picture_comes(story, folder):
    upload(story, {"storm/posts.csv": POSTS})
    assert "whole folder" in refused(story)["storm/images/a.jpg"]
    upload(story, folder)
    assert not refused(story)
    assert entry_of(story, "storm/images/a.jpg").posts == 2


def test_two_pictures_with_one_name_are_both_kept(story):
    upload(story, {"IMG_0001.jpg": photo(1)})
    upload(story, {"IMG_0001.jpg": photo(2)})
    assert story.entries.count() == 2


def test_bad_files_are_refused_by_name_and_the_rest_go_on(story, monkeypatch):
    monkeypatch.setattr(pictures, "MAX_BYTES", 2**20)
    members = {
        "good.jpg": photo(1),
        "../escape.jpg": photo(2),
        "/absolute.jpg": photo(3),
        "huge.jpg": bytes(2**21),
        "inner.zip": zipped({"a.jpg": photo(4)}),
        "__MACOSX/._good.jpg": b"clutter",
        "posts.csv": b"images\n../../outside.jpg\nabsent.jpg\n",
    }
    upload(story, {"a.zip": zipped(members), "b.zip": b"no archive", "c.jpg": b"text", "d.csv": b"name\nvalue\n"})

    found = refused(story)
    causes = {
        "a.zip/../escape.jpg": "leads out",
        "a.zip//absolute.jpg": "leads out",
        "../../outside.jpg": "leads out",
        "a.zip/absent.jpg": "not in the archive",
        "a.zip/huge.jpg": "limit of 1 MB",
        "a.zip/inner.zip": "inside an archive",
        "b.zip": "not a ZIP",
        "c.jpg": "picture",
        "d.csv": "images",
    }
    assert found.keys() == causes.keys()
    assert all(cause in found[name] for name, cause in causes.items()), found
    assert (progress_of(story).ranked, progress_of(story).refused, progress_of(story).waiting) == (1, 9, 0)
    assert {row.state for row in Upload.objects.all()} == {"done"}


def test_archives_past_the_limits_are_refused_whole(story, monkeypatch):
    monkeypatch.setattr(archives, "ALWAYS_ALLOWED_BYTES", 2**20)
    monkeypatch.setattr(archives, "MAX_MEMBERS", 5)
    upload(story, {"bomb.zip": zipped({"a.jpg": bytes(2**22)}), "many.zip": zipped({f"{n}": b"x" for n in range(6)})})
    assert "expands" in refused(story)["bomb.zip"]
    assert "more than 5 files" in refused(story)["many.zip"]
    assert not Picture.objects.exists()


def test_a_member_that_lies_about_its_size_is_not_expanded(story):
    archive = zipped({"a.jpg": bytes(2**24)}).replace(struct.pack("<I", 2**24), struct.pack("<I", 100))
    upload(story, {"a.zip": archive, "b.zip": zipped({"b.jpg": bytes(2**20)}, zipfile.ZIP_BZIP2)})
    assert "damaged" in refused(story)["a.zip/a.jpg"]
    assert "unusual" in refused(story)["b.zip/b.jpg"]


def test_a_folder_with_a_loop_a_pipe_and_an_odd_name_is_read_to_its_end(story, tmp_path):
    (tmp_path / os.fsdecode(b"caf\xe9.jpg")).write_bytes(photo(1))
    (tmp_path / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe.jpg")
    Importer(story).take(walk(tmp_path))
    assert story.copies.count() == 1
    assert list(refused(story)) == [str(tmp_path / "pipe.jpg")]


@settings(derandomize=True, max_examples=300, database=None)
@given(st.lists(st.sampled_from(["..", ".", "/", "\\", "a", "C:", " ", "\0"]), max_size=8).map("".join))
def test_no_accepted_path_leaves_its_folder(path):
    try:
        plain = below(path)
    except Refusal:
        return
    assert os.path.normpath(os.path.join("/top/folder", plain) + "/x").startswith("/top/folder/")  # noqa: PTH118
