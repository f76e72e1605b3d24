"""From a file's bytes to upright sRGB pixels.

Damage is forgiven where the picture survives it: broken metadata or colour profiles, bytes after the end, and a JPEG
that lacks no more than its last few rows. Anything worse is refused.
"""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from ranking.errors import Refusal
from ranking.vision import colour, hdr, jpeg, jxl, limits, raw, signatures, spaces
from ranking.vision.scale import fit

# Pillow knows many more, some of which (EPS) start other programs.
FORMATS = ("JPEG", "PNG", "GIF", "BMP", "WEBP", "TIFF", "AVIF", "HEIF")
# A long side down to this is accepted when it lets the decoder skip work.
MIN_REDUCED_SIDE = 1000
# The share of a cut-off JPEG's rows that may be missing.
MAX_LOST = 0.05
# Coded data that shows in the pixels if the decoder was still waiting for any.
FILLER = bytes(range(1, 128))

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


@dataclass(frozen=True, eq=False)
class Source:
    """A file, with its picture in one of FORMATS. A RAW or JPEG XL file has been unpacked into one."""

    file: bytes
    data: bytes
    packed_as: str = ""

    @classmethod
    def of(cls, file: "bytes | Source") -> "Source":
        if isinstance(file, Source):
            return file
        if not file:
            raise Refusal("The file is empty.")
        if len(file) > limits.MAX_BYTES:
            raise Refusal(f"The file is larger than the limit of {limits.MAX_BYTES >> 20} MB.")
        with _refusing():
            if signatures.JXL.match(file):
                return cls(file, jxl.unpack(file), "JXL")
            return cls(file, raw.unpack(file), "RAW") if raw.is_raw(file) else cls(file, file)

    def open(self) -> ImageFile.ImageFile:
        return Image.open(BytesIO(self.data), formats=FORMATS)


def kind_of(image: Image.Image) -> str:
    return "JPEG" if image.format == "MPO" else str(image.format)


def decode(file: bytes | Source, longest: int | None = 1600) -> Frame:
    """The first frame of a picture, no longer than `longest` on either side, or at full size given None."""
    with _refusing():
        image, size, kind = _decode(Source.of(file), longest)
        rgb = np.asarray(image)
        if longest:
            rgb = fit(rgb, longest, longest)
    rgb.flags.writeable = False
    return Frame(rgb, *size, kind)


def whole(file: bytes | Source) -> Image.Image:
    """The pixels of `decode` at full size, with no metadata, and without the copies that making an array takes."""
    with _refusing():
        image = _decode(Source.of(file), None)[0]
    image.info = {}
    return image


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except (Refusal, ImportError):
        raise
    except UnidentifiedImageError:
        raise Refusal(signatures.NOT_A_PICTURE) from None
    except Image.DecompressionBombError:
        raise Refusal(f"The picture has more pixels than the limit of {limits.MAX_PIXELS // 10**6} million.") from None
    except Exception as error:  # Each decoder has its own ways to fail on bad bytes.
        raise Refusal("The picture is damaged or cut short.") from error


def _decode(source: Source, longest: int | None) -> tuple[Image.Image, tuple[int, int], str]:
    """Upright and in sRGB, with the size and the format of the original."""
    image: Image.Image = source.open()
    data = source.data
    kind = kind_of(image)
    _check_size(image, kind, data)
    width, height = image.size
    space = spaces.declared(image, data)
    if space and space.is_hdr:
        image, turn, profile = hdr.load(image, data, space, longest), _turn(image), None
    else:
        try:
            _load(image, longest)
        except OSError:
            if kind != "JPEG":
                raise
            image = _load_cut_jpeg(data, longest)
        turn, profile = _turn(image), spaces.profile_of(space) if space else image.info.get("icc_profile")

    # Shrinking comes first, so that colour and rotation work on few pixels.
    image = colour.eight_bit(image)
    if longest and (factor := max(image.size) // _least(longest)) > 1:
        image = image.reduce(min(factor, math.ceil(max(image.size) / longest)))
    image = colour.srgb(image, profile)
    if turn is not None:
        image = image.transpose(turn)
    if turn in SIDEWAYS:
        width, height = height, width
    return image, (width, height), source.packed_as or kind


def _check_size(image: Image.Image, kind: str, data: bytes) -> None:
    if kind == "JPEG" and image.info.get("progressive"):
        kind = "progressive JPEG"
        if data.count(b"\xff\xda") > limits.MAX_JPEG_SCANS:
            raise Refusal(f"The picture has more progressive scans than the limit of {limits.MAX_JPEG_SCANS}.")
    limits.check(*image.size, kind)


def _least(longest: int) -> int:
    return min(longest, MIN_REDUCED_SIDE)


def _load(image: Image.Image, longest: int | None) -> None:
    if longest and max(image.size) > longest:
        scale = _least(longest) / max(image.size)
        image.draft(None, (max(1, int(image.width * scale)), max(1, int(image.height * scale))))
    image.load()


def _load_cut_jpeg(data: bytes, longest: int | None) -> Image.Image:
    def ended(filler: bytes) -> Image.Image:
        image = Image.open(BytesIO(data[: jpeg.layout(data).end] + filler + jpeg.END), formats=["JPEG"])
        _load(image, longest)
        return image

    # Given an end marker, the decoder fills the rows that it never received with mid grey.
    image = ended(b"")
    row = int(image.height * (1 - MAX_LOST))
    values = np.asarray(image.crop((0, row, image.width, row + 1)))
    if values.min() >= 127 and values.max() <= 128 and ended(FILLER).tobytes() != image.tobytes():
        raise Refusal("The picture is cut short: part of it is missing from the file.")
    return image


def _turn(image: Image.Image) -> Turn | None:
    """Asked after loading, by when the TIFF and HEIF decoders have turned the pixels themselves and cleared the tag."""
    try:
        return TURNS.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    except Exception:  # Broken metadata does not spoil the pixels.
        return None
