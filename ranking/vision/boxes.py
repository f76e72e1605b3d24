"""The nested boxes that HEIF, AVIF and JPEG XL files are made of."""

from collections.abc import Iterator
from itertools import islice

# A picture in tiles has a few hundred. A file of nothing but empty boxes would take seconds to walk.
MAX_BOXES = 10_000


def boxes(data: bytes | memoryview) -> list[tuple[bytes, memoryview]]:
    """The type and the body of each at this level."""
    return list(islice(_walk(memoryview(data)), MAX_BOXES))


def _walk(data: memoryview) -> Iterator[tuple[bytes, memoryview]]:
    while len(data) >= 8:
        size, start = int.from_bytes(data[:4]) or len(data), 8
        if size == 1:
            size, start = int.from_bytes(data[8:16]), 16
        if size < start:
            return
        yield bytes(data[4:8]), data[start:size]
        data = data[size:]


def child(data: bytes | memoryview, kind: bytes) -> memoryview:
    """The body of the first box of this type, which is empty if there is none."""
    return next((body for found, body in boxes(data) if found == kind), memoryview(b""))


def properties(data: bytes) -> list[tuple[bytes, memoryview]]:
    """Those of a HEIF or AVIF file's main picture, and not of its gain map or thumbnail. Damage raises IndexError."""
    meta = child(data, b"meta")[4:]
    primary, both = int.from_bytes(child(meta, b"pitm")[4:]), child(meta, b"iprp")
    listed, links = boxes(child(both, b"ipco")), child(both, b"ipma")
    id_size, index_size = 4 if links[0] else 2, 2 if links[3] & 1 else 1
    at = 8
    for _ in range(MAX_BOXES):
        item, start = int.from_bytes(links[at : at + id_size]), at + id_size + 1
        at = start + links[start - 1] * index_size
        if item == primary:
            # The top bit of an index marks a property as essential.
            marked = (int.from_bytes(links[place : place + index_size]) for place in range(start, at, index_size))
            return [listed[index - 1] for value in marked if (index := value % 2 ** (8 * index_size - 1))]
    return []
