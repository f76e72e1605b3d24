"""A camera's RAW file, unpacked by LibRaw into a JPEG."""

import re
from contextlib import suppress
from io import BytesIO
from typing import Any

from PIL import Image
from PIL.ExifTags import Base

from ranking.errors import Refusal
from ranking.vision import limits, signatures

SENSOR_DATA = (32803, 34892)  # the photometric interpretations of a colour filter array and of linear RAW
# EXIF's orientation for each of LibRaw's.
ORIENTATIONS = {0: 1, 1: 2, 2: 4, 3: 3, 4: 5, 5: 8, 6: 6, 7: 7}
# A preview's long side, as a share of the sensor's, from which it counts as full size.
FULL_SIZE = 0.75
# In pixels, below which it is a thumbnail, and no use even where the sensor's data cannot be read.
LEAST_PREVIEW_SIDE = 1000
# What is said of the picture, without what describes the sensor's data or an editor's sliders.
CARRIED = re.compile(
    r"Exif\.Image\.(Make|Model|Artist|Copyright|ImageDescription)$|Exif\.(GPSInfo|Iop)\.|Iptc\."
    r"|Exif\.Photo\.(?!MakerNote|CFA|Pixel|0x)|Xmp\.(?!crs|xmpMM|tiff|darktable|.*(Ancestors|Thumbnails))"
)
COLOUR_SPACE = re.compile(r"Exif\.Iop\.|ColorSpace")


def is_raw(data: bytes) -> bool:
    """Most are TIFF files whose first picture is only a thumbnail."""
    first = _first_directory(data)
    beside_thumbnail = Base.SubIFDs in first and (first.get(Base.NewSubfileType) == 1 or Base.ImageWidth not in first)
    sensor = Base.DNGVersion in first or first.get(Base.PhotometricInterpretation) in SENSOR_DATA
    return bool(signatures.RAW.match(data) or beside_thumbnail or sensor)


def _first_directory(data: bytes) -> Image.Exif:
    with suppress(Exception):  # a damaged TIFF is refused when it is decoded
        if signatures.TIFF.match(data):
            tags = Image.Exif()
            tags.load(data)
            return tags
    return Image.Exif()


def unpack(data: bytes) -> bytes:
    """The camera's own rendering if it is full size, and otherwise LibRaw's, with the RAW file's metadata."""
    import rawpy

    try:
        with rawpy.RawPy() as raw:
            raw.open_buffer(BytesIO(data))
            sizes = raw.sizes
            preview, side = _preview(raw)
            jpeg = preview
            if side < FULL_SIZE * max(sizes.width, sizes.height):
                with suppress(*(rawpy.LibRawError, Refusal) if side >= LEAST_PREVIEW_SIDE else ()):
                    jpeg = _developed(raw)
    except rawpy.LibRawError as error:
        raise Refusal(
            "The RAW file is damaged, or from a camera that is not known. Add a JPEG made from it."
        ) from error
    # Only a camera's own preview is in the colour space that was set on the camera.
    in_srgb = jpeg is not preview or Base.DNGVersion in _first_directory(data)
    return _tagged(jpeg, data, ORIENTATIONS.get(sizes.flip, 1), in_srgb)


def _preview(raw: Any) -> tuple[bytes, int]:
    """The largest, and its long side."""
    import rawpy

    with suppress(rawpy.LibRawError, OSError):
        found = raw.extract_thumb()
        jpeg = found.data if found.format == rawpy.ThumbFormat.JPEG else _jpeg(found.data)
        return jpeg, max(Image.open(BytesIO(jpeg), formats=["JPEG"]).size)
    return b"", 0


def _developed(raw: Any) -> bytes:
    import rawpy

    limits.check(raw.sizes.width, raw.sizes.height, "RAW with no full-size preview")
    quick = rawpy.DemosaicAlgorithm.PPG
    return _jpeg(raw.postprocess(demosaic_algorithm=quick, use_camera_wb=True, gamma=(2.4, 12.92), user_flip=0))


def _jpeg(pixels: Any) -> bytes:
    out = BytesIO()
    Image.fromarray(pixels.squeeze()).save(out, "JPEG", quality=97, subsampling=0)
    return out.getvalue()


def _tagged(jpeg: bytes, raw: bytes, orientation: int, in_srgb: bool) -> bytes:
    import exiv2

    from ranking.vision import tags

    def written(blocks: tags.Blocks) -> bytes:
        blocks[0]["Exif.Image.Orientation"] = orientation
        return tags.write(jpeg, blocks)

    with tags.lock:
        with suppress(exiv2.Exiv2Error):  # broken metadata does not spoil the pixels
            return written(
                tags.read(raw, lambda key: CARRIED.match(key) and not (in_srgb and COLOUR_SPACE.search(key)))
            )
        return written(tags.empty())
