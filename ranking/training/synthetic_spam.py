"""Spam made from real photographs. Beside its source, each shows a model just what makes it spam."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from random import Random

from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from ranking.training.edits import reframed
from ranking.training.text_overlay import Box, Colour, colour, words, write

Photos = Sequence[Image.Image]


def lettered(image: Image.Image, random: Random) -> Image.Image:
    """Words laid straight over a picture: a meme's two lines, a quotation, or a headline."""
    image = image.copy()
    width, height = image.size
    style = random.choice(("meme", "quotation", "headline"))
    if style == "meme":
        for top in random.sample((0.02, 0.78), random.randint(1, 2)):
            box: Box = (0, top * height, width, (top + 0.2) * height)
            write(image, words(random, random.randint(3, 8)).upper(), box, random, "white", outline=True)
        return image
    across, down = random.uniform(0.45, 0.95), random.uniform(*((0.3, 0.7) if style == "quotation" else (0.12, 0.25)))
    left, top = random.uniform(0, 1 - across) * width, random.uniform(0, 1 - down) * height
    box = (left, top, left + across * width, top + down * height)
    behind = image.crop(box).convert("L").resize((1, 1)).tobytes()[0]
    ink: Colour = random.choice(("black", "darkred", "navy") if behind > 150 else ("white", "white", "yellow", "pink"))
    text = words(random, random.randint(6, 20) if style == "quotation" else random.randint(2, 4))
    write(image, random.choice((str.upper, str.capitalize, str.title))(text), box, random, ink)
    return image


def captioned(photos: Photos, random: Random) -> Image.Image:
    image = reframed(photos[0], random)
    width, height = image.size
    style = random.random()
    if style < 0.65:
        return lettered(image, random)
    band = round(height * random.uniform(0.12, 0.28))
    paper, ink = random.choice((("white", "black"), ("black", "white"), ("darkred", "white"), ("navy", "white")))
    if style < 0.82:
        top = random.choice((0, height))
        image = ImageOps.expand(image, (0, 0, 0, band) if top else (0, band, 0, 0), paper)
    else:
        band = band * 2 // 3
        top = round(random.uniform(0.5, 1) * (height - band))
        fill = random.choice((paper, (0, 0, 0, 150))) if ink == "white" else paper
        ImageDraw.Draw(image, "RGBA").rectangle((0, top, width, top + band), fill)
    write(image, words(random, random.randint(4, 12)).capitalize(), (8, top, width - 8, top + band), random, ink)
    return image


def broadcast(photos: Photos, random: Random) -> Image.Image:
    """A frame of television, with its lower third and the channel's mark."""
    width, height = random.choice(((640, 360), (640, 360), (600, 450), (520, 520)))
    image = ImageOps.fit(photos[0], (width, height)).filter(ImageFilter.GaussianBlur(random.uniform(0, 1.2)))
    draw = ImageDraw.Draw(image, "RGBA")
    left, top = random.choice((0, 0.06)) * width, random.uniform(0.7, 0.82) * height
    inks = [("navy", "white"), ("darkred", "white"), ("white", "black"), ("gold", "black"), ("#000000b0", "white")]
    for (paper, ink), share in zip(random.sample(inks, 2), (0.1, 0.06)[: random.randint(1, 2)], strict=False):
        box = (left, top, width - left, top + share * height)
        draw.rectangle(box, paper)
        write(image, words(random, random.randint(3, 7)).upper(), box, random, ink)
        top = box[3]
    for mark in random.sample(("LIVE", "BREAKING NEWS", f"NEWS {random.randint(2, 24)}"), random.randint(0, 2)):
        left, top = random.choice((0.04, 0.8)) * width, random.choice((0.05, 0.62)) * height
        box = (left, top, left + 0.16 * width, top + 0.08 * height)
        draw.rectangle(box, random.choice(("red", "navy", "#00000000")))
        write(image, mark, box, random, "white")
    return image


def advert(photos: Photos, random: Random) -> Image.Image:
    """A flyer on a photograph."""
    width, height = random.choice(((450, 640), (600, 600), (640, 400)))
    image = ImageEnhance.Brightness(ImageOps.fit(photos[0], (width, height))).enhance(random.uniform(0.5, 1))
    for top, bottom in pairwise((0.03, 0.25, 0.4, 0.62, 0.78, 0.88, 0.98)):
        if top == 0.03 or random.random() < 0.6:
            margin = random.choice((0, 0.05, 0.25)) * width
            box = (margin, top * height, width - margin, bottom * height)
            if random.random() < 0.35:
                ImageDraw.Draw(image).rectangle(box, colour(random))
            ink = random.choice(("white", "yellow", colour(random)))
            write(image, words(random, random.randint(2, 7)).upper(), box, random, ink)
    return image


def graphic(photos: Photos, random: Random) -> Image.Image:
    """A cut-out on plain paper, like a catalogue's product or a piece of clip art."""
    size = (random.randint(220, 480), random.randint(220, 480))
    piece = ImageOps.fit(photos[0], size, bleed=random.uniform(0.1, 0.35))
    if random.random() < 0.5:
        piece = piece.filter(ImageFilter.BoxBlur(3)).quantize(random.randint(3, 8)).convert("RGB")
    outline = Image.new("L", size)
    for _ in range(random.randint(2, 6)):
        left, top, right, bottom = (random.uniform(0, 0.4) * side for side in size * 2)
        box = (left, top, size[0] - right, size[1] - bottom)
        ImageDraw.Draw(outline).rounded_rectangle(box, random.randint(10, 200), 255)
    paper = random.choice(("white", "white", "white", "#eeeeee", colour(random)))
    image = Image.new("RGB", (random.randint(500, 600), 520), paper)
    image.paste(piece, ((image.width - size[0]) // 2, (image.height - size[1]) // 2), outline)
    return image


def screenshot(photos: Photos, random: Random) -> Image.Image:
    """A post or a chat on a phone."""
    width, height = 420, random.randint(520, 860)
    paper, ink = random.choice((("white", "black"), ("white", "black"), ("#15181c", "white"), ("#ece5dd", "black")))
    image = Image.new("RGB", (width, height), paper)
    draw, accent = ImageDraw.Draw(image), colour(random)
    draw.rectangle((0, 0, width, 64), random.choice((paper, accent)))
    for left in (0, 160, 320):
        write(image, words(random, 1), (left, 2, left + 100, 18), random, ink)
    write(image, words(random, 2).title(), (100, 28, 320, 54), random, ink)
    is_chat, top = random.random() < 0.4, 74
    if not is_chat:
        draw.ellipse((10, top, 50, top + 40), accent)
        write(image, words(random, 12), (60, top, width, top + 50), random, ink)
        photo = ImageOps.fit(photos[0], (random.choice((width, width - 30)), random.randint(240, 440)))
        image.paste(photo, ((width - photo.width) // 2, top + 60))
        top += photo.height + 70
    while top < height:
        tall, left = random.randint(30, 80), random.choice((10, 130)) if is_chat else 10
        box = (left, top, left + (280 if is_chat else 400), top + tall)
        if is_chat:
            draw.rounded_rectangle(box, 14, accent if left > 10 else "#b8bcc2")
        write(image, words(random, tall // 7), box, random, ink)
        top += tall + 12
    return image


def collage(photos: Photos, random: Random) -> Image.Image:
    width, height = random.choice(((600, 600), (600, 600), (600, 400), (480, 640)))
    image = Image.new("RGB", (width, height), random.choice(("white", "white", "black")))
    gap, upright = random.choice((0, 0, 2, 4, 8)), random.random() < 0.5
    strips = random.choice(((1, 1), (1, 1), (1, 2), (2, 1), (2, 2), (2, 2), (1, 1, 1), (3, 3, 3), (2, 3)))
    for strip, count in enumerate(strips):
        for cell in range(count):
            spans = [(strip / len(strips), 1 / len(strips)), (cell / count, 1 / count)]
            (left, across), (top, down) = spans if upright else spans[::-1]
            photo = photos[(sum(strips[:strip]) + cell) % len(photos)]
            size = (round(across * width) - gap, round(down * height) - gap)
            tile = ImageOps.fit(photo, size, bleed=random.uniform(0, 0.2))
            image.paste(tile, (round(left * width) + gap // 2, round(top * height) + gap // 2))
    return image


SYNTHETIC_SPAM: dict[str, Callable[[Photos, Random], Image.Image]] = {
    "captioned": captioned,
    "advert": advert,
    "screenshot": screenshot,
    "graphic": graphic,
    "collage": collage,
    "broadcast": broadcast,
}
