import csv
import io
import json
import random
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from PIL import Image

from ranking.vision.credentials import MARK
from ranking.vision.metadata import MAX_TEXT, read_metadata
from tests.support.tagged import AI, plain, tagged


def packet(body):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:dcterms="http://purl.org/dc/terms/">'
        f"{body}</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def exif(tags):
    block = Image.Exif()
    block.update(tags)
    return block


def test_real_files_read_as_exiftool_reads_them(shared):
    with (shared / "formats/expected.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 48
    for row in rows:
        found = read_metadata((shared / "formats" / row["file"]).read_bytes())
        for name in ("camera", "creator", "credit", "caption", "copyright"):
            text, expected = " ".join(found.get(name, "").split()), row[name].strip()
            assert text.startswith(expected) and bool(text) == bool(expected), (row["file"], name)
        # The trail camera keeps its date in a private maker note.
        if row["taken"] and "Reconyx" not in row["file"]:
            assert found["taken"][:19] == row["taken"][:19].replace(":", "-", 2).replace(" ", "T"), row["file"]
        for name, column in (("latitude", "gps_lat"), ("longitude", "gps_lon")):
            assert found.get(name, 0) == pytest.approx(float(row[column] or 0), abs=1e-5), row["file"]
        assert found.get("c2pa", {}).get("state") == ("valid" if row["c2pa_embedded"] == "1" else None), row["file"]
        assert found.get("c2pa_remote", False) == (row["c2pa_remote"] == "1")
        assert found.get("source_type", "") == row["digital_source_type"]
        assert found.get("ai_generated", False) == ("Firefly" in row["file"])


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_every_format_gives_its_fields(kind):
    data = tagged(
        plain(kind),
        "-Model=X100V",
        "-DateTimeOriginal=2012:10:29 20:15:00",
        "-OffsetTimeOriginal=-04:00",
        "-GPSLatitude*=-33.5",
        "-GPSLongitude*=-70.25",
        "-XMP:Creator=Ünal 山田",
        f"-XMP:DigitalSourceType={AI}",
    )
    assert read_metadata(data) == {
        "camera": "X100V",
        "taken": "2012-10-29T20:15:00-04:00",
        "latitude": -33.5,
        "longitude": -70.25,
        "creator": "Ünal 山田",
        "source_type": AI,
        "ai_generated": True,
    }


def test_iim_alone_is_read_in_either_encoding():
    tags = ("-IPTC:By-line=José O’Neill", "-IPTC:City=Hoboken", "-IPTC:DateCreated=2012:10:29")
    expected = {"creator": "José O’Neill", "place": "Hoboken", "taken": "2012-10-29"}
    assert read_metadata(tagged(plain(), *tags)) == expected
    assert read_metadata(tagged(plain(), "-IPTC:CodedCharacterSet=UTF8", *tags)) == expected


def test_png_metadata_after_the_pixels_is_found():
    png = plain("PNG", exif=exif({0x110: "X100V"}))
    start, pixels, end = (png.index(name) - 4 for name in (b"eXIf", b"IDAT", b"IEND"))
    assert read_metadata(png[:start] + png[pixels:end] + png[start:pixels] + png[end:]) == {"camera": "X100V"}


def test_a_bare_file_has_no_fields_and_does_not_load_c2pa():
    code = (
        "import sys; from ranking.vision.metadata import *; print(read_metadata(sys.stdin.buffer.read()), *sys.modules)"
    )
    printed = subprocess.run(
        [sys.executable, "-c", code], input=plain(), capture_output=True, check=True
    ).stdout.split()
    assert printed[0] == b"{}" and b"c2pa" not in printed


def test_text_is_bounded_and_has_no_nul():
    found = read_metadata(plain(exif=exif({0x10E: "x" * 30_000, 0x8298: "Photographer\0Editor"})))
    assert found == {"caption": "x" * MAX_TEXT, "copyright": "Photographer Editor"}


def test_damaged_xmp_does_not_hide_the_exif():
    assert read_metadata(plain(exif=exif({0x110: "X100V"}), xmp=b"<x:xmpmeta><")) == {"camera": "X100V"}


def test_entities_are_not_expanded():
    assert read_metadata(plain(xmp=b'<!DOCTYPE x [<!ENTITY a "b">]>' + packet("<dc:rights>&a;</dc:rights>"))) == {}


def test_an_unset_date_and_a_receiver_without_a_fix_say_nothing():
    zeros = (0.0, 0.0, 0.0)
    assert (
        read_metadata(plain(exif=exif({0x8769: {0x9003: "0000:00:00 00:00:00"}, 0x8825: {2: zeros, 4: zeros}}))) == {}
    )


def test_a_remote_manifest_is_not_fetched():
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        link = f"<dcterms:provenance>http://127.0.0.1:{server.server_port}/manifest</dcterms:provenance>"
        # The mark in a comment hands the file to the C2PA library, which would follow the link.
        found = read_metadata(plain(xmp=packet(link), comment=MARK))
        server.shutdown()
    assert found["c2pa_remote"] and asked == []


def test_a_picture_changed_after_signing_is_invalid_and_still_declared_ai(shared):
    data = bytearray((shared / "formats/contentauth/Firefly_tabby_cat.jpg").read_bytes())
    data[-100] ^= 1
    found = read_metadata(bytes(data))
    assert found["c2pa"]["state"] == "invalid" and found["ai_generated"]


def test_random_damage_never_raises_and_gives_plain_json():
    rng = random.Random(1)
    tags = ("-Model=X", "-AllDates=2012:10:29 20:15:00", "-GPSLatitude*=1", "-GPSLongitude*=2", "-XMP:Creator=A")
    for kind in ("JPEG", "PNG", "WEBP", "TIFF"):
        whole = tagged(plain(kind), *tags, "-IPTC:Credit=B")
        for _ in range(150):
            data = io.BytesIO(whole)
            for _ in range(rng.randint(1, 12)):
                data.seek(rng.randrange(min(len(whole), 1200)))
                data.write(rng.choice([b"\0", b"\xff", rng.randbytes(2)]))
            assert "\\u0000" not in json.dumps(read_metadata(data.getvalue()), allow_nan=False)
