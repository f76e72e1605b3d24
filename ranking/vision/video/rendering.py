"""A frame as a JPEG: full size, upright and in sRGB, with what its video says of the camera, the time and the place."""

import io
import re
import struct
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from fractions import Fraction

import av
from av.sidedata.sidedata import Type
from av.video.reformatter import Interpolation
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

from ranking.vision import spaces
from ranking.vision.video.clip import Clip
from ranking.vision.video.decoder import Still, timecode

MAX_STRETCH = 3
MAX_TAG = 200
BT2020 = 9  # the primaries of HDR that names none
# By the signs of the display matrix's four numbers.
TURNS = {
    (0, 1, -1, 0): Image.Transpose.ROTATE_270,
    (0, -1, 1, 0): Image.Transpose.ROTATE_90,
    (-1, 0, 0, -1): Image.Transpose.ROTATE_180,
    (-1, 0, 0, 1): Image.Transpose.FLIP_LEFT_RIGHT,
    (1, 0, 0, -1): Image.Transpose.FLIP_TOP_BOTTOM,
    (0, 1, 1, 0): Image.Transpose.TRANSPOSE,
    (0, -1, -1, 0): Image.Transpose.TRANSVERSE,
}
# Where each is looked for: Apple's key, then those of other makers and of editing programs.
TEXTS = {
    Base.Make: ("com.apple.quicktime.make", "com.android.manufacturer", "make"),
    Base.Model: ("com.apple.quicktime.model", "com.android.model", "model"),
    Base.Artist: ("com.apple.quicktime.author", "artist"),
    Base.Copyright: ("com.apple.quicktime.copyright", "copyright"),
}
DATES = ("com.apple.quicktime.creationdate", "creation_time")
PLACES = ("com.apple.quicktime.location.iso6709", "location")
POSITION = re.compile(r"([+-])(\d{1,2}\.\d+)([+-])(\d{1,3}\.\d+)", re.ASCII)


def render(clip: Clip, frames: Iterable[av.VideoFrame]) -> Iterator[Still]:
    tags = {name.lower(): value for name, value in clip.tags.items()}
    for frame in frames:
        at, out = clip.microseconds(frame.pts), io.BytesIO()
        _upright(frame, _pixels(frame, clip.pixel_aspect)).save(
            out, "JPEG", quality=95, subsampling=0, exif=_exif(tags, at)
        )
        yield Still(at, out.getvalue())


def _pixels(frame: av.VideoFrame, aspect: float) -> Image.Image:
    width = round(frame.width * aspect) if 1 / MAX_STRETCH <= aspect <= MAX_STRETCH else frame.width
    scaling = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
    space = spaces.Space(
        frame.color_primaries if frame.color_primaries in spaces.PRIMARIES else BT2020, frame.color_trc
    )
    rgb = frame.to_ndarray(width=width, format="rgb48le" if space.is_hdr else "rgb24", interpolation=scaling, threads=1)
    if space.is_hdr:
        from ranking.vision import hdr

        rgb = hdr.tone_map(rgb, 16, space)
    return Image.fromarray(rgb)


def _upright(frame: av.VideoFrame, image: Image.Image) -> Image.Image:
    if (matrix := frame.side_data.get(Type.DISPLAYMATRIX)) is None:
        return image
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    largest = max(map(abs, (a, b, c, d))) or 1
    turn = TURNS.get((round(a / largest), round(b / largest), round(c / largest), round(d / largest)))
    return image if turn is None else image.transpose(turn)


def _exif(tags: Mapping[str, str], microseconds: int) -> Image.Exif:
    def first(names: Iterable[str]) -> str:
        return next(filter(None, map(tags.get, names)), "")[:MAX_TAG]

    exif = Image.Exif()
    exif.update({tag: text.encode() for tag, names in TEXTS.items() if (text := first(names))})
    # This also makes each frame a file of its own, even where nothing moves.
    details = {Base.UserComment: f"ASCII\0\0\0Frame grab from a video, at {timecode(microseconds)}".encode()}
    with suppress(ValueError, OverflowError):
        taken = datetime.fromisoformat(first(DATES)) + timedelta(microseconds=microseconds)
        if taken.year > 1970:  # an unset clock
            details[Base.DateTimeOriginal] = f"{taken:%Y:%m:%d %H:%M:%S}".encode()
            details[Base.OffsetTimeOriginal] = taken.isoformat(timespec="seconds")[19:].encode()
    exif[IFD.Exif] = details
    if position := POSITION.match(first(PLACES)):
        north, latitude, east, longitude = position.groups()
        exif[IFD.GPSInfo] = {
            GPS.GPSLatitudeRef: "N" if north == "+" else "S",
            GPS.GPSLatitude: _sexagesimal(latitude),
            GPS.GPSLongitudeRef: "E" if east == "+" else "W",
            GPS.GPSLongitude: _sexagesimal(longitude),
        }
    return exif


def _sexagesimal(degrees: str) -> tuple[float, float, float]:
    minutes, seconds = divmod(Fraction(degrees) * 3600, 60)
    return minutes // 60, minutes % 60, float(seconds)
