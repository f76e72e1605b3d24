"""A picture's coded pixels and colour profile, copied out of its file with nothing else.

A position hides in more places than a metadata library knows: a second frame, a motion photo's video, a maker's
segment, a C2PA manifest. So these functions list what stays, and everything else is left behind.
"""

import hashlib
import io
import struct
from bisect import bisect_left

from PIL import Image

from ranking.errors import Refusal
from ranking.vision import jpeg

# A scan's last few bytes can be real and still change no pixel. Too few of them are spared to hold a position.
IDLE_BYTES, SPARED_BYTES = 16, 4
PNG_CHUNKS = b"IHDR PLTE IDAT IEND tRNS iCCP sRGB gAMA cHRM cICP sBIT bKGD pHYs acTL fcTL fdAT".split()
WEBP_CHUNKS = (b"VP8X", b"ICCP", b"ANIM", b"ANMF", b"ALPH", b"VP8 ", b"VP8L")
WEBP_METADATA_FLAGS = 0b1100
BAND_ROWS = 128


# A file in pieces. Metadata belongs in the first, so the others need not be copied while it is written.
Pieces = tuple[bytes, *tuple[bytes | memoryview, ...]]


def digest(image: Image.Image) -> bytes:
    """Of its pixels, by bands, so that comparing two pictures takes the memory of one."""
    total = hashlib.sha256(repr(image.size).encode())
    for top in range(0, image.height, BAND_ROWS):
        total.update(image.crop((0, top, image.width, top + BAND_ROWS)).tobytes())
    return total.digest()


def bare_jpeg(data: bytes) -> Pieces:
    head, start, end = jpeg.layout(data)
    scan = memoryview(data)[start:end]
    return head, scan if data[end:] == jpeg.END else _without_trailer(head, scan), jpeg.END


def _without_trailer(head: bytes, scan: memoryview) -> memoryview:
    """Where the end marker is missing, a trailer reads as more of the last scan, and may hold a marker by chance.

    Only decoding tells where the picture ends: at the shortest length that still gives the same pixels.
    """

    def pixels(length: int) -> bytes:
        try:
            with Image.open(io.BytesIO(b"".join((head, scan[:length], jpeg.END))), formats=["JPEG"]) as image:
                return digest(image)
        except OSError:
            raise Refusal("The picture's end cannot be found.") from None

    whole, shorter = pixels(len(scan)), max(0, len(scan) - IDLE_BYTES)
    if pixels(shorter) != whole:
        return scan
    return scan[: bisect_left(range(shorter), True, key=lambda length: pixels(length) == whole) + SPARED_BYTES]


def bare_png(data: bytes) -> Pieces:
    parts, at, name = [memoryview(data)[:8]], 8, b""
    while name != b"IEND" and at + 8 <= len(data):
        size, name = struct.unpack_from(">I4s", data, at)
        if name in PNG_CHUNKS:
            parts.append(memoryview(data)[at : at + 12 + size])
        at += 12 + size
    return (b"".join(parts),)


def bare_webp(data: bytes) -> Pieces:
    body, at = bytearray(b"WEBP"), 12
    while at + 8 <= min(len(data), 8 + int.from_bytes(data[4:8], "little")):
        name, size = struct.unpack_from("<4sI", data, at)
        chunk = bytearray(data[at : at + 8 + size + size % 2])
        if name == b"VP8X":
            chunk[8] &= ~WEBP_METADATA_FLAGS
        if name in WEBP_CHUNKS:
            body += chunk
        at += len(chunk)
    return (b"RIFF" + struct.pack("<I", len(body)) + body,)


def bare_tiff(data: bytes) -> Pieces:
    """Its pixels and tags are one structure, which Exiv2 builds anew from the tags that are kept."""
    return (data,)
