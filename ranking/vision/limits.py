"""How large a picture may be. Anything past these is refused before its pixels are read."""

from ranking.errors import Refusal

MAX_BYTES = 100 * 1024 * 1024

# Above the 16,384 x 12,288 of a 200-megapixel phone, which saves a baseline JPEG or a HEIC. The JPEG is decoded at up
# to an eighth of its size, so even the largest takes little memory.
MAX_PIXELS = 210_000_000

# Every other kind, progressive JPEG too, is held whole while it is decoded, and WebP four times over.
MAX_WHOLE_PIXELS = 64_000_000
PIXELS = {"JPEG": MAX_PIXELS, "HEIF": MAX_PIXELS, "WEBP": 32_000_000}

MAX_SIDE = 65_500

# Encoders write about ten. Each scan is a pass over the whole picture, yet can be a few bytes long.
MAX_JPEG_SCANS = 200

MAX_METADATA_BYTES = 2_000_000


def check(width: int, height: int, kind: str) -> None:
    size, limit = f"The picture is {width:,} x {height:,} pixels", PIXELS.get(kind, MAX_WHOLE_PIXELS)
    if width * height > limit:
        raise Refusal(f"{size}, past the limit of {limit // 10**6} million for {kind}.")
    if max(width, height) > MAX_SIDE:
        raise Refusal(f"{size}, past the limit of {MAX_SIDE:,} a side.")
