"""Copying a file's metadata with Exiv2."""

import threading
from collections.abc import Callable
from typing import Any

import exiv2

Blocks = tuple[Any, Any, Any]  # EXIF, IPTC-IIM and XMP

exiv2.LogMsg.setLevel(exiv2.LogMsg.Level.mute)
# Held around all use of Exiv2. Its register of XMP namespaces is global, and reading a file adds to it.
lock = threading.Lock()


def empty() -> Blocks:
    return exiv2.ExifData(), exiv2.IptcData(), exiv2.XmpData()


def read(data: bytes, is_wanted: Callable[[str], object]) -> Blocks:
    source = exiv2.ImageFactory.open(data)
    source.readMetadata()
    blocks = empty()
    for old, new in zip((source.exifData(), source.iptcData(), source.xmpData()), blocks, strict=True):
        for datum in old:
            if is_wanted(datum.key()):
                new.add(datum)
    return blocks


def write(data: bytes, blocks: Blocks, profile: bytes | None = None) -> bytes:
    """The file with these in place of its own."""
    exif, iim, xmp = blocks
    target = exiv2.ImageFactory.open(data)
    target.readMetadata()
    target.setExifData(exif)
    target.setXmpData(xmp)
    if target.checkMode(exiv2.MetadataId.Iptc) == exiv2.AccessMode.ReadWrite:
        target.setIptcData(iim)
    if profile:
        target.setIccProfile(exiv2.DataBuf(profile))
    target.writeMetadata()
    return bytes(target.data())
