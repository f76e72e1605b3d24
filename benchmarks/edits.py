"""Seeded edits of the kinds that pictures suffer as they are passed around, and look-alikes that are not copies."""

import math
import string
from collections.abc import Callable
from io import BytesIO
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageFont, ImageOps

Edit = Callable[[Image.Image, Random], Image.Image]


def jpeg(image: Image.Image, quality: int = 85) -> bytes:
    file = BytesIO()
    image.save(file, "JPEG", quality=quality)
    return file.getvalue()


def words(random: Random, count: int) -> str:
    return " ".join("".join(random.choices(string.ascii_lowercase, k=random.randint(2, 7))) for _ in range(count))


def write(image: Image.Image, place: tuple[float, float], text: str, size: float, **style: object) -> None:
    ImageDraw.Draw(image).text(place, text, font=ImageFont.load_default(max(6, round(size))), **style)


def crop(image: Image.Image, random: Random) -> Image.Image:
    area = random.choice([0.5, 0.5, 0.6, 0.75])
    across = area ** random.uniform(0.1, 0.9)
    width, height = round(image.width * across), round(image.height * area / across)
    left, top = random.randint(0, image.width - width), random.randint(0, image.height - height)
    return image.crop((left, top, left + width, top + height))


def tint(image: Image.Image, random: Random) -> Image.Image:
    image = ImageEnhance.Color(image).enhance(random.choice([0, 0.5, 1.5, 1.9]))
    image = ImageEnhance.Contrast(image).enhance(random.uniform(0.7, 1.5))
    curves = [(random.uniform(0, 40), random.uniform(0.65, 1.4)) for _ in range(3)]
    image = image.point([round(low + (255 - low) * (v / 255) ** gamma) for low, gamma in curves for v in range(256)])
    depth = random.uniform(0, 1)
    vignette = Image.radial_gradient("L").point(lambda v: depth * v * v / 255).resize(image.size)
    return Image.composite(Image.new("RGB", image.size), image, vignette)


def banner(image: Image.Image, random: Random) -> Image.Image:
    image = image.copy()
    height = image.height * random.uniform(0.1, 0.22)
    top = random.choice([0, image.height - height, image.height * 0.95 - height])
    ImageDraw.Draw(image).rectangle((0, top, image.width, top + height), random.choice(["darkred", "navy", "black"]))
    write(image, (image.width * 0.03, top + height * 0.2), words(random, 5).upper(), height * 0.5, fill="white")
    return image


def meme(image: Image.Image, random: Random) -> Image.Image:
    image = image.copy()
    size = image.height * random.uniform(0.09, 0.14)
    for y in (0.1, 0.9):
        style = {"fill": "white", "stroke_width": round(size / 14), "stroke_fill": "black", "anchor": "mm"}
        write(image, (image.width / 2, image.height * y), words(random, 3).upper(), size, **style)
    return image


def border(image: Image.Image, random: Random) -> Image.Image:
    colour = random.choice(["white", "black", "wheat"])
    if random.random() < 0.5:
        return ImageOps.pad(image, (max(image.size) + 20,) * 2, color=colour)
    return ImageOps.expand(image, round(image.width * random.uniform(0.03, 0.15)), colour)


def mirror(image: Image.Image, random: Random) -> Image.Image:
    return ImageOps.mirror(image)


def tilt(image: Image.Image, random: Random) -> Image.Image:
    angle = random.choice([-1, 1]) * random.uniform(2, 10)
    image = image.rotate(angle, Image.Resampling.BILINEAR, expand=random.random() < 0.3)
    return ImageOps.crop(image, round(min(image.size) * math.sin(math.radians(abs(angle))) * random.choice([0, 0.7])))


def shrink(image: Image.Image, random: Random) -> Image.Image:
    small = ImageOps.contain(image, (random.randint(160, 320),) * 2)
    return Image.open(BytesIO(jpeg(small, random.randint(25, 60))))


def blur(image: Image.Image, random: Random) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(image.width * random.uniform(0.0015, 0.004)))


def screenshot(image: Image.Image, random: Random) -> Image.Image:
    paper, ink = random.choice([("white", "black"), ("white", "dimgrey"), ("black", "white"), ("#15202b", "white")])
    page = Image.new("RGB", (540, random.choice([700, 960, 1100])), paper)
    ImageDraw.Draw(page).rectangle((0, 0, 540, 56), random.choice([paper, "steelblue"]))
    ImageDraw.Draw(page).ellipse((16, 72, 72, 128), "teal")
    inner = ImageOps.contain(image, (random.choice([440, 508, 540]), page.height - 320))
    top = random.randint(150, 250)
    for y in [*range(76, top - 30, 30), *range(top + inner.height + 20, page.height - 30, 36)]:
        write(page, (84, y), words(random, random.randint(3, 8)), 20, fill=ink)
    page.paste(inner, ((540 - inner.width) // 2, top))
    return page


def several(image: Image.Image, random: Random) -> Image.Image:
    shape = random.choice([crop, tilt, mirror])
    return random.choice([banner, meme, border, screenshot, shrink])(tint(shape(image, random), random), random)


EDITS: list[Edit] = [crop, tint, banner, meme, border, mirror, tilt, shrink, blur, screenshot, several]


def collage(images: list[Image.Image], random: Random) -> Image.Image:
    """Two pictures side by side or one above the other, or four in a square."""
    columns, rows = (2, 2) if len(images) == 4 else random.choice([(2, 1), (1, 2)])
    width, height = random.choice([(400, 400), ImageOps.contain(images[0], (480, 480)).size])
    gap = random.choice([0, 0, 4, 12])
    page = Image.new("RGB", (columns * (width + gap) + gap, rows * (height + gap) + gap), "white")
    for index, image in enumerate(images):
        row, column = divmod(index, columns)
        page.paste(ImageOps.fit(image, (width, height)), (gap + column * (width + gap), gap + row * (height + gap)))
    return page


def murk(image: Image.Image, random: Random) -> Image.Image:
    """A dark or foggy frame, half of them under one broadcaster's banner."""
    veil = Image.new("RGB", image.size, random.choice(["black", "silver"]))
    pixels = np.asarray(Image.blend(image.filter(ImageFilter.BoxBlur(2)), veil, random.uniform(0.85, 0.95)))
    noise = np.random.default_rng(random.getrandbits(32)).integers(-2, 3, (*pixels.shape[:2], 1))
    image = Image.fromarray(np.clip(pixels + noise, 0, 255).astype(np.uint8))
    return watermark(image, random) if random.random() < 0.5 else image


def watermark(image: Image.Image, random: Random) -> Image.Image:
    """The same banner and lettering on any picture."""
    return meme(banner(ImageOps.fit(image, (640, 480)), Random(1)), Random(2))
