"""Finding a JPEG's coded pixels among its segments, also where the file lacks its end marker."""

import re
from typing import NamedTuple

END = b"\xff\xd9"
# Inside a scan, FF is followed only by a stuffed zero or a restart marker.
MARKER = re.compile(rb"\xff[\xc0-\xcf\xd9-\xfe]")
FOREIGN = re.compile(rb"\xff[\x01-\xbf\xd8]")
# Another scan with a sound heading, its tables, and segments that hold no pixels.
AFTER_A_SCAN = re.compile(rb"\xff(\xda\0(\x08\x01|\x0a\x02|\x0c\x03|\x0e\x04)|[\xc4\xcc\xdb-\xdd\xe0-\xef\xfe])")
HEADINGS = {0xE0: b"JFIF\0", 0xE2: b"ICC_PROFILE\0", 0xEE: b"Adobe"}
START_OF_SCAN, END_OF_IMAGE, FIRST_APPLICATION = 0xDA, 0xD9, 0xE0


class Layout(NamedTuple):
    head: bytes  # all that decoding needs before the last scan's data, and no metadata
    start: int  # of that data in the file
    end: int  # without an end marker, some of a trailer may lie before it


def layout(data: bytes) -> Layout:
    head, tables = bytearray(data[:2]), bytearray()  # tables stay only if a scan follows
    at, start, end = 2, 0, 0
    while True:
        found = MARKER.search(data, at)
        here, marker = (found.start(), found[0][1]) if found else (len(data), END_OF_IMAGE)
        if at == start:
            end = here
        stray = start and (not AFTER_A_SCAN.match(data, here) or (at != start and data[at:here].strip(b"\xff")))
        if marker == END_OF_IMAGE or stray:
            break
        at = here + 2 + int.from_bytes(data[here + 2 : here + 4])
        if marker < FIRST_APPLICATION or data.startswith(HEADINGS.get(marker, ()), here + 4):
            tables += data[here:at]
        if marker == START_OF_SCAN:
            head += data[start:end] + tables
            start, tables = at, bytearray()
    if data[end:] != END and (foreign := FOREIGN.search(data, start, end)):
        end = foreign.start()
    return Layout(bytes(head), start, end)
