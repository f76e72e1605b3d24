"""How large a picture may be. Anything past these is refused before its pixels are read."""

MAX_BYTES = 100 * 1024 * 1024

# Above a 108-megapixel phone and a medium-format camera. A baseline JPEG is decoded at up to an eighth of its
# size, so even the largest takes little memory.
MAX_PIXELS = 120_000_000

# Every other kind, progressive JPEG too, is held whole while it is decoded, and WebP four times over.
MAX_WHOLE_PIXELS = 64_000_000
MAX_WEBP_PIXELS = 32_000_000

MAX_SIDE = 65_500

# Encoders write about ten. Each scan is a pass over the whole picture, yet can be a few bytes long.
MAX_JPEG_SCANS = 200
