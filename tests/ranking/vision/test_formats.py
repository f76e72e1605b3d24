"""Colour spaces, RAW and JPEG XL, as they are decoded and as they are exported."""

import struct
from io import BytesIO

import imagecodecs
import numpy as np
import pillow_heif
import pillow_jxl  # noqa: F401  lets Pillow write the format
import pytest
from PIL import Image, PngImagePlugin

from newsroom.export.embed import embed
from newsroom.export.notice import Notice
from ranking import pictures
from ranking.errors import Refusal
from ranking.vision.box import Box
from ranking.vision.decode import decode
from ranking.vision.metadata import read_metadata
from tests.ranking.vision.test_decode import BLUE, RED, flag, near, noise, saved
from tests.ranking.vision.test_metadata import exif, packet
from tests.support.cameras import dng, in_adobe_rgb

PQ, HLG = 16, 18
NOTICE = Notice(credit="The desk")
BRICK = (170, 90, 60)
BRICK_IN_ADOBE_RGB, BRICK_IN_P3 = (151, 90, 64), (159, 94, 67)


def hdr_signal(colour, transfer):
    """An sRGB colour in BT.2100, with its white at 203 nits, by the standards' own equations and BT.2087's matrix."""
    matrix = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
    nits = 203 * matrix @ ((np.array(colour) / 255 + 0.055) / 1.055) ** 2.4
    if transfer == PQ:
        power = (nits / 10_000) ** (2610 / 16384)
        return ((3424 + 77216 * power) / (4096 + 76544 * power)) ** (2523 / 32)
    scene = nits / 1000 * (nits @ [0.2627, 0.678, 0.0593] / 1000) ** (-0.2 / 1.2)
    high = 0.17883277 * np.log((12 * scene - 0.28466892).clip(1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), high)


def coded(signal, format, primaries, transfer):
    """A flat picture whose space is given only by its codes."""
    values, out = np.full((64, 96, 3), signal), BytesIO()
    if format == "AVIF":
        deep = np.round(values * 1023).astype(np.uint16)
        return bytes(imagecodecs.avif_encode(deep, 95, bitspersample=10, primaries=primaries, transfer=transfer))
    if format == "HEIF":
        deep = pillow_heif.from_bytes("RGB;16", (96, 64), np.round(values * 65535).astype(np.uint16).tobytes())
        deep.save(out, quality=95, color_primaries=primaries, transfer_characteristics=transfer)
        return out.getvalue()
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes([primaries, transfer, 0, 1]))
    return saved(Image.fromarray(np.round(values * 255).astype(np.uint8)), "PNG", pnginfo=chunks)


@pytest.mark.parametrize("format", ["AVIF", "HEIF", "PNG"])
@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_hdr_has_its_true_colours_on_the_page_and_in_the_export(format, transfer):
    data = coded(hdr_signal(BRICK, transfer), format, 9, transfer)
    assert near(decode(data).rgb, BRICK, by=4) and near(decode(data, 32).rgb, BRICK, by=4)
    assert near(np.asarray(Image.open(BytesIO(embed(data, NOTICE).data))), BRICK, by=5)
    assert "HDR" in read_metadata(data)["colour"]


def test_highlights_above_white_stay_apart_and_neutral():
    greys = [decode(coded(signal, "AVIF", 9, PQ)).rgb[9, 9].astype(int) for signal in (0.58, 0.65, 0.75, 0.9)]
    assert 215 < greys[0][0] < greys[1][0] < greys[2][0] < greys[3][0]
    assert max(map(np.ptp, greys)) <= 1


@pytest.mark.parametrize("format", ["AVIF", "HEIF", "PNG"])
def test_wide_primaries_that_only_a_code_declares_are_converted(format):
    assert near(decode(coded(np.divide(BRICK_IN_P3, 255), format, 12, 13)).rgb, BRICK, by=3)
    assert near(decode(coded(np.divide(BRICK, 255), format, 1, 13)).rgb, BRICK, by=3)


@pytest.mark.parametrize("marks", [{}, {"colour_space": 2, "index": "R98"}])
def test_adobe_rgb_in_exif_alone_is_converted_and_goes_out_untouched_with_a_profile(marks):
    data = in_adobe_rgb(Image.new("RGB", (96, 64), BRICK_IN_ADOBE_RGB), **marks)
    assert near(decode(data).rgb, BRICK, by=3)
    for anonymous in (False, True):
        result = embed(data, NOTICE, anonymous)
        assert result.untouched and Image.open(BytesIO(result.data)).info["icc_profile"]
        assert near(decode(result.data).rgb, BRICK, by=3)
    assert near(decode(embed(data, NOTICE, crop=Box(0, 0, 32, 32)).data).rgb, BRICK, by=3)


@pytest.mark.parametrize("marks", [{"colour_space": 1}, {"index": "R98"}])
def test_a_picture_that_was_converted_to_srgb_or_is_only_uncalibrated_is_left_alone(marks):
    assert near(decode(in_adobe_rgb(Image.new("RGB", (96, 64), BRICK), **marks)).rgb, BRICK, by=2)


@pytest.mark.parametrize("version", [True, False])
def test_raw_is_read_and_exported_as_its_full_size_preview_upright_and_with_its_credit(version):
    data = dng(flag(240, 160), preview_side=210, orientation=6, version=version)
    frame, result = decode(data), embed(data, NOTICE)
    assert (frame.format, frame.width, frame.height) == ("RAW", 140, 210)
    assert near(frame.rgb[20, 120], RED) and near(frame.rgb[20, 20], BLUE)
    assert result.suffix == ".jpg" and np.array_equal(decode(result.data).rgb, frame.rgb)
    for found in (read_metadata(data), read_metadata(result.data)):
        assert (found["creator"], found["camera"]) == ("Ana Exemplo", "NIKON D700")


@pytest.mark.parametrize("preview_side", [None, 90])
def test_raw_with_no_full_size_preview_is_developed(preview_side):
    frame = decode(dng(flag(240, 160), preview_side, orientation=8))
    assert (frame.width, frame.height) == (160, 240)
    assert (frame.rgb[200, 30].argmax(), frame.rgb[40, 120].argmax()) == (0, 2)


@pytest.mark.parametrize(
    "start", [b"II*\0\x10\0\0\0CR\2\0", b"\0\0\0\x18ftypcrx ", b"FUJIFILMCCD-RAW 0201", b"IIRO\x08\0", b"IIU\0\x18\0"]
)
def test_each_makers_raw_is_let_in_and_a_damaged_one_is_named(start):
    pictures.check_signature(start)
    with pytest.raises(Refusal, match="RAW file is damaged"):
        decode(start + bytes(2000))


@pytest.mark.parametrize("options", [{}, {"use_container": True}, {"use_container": True, "compress_metadata": True}])
def test_jpeg_xl_is_read_with_its_metadata_and_goes_out_as_jpeg(options):
    said = {"exif": exif({0x13B: "Ana", 0x112: 6}).tobytes(), "xmp": packet("<dc:rights>© Ana</dc:rights>")}
    data = saved(flag(), "JXL", effort=1, **(options | said if options else {}))
    pictures.check_signature(data)
    frame, result = decode(data), embed(data, NOTICE)
    assert (frame.format, frame.width, frame.height) == ("JXL", 120, 80) and near(frame.rgb[20, 30], RED)
    assert result.suffix == ".jpg" and near(decode(result.data).rgb[20, 30], RED)
    assert read_metadata(data) == ({"creator": "Ana", "copyright": "© Ana"} if options else {})
    assert read_metadata(result.data).get("creator") == ("Ana" if options else None)


def test_jpeg_xl_that_was_made_from_a_jpeg_gives_that_jpeg_back():
    jpeg = saved(flag(), exif=exif({0x112: 6}))
    result = embed(bytes(imagecodecs.jpegxl_encode_jpeg(jpeg)), NOTICE)
    assert result.untouched and np.array_equal(decode(result.data).rgb, decode(jpeg).rgb)


def test_a_vast_jpeg_xl_is_refused_by_its_header():
    header = (3 << 1 | 39_999 << 3 | 4 << 33).to_bytes(8, "little")
    with pytest.raises(Refusal, match="60,000 x 40,000 pixels"):
        decode(b"\xff\x0a" + header)


def test_a_200_megapixel_phone_frame_is_read():
    # Every block of a flat grey picture is coded alike, so repeating a small one's data makes a large one.
    small = saved(Image.new("L", (32, 8), 128))
    head = small[:-5].replace(struct.pack(">HH", 8, 32), struct.pack(">HH", 12_288, 16_384))
    frame = decode(head + small[-5:-2] * (16_384 * 12_288 // 256) + small[-2:])
    assert (frame.width, frame.height) == (16_384, 12_288) and max(frame.rgb.shape) <= 1600


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("trailer", [b"", b"\0\0\0\x18ftypmp42\xff\xc4\xff\xd8+48.8584"])
def test_a_whole_jpeg_with_no_end_marker_is_accepted_even_if_it_ends_in_grey(progressive, trailer):
    picture = noise(96, 96)
    picture.paste((128, 128, 128), (0, 48, 96, 96))
    whole = saved(picture, progressive=progressive)
    assert np.array_equal(decode(whole[:-2] + trailer).rgb, decode(whole).rgb)
    assert b"48.8584" not in embed(whole[:-2] + trailer, NOTICE).data
