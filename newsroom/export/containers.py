"""A picture's coded pixels and colour profile, copied out of its file with nothing else.

A position hides in more places than a metadata library knows: a second frame, a motion photo's video, a maker's
segment, a C2PA manifest. So these functions list what stays, and everything else is left behind.
"""

import re
import struct
from collections.abc import Iterator

# Inside a scan, FF is followed only by a stuffed zero or a restart marker.
JPEG_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")
JPEG_HEADINGS = {0xE0: b"JFIF\0", 0xE2: b"ICC_PROFILE\0", 0xEE: b"Adobe"}
START_OF_SCAN, END_OF_IMAGE, FIRST_APPLICATION = 0xDA, 0xD9, 0xE0
PNG_CHUNKS = b"IHDR PLTE IDAT IEND tRNS iCCP sRGB gAMA cHRM cICP sBIT bKGD pHYs acTL fcTL fdAT".split()
WEBP_CHUNKS = (b"VP8X", b"ICCP", b"ANIM", b"ANMF", b"ALPH", b"VP8 ", b"VP8L")
WEBP_METADATA_FLAGS = 0b1100


def bare_jpeg(data: bytes) -> bytes:
    return b"".join((b"\xff\xd8", *_jpeg_parts(data), b"\xff\xd9"))


def _jpeg_parts(data: bytes) -> Iterator[bytes]:
    at, scanning = 2, False
    while found := JPEG_MARKER.search(data, at):
        start, marker = found.start(), found[0][1]
        if scanning:
            yield data[at:start]
        if marker == END_OF_IMAGE:
            return
        at = start + 2 + int.from_bytes(data[start + 2 : start + 4])
        if marker < FIRST_APPLICATION or data.startswith(JPEG_HEADINGS.get(marker, ()), start + 4):
            yield data[start:at]
        scanning = marker == START_OF_SCAN
    if scanning:
        yield data[at:]


def bare_png(data: bytes) -> bytes:
    parts, at, name = [data[:8]], 8, b""
    while name != b"IEND" and at + 8 <= len(data):
        size, name = struct.unpack_from(">I4s", data, at)
        if name in PNG_CHUNKS:
            parts.append(data[at : at + 12 + size])
        at += 12 + size
    return b"".join(parts)


def bare_webp(data: bytes) -> bytes:
    body, at = bytearray(b"WEBP"), 12
    while at + 8 <= min(len(data), 8 + int.from_bytes(data[4:8], "little")):
        name, size = struct.unpack_from("<4sI", data, at)
        chunk = bytearray(data[at : at + 8 + size + size % 2])
        if name == b"VP8X":
            chunk[8] &= ~WEBP_METADATA_FLAGS
        if name in WEBP_CHUNKS:
            body += chunk
        at += len(chunk)
    return b"RIFF" + struct.pack("<I", len(body)) + body
