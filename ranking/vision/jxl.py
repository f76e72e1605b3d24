"""JPEG XL, unpacked into a file that the rest of the decoder reads."""

from contextlib import suppress
from io import BytesIO

from PIL import ExifTags, Image, PngImagePlugin

from ranking.vision import colour, limits, signatures
from ranking.vision.boxes import boxes

# Width to height, by the number that the size header gives.
RATIOS = {1: (1, 1), 2: (12, 10), 3: (4, 3), 4: (3, 2), 5: (16, 9), 6: (5, 4), 7: (2, 1)}


def unpack(data: bytes) -> bytes:
    """The very JPEG that it was made from, if it was, or else an upright PNG with its profile and metadata."""
    import pillow_jxl

    parts = boxes(data) if data[0] == 0 else [(b"jxlc", memoryview(data))]
    start = b"".join(body[4:20] if kind == b"jxlp" else body[:16] for kind, body in parts if kind in (b"jxlc", b"jxlp"))
    limits.check(*_size(start), "JPEG XL")  # the library tells the size only once it has decoded the pixels
    was_jpeg, about, pixels, profile, _ = pillow_jxl.Decoder(num_threads=0)(data)
    if was_jpeg:
        return bytes(pixels)
    mode = "F" if about.mode == "F;16" else about.mode
    image = colour.eight_bit(Image.frombytes(mode, (about.width, about.height), pixels))
    out, text = BytesIO(), PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", _box(parts, b"xml ").decode(errors="replace"))
    exif = _upright(_box(parts, b"Exif"))
    image.save(out, "PNG", compress_level=0, icc_profile=profile, exif=exif, pnginfo=text)
    return out.getvalue()


def _size(codestream: bytes) -> tuple[int, int]:
    """From the SizeHeader of ISO/IEC 18181-1, which follows the two bytes of the signature."""
    rest = int.from_bytes(codestream[2:16], "little")

    def bits(count: int) -> int:
        nonlocal rest
        rest, value = divmod(rest, 2**count)
        return value

    def side() -> int:
        return 8 * (bits(5) + 1) if small else bits((9, 13, 18, 30)[bits(2)]) + 1

    small = bits(1)
    height, ratio = side(), RATIOS.get(bits(3))
    return height * ratio[0] // ratio[1] if ratio else side(), height


def _box(parts: list[tuple[bytes, memoryview]], wanted: bytes) -> bytes:
    """Empty if it is absent, damaged or too large. Most encoders compress these with Brotli."""
    import imagecodecs

    for kind, body in parts:
        if kind == wanted:
            return bytes(body) if len(body) <= limits.MAX_METADATA_BYTES else b""
        if kind == b"brob" and body[:4] == wanted:
            with suppress(imagecodecs.BrotliError):
                return bytes(imagecodecs.brotli_decode(bytes(body[4:]), out=limits.MAX_METADATA_BYTES))
            break
    return b""


def _upright(exif: bytes) -> bytes:
    """The decoder has turned the pixels by the codestream's orientation, which overrules this one."""
    with suppress(Exception):  # broken metadata does not spoil the pixels
        tags = Image.Exif()
        # The box should begin with the offset of the tags, which some writers leave out.
        tags.load(exif[next(signatures.TIFF.finditer(exif)).start() :])
        tags.pop(ExifTags.Base.Orientation, None)
        return tags.tobytes()
    return b""
