import csv
import io
import zipfile

import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.urls import reverse

from newsroom.export import delivery
from newsroom.gallery.decisions import decide
from newsroom.trust import states
from ranking.errors import Refusal
from tests.support.pictures import photo
from tests.support.pipeline import add_photos, entry_of, upload
from tests.support.tagged import exiftool, tagged, tags
from tests.support.trust import POSTS, attached, posted

pytestmark = pytest.mark.s3


def unpack(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    return list(csv.DictReader(io.StringIO(files.pop("manifest.csv").decode("utf-8-sig")))), files


@pytest.fixture
def download(client, editor):
    client.force_login(editor)
    return lambda entry, **body: client.post(reverse("api-download", args=[entry.pk]), body)


def test_an_uncleared_picture_needs_confirming_and_says_so(story, download):
    entry = posted(story)
    assert "not cleared" in download(entry).json()["detail"]
    data = download(entry, confirm=True).getvalue()
    read = tags(data)
    assert read["XMP:UsageTerms"].startswith("NOT CLEARED")
    assert "Disputed in 2 posts" in read["IPTC:SpecialInstructions"]
    assert (read["XMP:Description"], read["XMP:DateCreated"]) == (POSTS[0][3], "2012:10:29 20:00:00+00:00")
    assert read["XMP:Credit"] == read["IPTC:Source"] == "witness"
    assert exiftool(data, "-b", "-XMP-dc:Source") == b"https://example.org/post/1"
    assert not {"XMP:Creator", "IPTC:By-line", "EXIF:Artist"} & read.keys()


def test_a_cleared_picture_carries_what_was_agreed(story, editor, download):
    entry = posted(story)
    states.clear(entry, editor, "granted", credit="A witness", creator="The witness", terms="Not in adverts.")
    read = tags(download(entry).getvalue())
    assert (read["XMP:Credit"], read["XMP:Creator"]) == ("A witness", "The witness")
    assert read["XMP:UsageTerms"] == 'Cleared for the story "Flood" only. Not in adverts.'
    states.verify(entry, editor, "manipulated")
    assert "released by name" in download(entry, confirm=True).json()["detail"]
    assert "found it manipulated" in tags(download(entry, release=entry.pk).getvalue())["XMP:UsageTerms"]


TRACES = {
    **{"Artist": "Trace1", "OwnerName": "Trace2", "SerialNumber": "Trace3", "LensSerialNumber": "Trace4"},
    **{"Model": "Trace5", "XMP:Creator": "Trace6", "XMP:Rights": "Trace7", "XMP:Description": "Trace8"},
    **{"XMP:City": "Trace9", "Comment": "Trace0", "DateTimeOriginal": "2012:10:29 18:00:00"},
}


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_an_anonymous_witness_cannot_be_traced_from_the_file_or_the_manifest(story, editor, format):
    data = tagged(photo(1, format=format), *(f"-{tag}={value}" for tag, value in TRACES.items()))
    entry = posted(story, data)
    states.clear(entry, editor, "granted", credit="TraceA", creator="TraceB", anonymous=True)
    for later in ("granted", "asked"):
        if later == "asked":
            states.clear(entry, editor, later)
        delivery.write_zip(story, [entry], out := io.BytesIO())
        traces = (b"Trace", b"witness", b"example.org", b"Our street", b"2012", entry.picture.sha256.encode())
        [row], files = unpack(out.getvalue())
        told = repr([row, tags(files[row["file"]])]).encode()
        assert [trace for trace in traces if trace in told or (len(trace) > 4 and trace in out.getvalue())] == []
        assert (row["credit"], row["permission"]) == ("Anonymous", later)


def test_the_credit_anonymous_is_the_same_as_the_switch(story, editor, download):
    entry = posted(story)
    states.clear(entry, editor, "granted", credit=" anonymous")
    assert b"witness" not in download(entry).getvalue()


def test_nobody_is_credited_for_a_file_that_they_passed_on_or_did_not_post(story, download):
    posts = "created_at,author,text,images\n2012-10-29,first,Look,a.jpg\n2012-10-30,second,Look,large.jpg\n"
    posts += "2012-10-29,echo,RT @someone: Look,b.jpg\n"
    files = {"a.jpg": photo(1, (330, 220)), "large.jpg": photo(1), "b.jpg": photo(2), "p.csv": posts.encode()}
    upload(story, files)
    read = [tags(download(entry_of(story, name), confirm=True).getvalue()) for name in ("large.jpg", "b.jpg")]
    assert [(each["XMP:Credit"], each["IPTC:Source"]) for each in read] == [
        ("Source unknown", "second"),
        ("Source unknown", "echo"),
    ]


def test_a_routine_tick_releases_no_fake_and_no_refused_picture(story, editor, client, tmp_path, capsys):
    plain, *barred = picks = add_photos(story, range(4))
    decide(story, editor, "pick", [entry.pk for entry in picks])
    states.verify(barred[0], editor, "manipulated")
    states.verify(barred[1], editor, "miscaptioned")
    states.clear(barred[2], editor, "refused")
    client.force_login(editor)

    def sent(data):
        rows, files = unpack(data)
        assert len(rows) == 4 and all(row["file"] in files or "released by name" in row["problem"] for row in rows)
        return {int(row["entry"]) for row in rows if row["file"]}

    for url in (reverse("api-export", args=[story.pk]), reverse("export", args=[story.pk])):
        assert sent(client.post(url, {"confirm": True}).getvalue()) == {plain.pk}
        assert sent(client.post(url, {"confirm": True, "release": barred[0].pk}).getvalue()) == {plain.pk, barred[0].pk}
    page = client.get(url).text
    assert "Left out: 3 pictures" in page and "1 of 1 is not cleared" in page
    call_command("export", "Flood", tmp_path / "out.zip", f"--release={barred[1].pk}")
    assert sent((tmp_path / "out.zip").read_bytes()) == {plain.pk, barred[1].pk}
    assert f"Left out entry {barred[2].pk}: Permission was refused." in capsys.readouterr().err


def test_a_signed_file_keeps_its_caption_credit_and_date(story, download):
    own = ("-XMP:Creator=Staff", "-XMP:Credit=Example Press", "-XMP:Description=A flood")
    entry = posted(story, tagged(photo(1), *own, "-DateTimeOriginal=2012:10:29 18:00:00"))
    read = tags(download(entry, confirm=True).getvalue())
    assert (read["XMP:Creator"], read["XMP:Credit"], read["XMP:Description"]) == ("Staff", "Example Press", "A flood")
    assert read["XMP:DateCreated"] == "2012:10:29 18:00:00"


def test_the_attached_original_is_exported_without_its_position(story, editor, download):
    original = tagged(photo(1, (1500, 1000)), "-GPSLatitude*=40.7", "-GPSLongitude*=-74")
    read = tags(download(attached(posted(story), editor, original), confirm=True).getvalue())
    assert read["File:ImageWidth"] == 1500 and not any("GPS" in name for name in read)


def test_the_command_writes_the_shortlist_with_post_text_as_text(story, editor, tmp_path):
    add_photos(story, [2])
    decide(story, editor, "pick", [posted(story).pk])
    call_command("export", "flood", tmp_path / "new" / "out.zip")
    [row], files = unpack((tmp_path / "new" / "out.zip").read_bytes())
    assert list(files) == [row["file"]] and row["file"].endswith(".jpg")
    assert (row["post_text"], row["cleared"], row["pixels"]) == ("'" + POSTS[0][3], "no", "untouched")


def test_the_top_leaves_out_what_is_rejected_or_discredited(story, editor):
    add_photos(story, range(5))
    ranked = delivery.selection(story, top=9)
    assert [entry.score for entry in ranked] == sorted((entry.score for entry in ranked), reverse=True)
    decide(story, editor, "reject", [ranked[0].pk])
    states.verify(ranked[1], editor, "miscaptioned")
    assert delivery.selection(story, top=2) == ranked[2:4]
    with pytest.raises(Refusal, match="at most 2"):
        delivery.selection(story, top=3, limit=2)


def test_a_failed_export_names_its_cause_and_spares_the_earlier_file(story, tmp_path):
    out = tmp_path / "out.zip"
    out.write_text("earlier")
    default_storage.delete(add_photos(story, [1])[0].picture.path())
    for arguments, cause in [
        (["Fire", out], 'The latest are "Flood"'),
        (["Flood", out], "shortlist is empty"),
        (["Flood", out, "--top=0"], "--top"),
        (["Flood", tmp_path, "--top=1"], "is a folder"),
        (["Flood", out, "--top=1"], "has been deleted"),
    ]:
        with pytest.raises(Refusal, match=cause):
            call_command("export", *arguments)
    assert list(tmp_path.iterdir()) == [out] and out.read_text() == "earlier"


def test_a_missing_file_is_listed_and_the_rest_go_out(story, editor, client):
    lost, _ = add_photos(story, [1, 2])
    default_storage.delete(lost.picture.path())
    client.force_login(editor)
    url, accept = reverse("api-export", args=[story.pk]), {"Accept": "application/zip"}
    assert client.post(url, {"top": 5}, headers=accept).json()["detail"].startswith("2 of these")
    rows, files = unpack(client.post(url, {"top": 5, "confirm": True}, headers=accept).getvalue())
    assert len(files) == 1 and sorted(row["problem"] for row in rows) == ["", "The picture's file has been deleted."]


def test_the_page_sends_only_this_storys_pictures_and_only_once_confirmed(story, editor, client):
    entry = posted(story)
    client.force_login(editor)
    url = reverse("export", args=[story.pk])
    assert client.post(url, {"entry": entry.pk}).status_code == 400
    assert client.post(url, {"entry": [entry.pk, entry.pk + 1], "confirm": "on"}).status_code == 302
    assert client.post(url, {"entry": "x", "confirm": "on"}).status_code == 400
    assert len(unpack(client.post(url, {"entry": entry.pk, "confirm": "on"}).getvalue())[1]) == 1
    assert "The shortlist is empty" in client.get(url).text
