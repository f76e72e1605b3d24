"""From a file's bytes to upright sRGB pixels.

Damage is forgiven where the picture survives it: broken metadata or colour profiles, bytes after the end, and a JPEG
that lacks no more than its last few rows. Anything worse is refused.
"""

import math
import warnings
from dataclasses import dataclass
from io import BytesIO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, UnidentifiedImageError

from ranking.errors import Refusal
from ranking.vision import colour, jpeg, limits
from ranking.vision.scale import fit

# Pillow knows many more, some of which (EPS) start other programs.
FORMATS = ("JPEG", "PNG", "GIF", "BMP", "WEBP", "TIFF", "AVIF", "HEIF")
# A long side down to this is accepted when it lets the decoder skip work.
MIN_REDUCED_SIDE = 1000
# The share of a cut-off JPEG's rows that may be missing.
MAX_LOST = 0.05

Turn = Image.Transpose
TURNS = {
    2: Turn.FLIP_LEFT_RIGHT,
    3: Turn.ROTATE_180,
    4: Turn.FLIP_TOP_BOTTOM,
    5: Turn.TRANSPOSE,
    6: Turn.ROTATE_270,
    7: Turn.TRANSVERSE,
    8: Turn.ROTATE_90,
}
SIDEWAYS = (Turn.TRANSPOSE, Turn.ROTATE_270, Turn.TRANSVERSE, Turn.ROTATE_90)

pillow_heif.register_heif_opener(depth_images=False, aux_images=False)
Image.MAX_IMAGE_PIXELS = limits.MAX_PIXELS
# Pillow warns of odd metadata and of sizes that are refused here anyway.
warnings.filterwarnings("ignore", module=r"PIL\.")


@dataclass(frozen=True, eq=False)
class Frame:
    rgb: np.ndarray  # upright sRGB, rows x columns x 3, uint8, read-only; may be smaller than the original
    width: int  # of the upright original
    height: int
    format: str


def decode(data: bytes, longest: int | None = 1600) -> Frame:
    """The first frame of a picture, no longer than `longest` on either side, or at full size given None."""
    if not data:
        raise Refusal("The file is empty.")
    if len(data) > limits.MAX_BYTES:
        raise Refusal(f"The file is larger than the limit of {limits.MAX_BYTES >> 20} MB.")
    try:
        return _decode(data, longest)
    except Refusal:
        raise
    except UnidentifiedImageError:
        raise Refusal("The file is not a readable JPEG, PNG, GIF, BMP, WebP, TIFF, AVIF or HEIC picture.") from None
    except Image.DecompressionBombError:
        raise Refusal(f"The picture has more pixels than the limit of {limits.MAX_PIXELS // 10**6} million.") from None
    except Exception as error:  # Each decoder has its own ways to fail on bad bytes.
        raise Refusal("The picture is damaged or cut short.") from error


def _decode(data: bytes, longest: int | None) -> Frame:
    image: Image.Image = Image.open(BytesIO(data), formats=FORMATS)
    kind = "JPEG" if image.format == "MPO" else str(image.format)
    _check_size(image, kind, data)
    width, height = image.size
    try:
        _load(image, longest)
    except OSError:
        if kind != "JPEG":
            raise
        image = _load_cut_jpeg(data, longest)
    turn, profile = _turn(image), image.info.get("icc_profile")

    # Shrinking comes first, so that colour and rotation work on few pixels.
    image = colour.eight_bit(image)
    if longest and (factor := max(image.size) // _least(longest)) > 1:
        image = image.reduce(min(factor, math.ceil(max(image.size) / longest)))
    image = colour.srgb(image, profile)
    if turn is not None:
        image = image.transpose(turn)
    if turn in SIDEWAYS:
        width, height = height, width
    rgb = np.asarray(image)
    if longest:
        rgb = fit(rgb, longest, longest)
    rgb.flags.writeable = False
    return Frame(rgb, width, height, kind)


def _check_size(image: Image.Image, kind: str, data: bytes) -> None:
    limit = {"JPEG": limits.MAX_PIXELS, "WEBP": limits.MAX_WEBP_PIXELS}.get(kind, limits.MAX_WHOLE_PIXELS)
    if kind == "JPEG" and image.info.get("progressive"):
        kind, limit = "progressive JPEG", limits.MAX_WHOLE_PIXELS
        if data.count(b"\xff\xda") > limits.MAX_JPEG_SCANS:
            raise Refusal(f"The picture has more progressive scans than the limit of {limits.MAX_JPEG_SCANS}.")
    size = f"The picture is {image.width:,} x {image.height:,} pixels"
    if image.width * image.height > limit:
        raise Refusal(f"{size}, past the limit of {limit // 10**6} million for {kind}.")
    if max(image.size) > limits.MAX_SIDE:
        raise Refusal(f"{size}, past the limit of {limits.MAX_SIDE:,} a side.")


def _least(longest: int) -> int:
    return min(longest, MIN_REDUCED_SIDE)


def _load(image: Image.Image, longest: int | None) -> None:
    if longest and max(image.size) > longest:
        scale = _least(longest) / max(image.size)
        image.draft(None, (max(1, int(image.width * scale)), max(1, int(image.height * scale))))
    image.load()


def _load_cut_jpeg(data: bytes, longest: int | None) -> Image.Image:
    # Given an end marker, the decoder fills the rows that it never received with mid grey.
    image = Image.open(BytesIO(data[: jpeg.layout(data).end] + jpeg.END), formats=["JPEG"])
    _load(image, longest)
    row = int(image.height * (1 - MAX_LOST))
    values = np.asarray(image.crop((0, row, image.width, row + 1)))
    if values.min() >= 127 and values.max() <= 128:
        raise Refusal("The picture is cut short: part of it is missing from the file.")
    return image


def _turn(image: Image.Image) -> Turn | None:
    """Asked after loading, by when the TIFF and HEIF decoders have turned the pixels themselves and cleared the tag."""
    try:
        return TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # Broken metadata does not spoil the pixels.
        return None
