import csv
import struct
import zlib
from io import BytesIO
from random import Random

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

from ranking.errors import Refusal
from ranking.vision import limits, renditions
from ranking.vision.decode import decode

RED, BLUE, WHITE = (220, 30, 30), (30, 30, 220), (255, 255, 255)


def flag(width=120, height=80):
    """Blue, with a red top left corner."""
    image = Image.new("RGB", (width, height), BLUE)
    image.paste(RED, (0, 0, width // 2, height // 2))
    return image


def noise(width=400, height=400):
    return Image.fromarray(np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8))


def saved(image, format="JPEG", **options):
    file = BytesIO()
    image.save(file, format, **options)
    return file.getvalue()


def near(pixel, colour, by=12):
    return np.abs(np.subtract(pixel, colour, dtype=int)).max() <= by


def png_claiming(width, height):
    data = saved(flag(), "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + data[24:29]
    return data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]


def test_real_files_have_their_expected_size_and_format(shared):
    for row in csv.DictReader((shared / "formats/expected.csv").read_text().splitlines()):
        frame = decode((shared / "formats" / row["file"]).read_bytes())
        assert (frame.width, frame.height) == (int(row["upright_width"]), int(row["upright_height"])), row["file"]
        assert frame.format == {"MPO": "JPEG", "HEIC": "HEIF"}.get(row["format"], row["format"])
        assert frame.rgb.shape[1] / frame.rgb.shape[0] == pytest.approx(frame.width / frame.height, rel=0.01)


def test_a_wide_gamut_photo_is_converted_to_srgb(shared):
    data = (shared / "formats/coco/000000000036.jpg").read_bytes()
    image = Image.open(BytesIO(data))
    expected = ImageCms.profileToProfile(image, BytesIO(image.info["icc_profile"]), ImageCms.createProfile("sRGB"))
    assert near(decode(data).rgb, np.asarray(expected), by=1)
    assert not near(decode(data).rgb, np.asarray(image), by=20)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_comes_out_upright(format, orientation):
    tagged = flag()
    tagged.getexif()[274] = {6: 8, 8: 6}.get(orientation, orientation)
    exif = Image.Exif()
    exif[274] = orientation
    frame = decode(saved(ImageOps.exif_transpose(tagged), format, exif=exif.tobytes()))
    assert (frame.width, frame.height, frame.format) == (120, 80, format)
    assert near(frame.rgb[20, 30], RED) and near(frame.rgb[60, 90], BLUE)


@pytest.mark.parametrize(
    ("mode", "format"), [("CMYK", "JPEG"), ("CMYK", "TIFF"), ("P", "GIF"), ("P", "BMP"), ("RGBA", "PNG")]
)
def test_colours_survive_any_mode(mode, format):
    image = flag().quantize() if mode == "P" else flag().convert(mode)
    assert near(decode(saved(image, format)).rgb[20, 30], RED)


@pytest.mark.parametrize(
    ("value", "format"), [(np.uint16(32896), "PNG"), (np.uint16(32896), "TIFF"), (np.float32(0.5), "TIFF")]
)
def test_deep_greys_are_scaled_not_clipped(value, format):
    assert near(decode(saved(Image.fromarray(np.full((9, 9), value)), format)).rgb, 128, by=1)


@pytest.mark.parametrize(("mode", "options"), [("RGBA", {}), ("LA", {}), ("P", {"transparency": 0})])
def test_transparency_lies_on_white(mode, options):
    assert near(decode(saved(Image.new(mode, (9, 9)), "PNG", **options)).rgb, WHITE, by=0)


@pytest.mark.parametrize("format", ["JPEG", "BMP"])
@pytest.mark.parametrize("size", [(1601, 300), (1999, 40), (2048, 500), (300, 4032), (9000, 2)])
def test_a_large_picture_is_reduced_but_keeps_its_size_on_record(format, size):
    data = saved(flag(*size), format)
    frame = decode(data)
    assert (frame.width, frame.height) == size
    assert 1000 <= max(frame.rgb.shape) <= 1600
    assert decode(data, None).rgb.shape == (size[1], size[0], 3)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>", "not a readable JPEG"),
        (saved(flag(), "EPS"), "not a readable JPEG"),
        (saved(noise())[:40_000], "cut short"),
        (saved(noise(), "PNG")[:40_000], "cut short"),
        (png_claiming(9000, 9000), "9,000 x 9,000 pixels, past the limit of 64 million"),
        (png_claiming(60_000, 60_000), "more pixels than the limit"),
        (png_claiming(1, 9_000_000), "65,500 a side"),
        (saved(flag(), progressive=True) + b"\xff\xda" * 300, "scans"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(data, cause):
    with pytest.raises(Refusal, match=cause):
        decode(data)


def test_a_file_past_the_byte_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1 << 20)
    with pytest.raises(Refusal, match="limit of 1 MB"):
        decode(saved(flag()) + bytes(1 << 20))


def test_mild_damage_is_forgiven():
    whole = saved(noise())
    for data in (
        whole[:-2],
        whole[:-500],
        whole + b"trailer",
        saved(noise(), icc_profile=b"not a profile"),
        saved(noise(), exif=b"Exif\0\0not a table"),
    ):
        assert near(decode(data).rgb[:360], decode(whole).rgb[:360], by=0)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "GIF", "BMP", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_corrupt_bytes_give_a_picture_or_a_refusal(format):
    random, whole = Random(0), saved(flag(), format)
    for _ in range(25):
        data = bytearray(whole[: random.choice([len(whole), random.randint(1, len(whole))])])
        for _ in range(3):
            data[random.randrange(min(len(data), 400))] = random.randrange(256)
        try:
            rgb = decode(bytes(data)).rgb
        except Refusal:
            continue
        assert rgb.dtype == np.uint8 and rgb.shape[2] == 3


@pytest.mark.parametrize(
    ("size", "thumbnail"), [((1200, 800), (600, 400)), ((1600, 200), (1200, 150)), ((90, 60), (90, 60))]
)
def test_renditions_keep_shape_and_colour_and_drop_metadata(size, thumbnail):
    exif = Image.Exif()
    exif[315] = "A photographer"
    frame = decode(saved(flag(*size), exif=exif))
    for data, expected in ((renditions.thumbnail(frame), thumbnail), (renditions.preview(frame), size)):
        image = Image.open(BytesIO(data))
        assert (image.format, image.size, dict(image.getexif())) == ("JPEG", expected, {})
        assert near(image.getpixel((5, 5)), RED)
