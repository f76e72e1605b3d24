"""Colour spaces that a file names by a code, where others embed a profile. The codes are those of ITU-T H.273."""

import re
import struct
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image

from ranking.vision import boxes

SRGB, ADOBE = 1, -1  # H.273 has no code for Adobe RGB
# The name, and the chromaticities of red, green and blue. The white of each is D65.
PRIMARIES = {
    SRGB: ("sRGB", ((0.64, 0.33), (0.3, 0.6), (0.15, 0.06))),
    9: ("BT.2020", ((0.708, 0.292), (0.17, 0.797), (0.131, 0.046))),
    12: ("Display P3", ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06))),
    ADOBE: ("Adobe RGB", ((0.64, 0.33), (0.21, 0.71), (0.15, 0.06))),
}
LINEAR, PQ, HLG = 8, 16, 18
GAMMAS = {ADOBE: 563 / 256, LINEAR: 1.0}  # any other curve is shown as sRGB's, as browsers do
SRGB_CURVE = (2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)
D65, D50 = np.array([0.95046, 1, 1.08906]), np.array([0.9642, 1, 0.8249])
BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
IN_PROFILE = re.compile(rb"cicp\0{4}(.)(.)", re.DOTALL)
IN_PNG = re.compile(rb"\0\0\0\x04cICP(.)(.)", re.DOTALL)


class Space(NamedTuple):
    primaries: int
    transfer: int

    @property
    def is_hdr(self) -> bool:
        return self.transfer in (PQ, HLG)

    @property
    def name(self) -> str:
        curve = {PQ: ", HDR (PQ)", HLG: ", HDR (HLG)", LINEAR: ", linear"}.get(self.transfer, "")
        return PRIMARIES[self.primaries][0] + curve


def declared(image: Image.Image, data: bytes) -> Space | None:
    """None for sRGB, and where an embedded profile says all. No profile says how to show HDR on a plain screen."""
    with suppress(Exception):  # broken metadata does not spoil the pixels
        profile = image.info.get("icc_profile") or b""
        spaces = [Space(code if code in PRIMARIES else SRGB, curve) for code, curve in _codes(image, data, profile)]
        if hdr := next((space for space in spaces if space.is_hdr), None):
            return hdr
        if profile or image.mode not in ("RGB", "RGBA", "P"):
            return None
        if spaces:
            return spaces[0] if spaces[0].primaries != SRGB or spaces[0].transfer == LINEAR else None
        return Space(ADOBE, ADOBE) if _is_adobe(image) else None
    return None


def _codes(image: Image.Image, data: bytes, profile: bytes) -> list[tuple[int, int]]:
    found = [IN_PROFILE.search(profile)]
    if image.format == "PNG":
        found.insert(0, IN_PNG.search(data, 0, data.find(b"IDAT")))
    codes = [(match[1][0], match[2][0]) for match in found if match]
    if image.format in ("HEIF", "AVIF"):
        coded = (body for kind, body in boxes.properties(data) if kind == b"colr" and body[:4] == b"nclx")
        codes += [struct.unpack_from(">HH", body, 4) for body in coded]
    # A HEIF in tiles may have the codes only on those.
    if nclx := image.info.get("nclx_profile"):
        codes.append((nclx["color_primaries"], nclx["transfer_characteristics"]))
    return codes


def _is_adobe(image: Image.Image) -> bool:
    """Cameras mark it as the DCF standard says, by "R03" or its primaries, and some by a ColorSpace of 2."""
    tags = Image.Image.getexif(image)  # PNG's own would decode the whole picture
    photo = tags.get_ifd(ExifTags.IFD.Exif)
    if (code := photo.get(ExifTags.Base.ColorSpace)) in (1, 2):  # an editor that converts to sRGB writes 1
        return code == 2
    if ExifTags.IFD.Interop in photo and tags.get_ifd(ExifTags.IFD.Interop).get(1) == "R03":
        return True
    stated = [round(float(value), 2) for value in tags.get(ExifTags.Base.PrimaryChromaticities, ())]
    return stated == np.ravel(PRIMARIES[ADOBE][1]).tolist()


def to_xyz(primaries: int) -> np.ndarray:
    columns = np.array([(x, y, 1 - x - y) for x, y in PRIMARIES[primaries][1]]).T
    return columns * np.linalg.solve(columns, D65)


@cache
def profile_of(space: Space) -> bytes:
    """An ICC profile, version 2, for a space that is not HDR. Pillow can make only sRGB's."""

    def xyz(values: np.ndarray) -> bytes:
        return b"XYZ \0\0\0\0" + np.round(values * 65536).astype(">i4").tobytes()

    if space.transfer in GAMMAS:
        points = np.array([GAMMAS[space.transfer] * 256])
    else:
        (gamma, gain, offset, slope, knee), signal = SRGB_CURVE, np.linspace(0, 1, 256)
        points = 65535 * np.where(signal < knee, slope * signal, (gain * signal + offset) ** gamma)
    curve = struct.pack(">4s4xI", b"curv", len(points)) + np.round(points).astype(">u2").tobytes()
    to_d50 = np.linalg.inv(BRADFORD) @ np.diag((BRADFORD @ D50) / (BRADFORD @ D65)) @ BRADFORD
    name = f"Compatible with {space.name}\0".encode()
    tags = {
        b"desc": struct.pack(">4s4xI", b"desc", len(name)) + name + bytes(78),
        b"cprt": b"text\0\0\0\0No copyright\0",
        b"wtpt": xyz(D50),
        **dict(zip((b"rXYZ", b"gXYZ", b"bXYZ"), map(xyz, (to_d50 @ to_xyz(space.primaries)).T), strict=True)),
        **dict.fromkeys((b"rTRC", b"gTRC", b"bTRC"), curve),
    }
    table, bodies, start = struct.pack(">I", len(tags)), b"", 132 + 12 * len(tags)
    for tag, body in tags.items():
        table += struct.pack(">4sII", tag, start + len(bodies), len(body))
        bodies += body + bytes(-len(body) % 4)
    head = struct.pack(">I4xI12s3H6x4s28x", start + len(bodies), 0x02100000, b"mntrRGB XYZ ", 2000, 1, 1, b"acsp")
    return (head + xyz(D50)[8:]).ljust(128, b"\0") + table + bodies
