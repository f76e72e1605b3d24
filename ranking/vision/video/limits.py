"""What counts as a video, and how large one may be."""

import re

MAX_BYTES = 2**30
MAX_SECONDS = 20 * 60
MAX_FRAMES = 300_000  # that long at 240 a second
MAX_PIXELS = 8192 * 4352
MAX_DECODING_SECONDS = 240
MAX_STILLS = 6

# How a file begins, by the name of FFmpeg's reader for it. It is never left to guess, as it might choose a playlist.
CONTAINERS = {
    "mov": re.compile(rb".{4}ftyp|\0...(moov|wide|free|skip)|.{4}mdat", re.DOTALL),
    "matroska": re.compile(rb"\x1aE\xdf\xa3"),
}
CODECS = ("h264", "hevc", "vp8", "vp9", "libdav1d", "mpeg4", "h263", "prores", "mjpeg")


def container_of(start: bytes) -> str | None:
    return next((name for name, signature in CONTAINERS.items() if signature.match(start)), None)
