import io
import random
import struct
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from newsroom.export.embed import embed
from newsroom.export.notice import Notice
from ranking.errors import Refusal
from ranking.vision.decode import decode
from ranking.vision.metadata import read_metadata
from tests.support.tagged import plain, tagged, tags

NOTICE = Notice(
    caption="Überflutung <b>&</b> 洪水 🌊",
    credit="Zoë, eyewitness",
    source="@eyewitness",
    url="https://example.org/post/1",
    date="2012-10-29T20:15:00-04:00",
    terms="This story only.",
    instructions="NOT CLEARED",
)
POSITION = ("-GPSLatitude*=40.7", "-GPSLongitude*=-74", "-GPSAreaInformation=SECRET-PLACE")
XMP_POSITION = ("-XMP:GPSLatitude=40.7", "-XMP:LocationCreated={City=Hoboken,GPSLatitude=40.7}")


def has_position(data):
    return b"SECRET-PLACE" in data or any("GPS" in name for name in tags(data))


@pytest.mark.parametrize(
    ("kind", "suffix", "untouched"),
    [
        ("JPEG", ".jpg", True),
        ("PNG", ".png", True),
        ("WEBP", ".webp", True),
        ("TIFF", ".tif", True),
        ("HEIF", ".jpg", False),
        ("AVIF", ".jpg", False),
    ],
)
def test_the_notice_goes_in_the_position_goes_out_and_the_rest_stays(kind, suffix, untouched):
    own = ("-Model=X100V", "-XMP:Creator=Staff", "-XMP:Rights=Example Press", "-XMP:Subject=flood", "-Orientation#=6")
    original = tagged(plain(kind), *own, *POSITION, *XMP_POSITION)
    result = embed(original, NOTICE)
    read = tags(result.data)
    assert (result.suffix, result.untouched) == (suffix, untouched)
    assert read["XMP:Description"] == NOTICE.caption
    assert read["XMP:Credit"] == NOTICE.credit
    assert read["XMP:DateCreated"] == "2012:10:29 20:15:00-04:00"
    assert read["XMP:UsageTerms"] == NOTICE.terms
    assert read["XMP:Instructions"] == "NOT CLEARED"
    assert (read["XMP:Creator"], read["XMP:Rights"], read["XMP:Subject"]) == ("Staff", "Example Press", "flood")
    assert (read["EXIF:Model"], read["XMP:LocationCreatedCity"]) == ("X100V", "Hoboken")
    if kind != "WEBP":
        assert (read["IPTC:Credit"], read["IPTC:Caption-Abstract"]) == (NOTICE.credit, NOTICE.caption)
    assert has_position(original) and not has_position(result.data)
    difference = np.abs(decode(result.data, None).rgb.astype(int) - decode(original, None).rgb).max()
    assert difference <= (0 if untouched else 4)


@pytest.mark.parametrize("kind", ["GIF", "BMP"])
def test_formats_without_metadata_become_png_with_the_same_pixels(kind):
    result = embed(plain(kind), NOTICE)
    assert tags(result.data)["XMP:Credit"] == NOTICE.credit
    assert result.suffix == ".png" and np.array_equal(decode(result.data).rgb, decode(plain(kind)).rgb)


def test_a_position_in_a_thumbnail_a_makers_segment_or_a_trailing_frame_is_removed(tmp_path):
    hidden = tagged(plain(), *POSITION)
    (tmp_path / "thumbnail.jpg").write_bytes(hidden)
    jpeg = tagged(plain(progressive=True), f"-ThumbnailImage<={tmp_path}/thumbnail.jpg")
    segment = b"\xff\xe5" + struct.pack(">H", len(hidden) + 2) + hidden
    result = embed(jpeg[:2] + segment + jpeg[2:] + hidden, NOTICE)
    assert not has_position(result.data)
    assert result.data.endswith(jpeg[jpeg.rindex(b"\xff\xc2") :])


def test_a_position_on_a_tiffs_second_page_is_removed():
    page = Image.open(io.BytesIO(plain()))
    paged = plain("TIFF", save_all=True, append_images=[page], tiffinfo={0x8825: {28: b"SECRET-PLACE"}})
    assert b"SECRET-PLACE" in paged and not has_position(embed(paged, NOTICE).data)


def test_a_credit_too_long_for_iim_is_whole_in_xmp_and_never_cut():
    credit = "An eyewitness with a very long name, via the desk"
    read = tags(embed(tagged(plain(), "-IPTC:Credit=Old"), replace(NOTICE, credit=credit)).data)
    assert read["XMP:Credit"] == credit and "IPTC:Credit" not in read


def test_latin_iim_survives_the_change_to_utf8():
    assert tags(embed(tagged(plain(), "-IPTC:By-line=José"), NOTICE).data)["IPTC:By-line"] == "José"


@pytest.mark.parametrize("date", ["2012-10-29", "2012-10-29T20:15:00", "0001-01-02T00:00:00+23:59"])
def test_any_date_can_be_written(date):
    read = tags(embed(plain(), Notice(date=date)).data)
    assert read["IPTC:DateCreated"] == read["XMP:DateCreated"][:10] == date[:10].replace("-", ":")


def test_a_notice_too_large_for_the_format_is_refused():
    with pytest.raises(Refusal, match="cannot be written"):
        embed(plain(), Notice(**dict.fromkeys(Notice.__slots__, "&" * 2000) | {"date": ""}))


def test_text_is_never_read_as_an_instruction():
    read = tags(embed(plain(), Notice(caption='lang="de" a\0b', credit='type="Bag" x', creator="type=Seq")).data)
    assert (read["XMP:Description"], read["XMP:Credit"].strip()) == ('lang="de" a b', 'type="Bag" x')
    assert read["XMP:Creator"] == "type=Seq"


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_whatever_can_be_decoded_can_be_exported():
    rng = random.Random(2)
    for kind in ("JPEG", "PNG", "WEBP", "TIFF"):
        whole = tagged(plain(kind), "-Model=X", "-IPTC:Credit=B", *POSITION, *XMP_POSITION)
        for _ in range(60):
            data = bytearray(whole)
            for _ in range(rng.randint(1, 4)):
                data[rng.randrange(min(len(data), 1500))] = rng.randrange(256)
            try:
                pixels = decode(bytes(data), None).rgb
            except Refusal:
                continue
            result = embed(bytes(data), NOTICE)
            found = read_metadata(result.data)
            assert found["credit"] == NOTICE.credit and "latitude" not in found
            assert decode(result.data, None).rgb.shape == pixels.shape


def test_real_files_keep_their_pixels_and_lose_their_position(shared):
    for path in sorted((shared / "formats").glob("*/*")):
        original = path.read_bytes()
        result = embed(original, NOTICE)
        assert result.untouched == (path.suffix.lower() not in (".heic", ".avif", ".gif")), path.name
        before, after = decode(original, 400), decode(result.data, 400)
        assert (before.width, before.height) == (after.width, after.height), path.name
        assert not result.untouched or np.array_equal(before.rgb, after.rgb), path.name
        found = read_metadata(result.data)
        assert found["credit"] == NOTICE.credit and "latitude" not in found, path.name
        for name in ("creator", "copyright", "ai_generated"):
            assert found.get(name) == read_metadata(original).get(name), (path.name, name)


def test_a_converted_file_has_the_same_bytes_whenever_it_is_made():
    assert tags(embed(plain("HEIF"), NOTICE).data)["ICC_Profile:ProfileDateTime"] == "2000:01:01 00:00:00"
