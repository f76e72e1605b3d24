"""Meaningless words in assorted type, for made-up memes, flyers and screenshots."""

import textwrap
from contextlib import suppress
from functools import cache
from random import Random

from PIL import Image, ImageDraw, ImageFont

Box = tuple[float, float, float, float]
Colour = str | tuple[int, int, int]

WORDS = (
    "when you the your and that this is not what all never always love life happy birthday today tonight free sale "
    "new best world people time day friends weekend believe dream win now only live music night join us for with "
    "make great good morning because every one more 50% 2015 7pm tickets Friday Monday breaking thanks really think"
)
FAMILIES = (
    "DejaVuSans",
    "DejaVuSans-Bold",
    "DejaVuSansCondensed-Bold",
    "DejaVuSerif",
    "DejaVuSerif-Bold",
    "LiberationSans-Regular",
    "LiberationSans-Bold",
    "LiberationSansNarrow-Bold",
    "LiberationSerif-Regular",
    "LiberationSerif-Italic",
    "LiberationSerif-BoldItalic",
    "LiberationMono-Bold",
)


def words(random: Random, count: int) -> str:
    return " ".join(random.choices(WORDS.split(), k=count))


def colour(random: Random) -> tuple[int, int, int]:
    return random.randrange(256), random.randrange(256), random.randrange(256)


def write(image: Image.Image, text: str, box: Box, random: Random, ink: Colour, outline: bool = False) -> None:
    """Centres the text in a box, about as large as fits."""
    left, top, right, bottom = box
    width, height = right - left, bottom - top
    size = max(8.0, min(height * 0.8, (width * height / len(text)) ** 0.5))
    lines = textwrap.fill(text, max(4, int(width / size / 0.62)), break_long_words=False)
    ImageDraw.Draw(image).multiline_text(
        ((left + right) / 2, (top + bottom) / 2),
        lines,
        ink,
        _font(random.choice(FAMILIES), int(size)),
        anchor="mm",
        align="center",
        stroke_width=max(1, int(size / 16)) if outline else 0,
        stroke_fill="black",
    )


@cache
def _font(family: str, size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    with suppress(OSError):
        return ImageFont.truetype(f"{family}.ttf", size)
    return ImageFont.load_default(size)
