import csv
import io
import json
import zipfile

import pytest

from tests.support.pictures import photo
from tests.support.records import ROOT
from tests.support.servers import wait_for
from tests.support.site import kill
from tests.support.webserver import WebServer

KEYS = ["file", "verdict", "reason", "stack", "score", "rank", "width", "height"]
COUNTS = "answer = [m.objects.count() for m in (Story, Picture, Arrival, Copy, Entry, Post, Attachment)]"


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "storm"
    path.mkdir()
    return path


def test_every_input_gets_one_line_and_a_second_run_adds_nothing(site, folder):
    (folder / "large.jpg").write_bytes(photo(1, (960, 640)))
    (folder / "same bytes.jpg").write_bytes(photo(1, (960, 640)))
    (folder / "tiny.jpg").write_bytes(photo(1, (240, 160)))
    (folder / "broken.jpg").write_bytes(b"not a picture")
    (folder / "empty.png").touch()
    (folder / "labels.csv").write_text("name,kind\nlarge.jpg,photo\ntiny.jpg,advert\n")
    (folder / ".DS_Store").write_bytes(b"clutter")
    with zipfile.ZipFile(folder / "more.zip", "w") as archive:
        archive.writestr("inner/other.png", photo(2, format="PNG"))
    site.rank(folder)
    counts = site.ask(COUNTS)

    done = site.run("rank", "storm", "--format=jsonl", cwd=folder.parent)

    rows = {row["file"].removeprefix("storm/"): row for row in map(json.loads, done.stdout.splitlines())}
    assert {name: row["verdict"] for name, row in rows.items()} == {
        "large.jpg": "kept",
        "more.zip/inner/other.png": "kept",
        "same bytes.jpg": "duplicate",
        "tiny.jpg": "spam",
        "broken.jpg": "refused",
        "empty.png": "refused",
    }
    assert all(list(row) == KEYS and bool(row["reason"]) == (row["verdict"] != "kept") for row in rows.values())
    assert [row["rank"] for row in rows.values()] == [1, 2, None, None, None, None]
    assert rows["large.jpg"]["stack"] == rows["same bytes.jpg"]["stack"] == rows["tiny.jpg"]["stack"]
    assert (rows["tiny.jpg"]["width"], rows["tiny.jpg"]["height"]) == (240, 160)
    assert 0 <= rows["tiny.jpg"]["score"] <= 1
    assert rows["broken.jpg"]["stack"] is rows["broken.jpg"]["score"] is None
    assert "labels.csv" in done.stderr
    assert site.ask(COUNTS) == counts


def test_a_post_file_brings_its_paths_and_urls_and_nothing_outside_its_folder(site, folder):
    (folder / "=near.jpg").write_bytes(photo(1))
    (folder.parent / "private.jpg").write_bytes(photo(2))
    (folder / "link.jpg").symlink_to(folder.parent / "private.jpg")
    site.env["PHOTODESK_FETCH_ALLOW"] = "127.0.0.1"
    with WebServer({"/far.jpg": photo(3)}) as web:
        outside = ["../private.jpg", str(folder.parent / "private.jpg"), "link.jpg", f"file://{folder}/=near.jpg"]
        images = [f"=near.jpg|{web.url}/far.jpg", f"{web.url}/gone.jpg", "missing.jpg", *outside]
        (folder / "posts.csv").write_text("images\n" + "\n".join(images))
        printed = site.run("rank", "posts.csv", "--format=csv", cwd=folder).stdout

    rows = list(csv.DictReader(io.StringIO(printed)))
    assert len(rows) == 8
    assert {row["file"] for row in rows if row["verdict"] != "refused"} == {"'=near.jpg", f"{web.url}/far.jpg"}
    assert site.ask("answer = Picture.objects.count()") == 2


@pytest.mark.one_set_up
def test_it_fails_when_no_picture_can_be_read(site, folder):
    (folder / "broken.jpg").write_bytes(b"not a picture")
    done = site.run("rank", folder, "--format=jsonl", check=False)
    assert done.returncode == 1
    assert json.loads(done.stdout)["verdict"] == "refused"
    assert "No picture could be read" in done.stderr


@pytest.mark.slow
def test_run_again_it_finishes_what_a_killed_run_left(site, folder):
    for seed in range(40):
        (folder / f"{seed}.jpg").write_bytes(photo(seed))
    site.env["PHOTODESK_LEASE_SECONDS"] = "3600"  # so that it cannot pass by waiting for leases to end
    # Whichever process reads this picture stops there, with the rest of its batch claimed, until it is killed.
    (folder / "20.jpg").write_bytes(photo(20) + b"hangs its decoder")
    first = site.spawn("rank", folder, PYTHONPATH=str(ROOT / "tests" / "faults" / "mischief"))
    wait_for(lambda: "The decoder hangs" in site.log)
    kill(first)
    assert site.ask("answer = Picture.waiting().exclude(holder='').count()") > 0
    rows = site.rank(folder)

    assert len({row["stack"] for row in rows} - {None}) == len(rows) == 40


@pytest.mark.one_set_up
@pytest.mark.slow
def test_real_files_come_out_at_their_upright_size(site, shared):
    with (shared / "formats" / "expected.csv").open() as table:
        expected = {r["file"]: [int(r["upright_width"]), int(r["upright_height"])] for r in csv.DictReader(table)}
    rows = site.rank(".", cwd=shared / "formats")
    assert {row["file"]: [row["width"], row["height"]] for row in rows} == expected
