"""Files as cameras write them, which Pillow cannot."""

import io
import struct

import numpy as np
from PIL import Image

BYTE, ASCII, SHORT, LONG = 1, 2, 3, 4


def dng(picture, preview_side=None, orientation=1, version=True):
    """A thumbnail first, and below it the sensor's data and perhaps a preview. Without a version it is like a NEF."""
    out = bytearray(b"II*\0\0\0\0\0")

    def store(data):
        out.extend(bytes(len(out) % 2) + data)
        return len(out) - len(data)

    def directory(size, pixels, tags):
        tags |= {256: (LONG, size[0]), 257: (LONG, size[1]), 278: (LONG, size[1])}
        tags |= {273: (LONG, store(pixels)), 279: (LONG, len(pixels))}
        entries = b""
        for tag, (kind, *values) in sorted(tags.items()):
            body = struct.pack(f"<{len(values)}{'xBBHI'[kind]}", *values)
            body = body.ljust(4, b"\0") if len(body) <= 4 else struct.pack("<I", store(body))
            entries += struct.pack("<HHI", tag, kind, len(values)) + body
        return store(struct.pack("<H", len(tags)) + entries + bytes(4))

    light = (np.asarray(picture) / 255) ** 2.2 * 65535
    rows, columns = np.indices(light.shape[:2])
    mosaic = light[rows, columns, rows % 2 + columns % 2].astype("<u2").tobytes()
    sensor = {254: (LONG, 0), 258: (SHORT, 16), 259: (SHORT, 1), 262: (SHORT, 32803), 277: (SHORT, 1)}
    below = [directory(picture.size, mosaic, sensor | {33421: (SHORT, 2, 2), 33422: (BYTE, 0, 1, 1, 2)})]
    reduced = {254: (LONG, 1), 258: (SHORT, 8, 8, 8), 277: (SHORT, 3)}
    if preview_side:
        preview, jpeg = picture.resize((preview_side, preview_side * picture.height // picture.width)), io.BytesIO()
        preview.save(jpeg, "JPEG", quality=95)
        below.append(directory(preview.size, jpeg.getvalue(), reduced | {259: (SHORT, 7), 262: (SHORT, 6)}))
    about = {271: "NIKON CORPORATION", 272: "NIKON D700", 315: "Ana Exemplo"}
    first = {tag: (ASCII, *text.encode(), 0) for tag, text in about.items()}
    first |= {259: (SHORT, 1), 262: (SHORT, 2), 274: (SHORT, orientation), 330: (LONG, *below)}
    first |= {50706: (BYTE, 1, 4, 0, 0)} if version else {}
    thumbnail = picture.resize((48, 32))
    out[4:8] = struct.pack("<I", directory(thumbnail.size, thumbnail.tobytes(), reduced | first))
    return bytes(out)


def with_iim(jpeg, datasets, declared=b""):
    """`datasets` has the bytes of each of IIM's second record, by its number."""
    fields = [(1, 90, declared)] * bool(declared) + [(2, number, value) for number, value in datasets.items()]
    iim = b"".join(struct.pack(">BBBH", 0x1C, record, number, len(value)) + value for record, number, value in fields)
    body = b"Photoshop 3.0\08BIM\4\4\0\0" + struct.pack(">I", len(iim)) + iim + bytes(len(iim) % 2)
    return jpeg[:2] + b"\xff\xed" + struct.pack(">H", len(body) + 2) + body + jpeg[2:]


def in_adobe_rgb(picture, colour_space=0xFFFF, index="R03"):
    """A JPEG of these very values, which only its EXIF says are Adobe RGB."""
    exif, out = Image.Exif(), io.BytesIO()
    exif[0x8769] = {0xA001: colour_space, 0xA005: {1: index}}
    picture.save(out, "JPEG", quality=95, exif=exif)
    return out.getvalue()
