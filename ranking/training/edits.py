"""Changes that leave a photograph a photograph: reframing, harmless marks, and damage."""

from collections.abc import Callable
from io import BytesIO
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageFilter, ImageOps

from ranking.training import text_overlay

Edit = Callable[[Image.Image, Random], Image.Image]
SHAPES = (1, 1, 1, 4 / 3, 3 / 2, 16 / 9, 3 / 4)


def jpeg(image: Image.Image, quality: int) -> bytes:
    file = BytesIO()
    image.save(file, "JPEG", quality=quality)
    return file.getvalue()


def reframed(image: Image.Image, random: Random) -> Image.Image:
    """A shape and size that say nothing of where the picture came from."""
    shape, side = random.choice(SHAPES), random.randint(320, 620)
    size = (side, round(side / shape)) if shape >= 1 else (round(side * shape), side)
    scale = min(1, image.width / size[0], image.height / size[1])
    size = (round(size[0] * scale), round(size[1] * scale))
    image = ImageOps.fit(image, size, Image.Resampling.LANCZOS, centering=(random.uniform(0.3, 0.7), 0.4))
    # Much of the press set is black and white, which must not be enough to pass for it.
    if random.random() < 0.1:
        image = image.convert("L").convert("RGB")
    return ImageOps.mirror(image) if random.random() < 0.3 else image


def squared(image: Image.Image, random: Random) -> Image.Image:
    """The one frame in which the benchmark compares a newspaper's photographs with tweets."""
    return ImageOps.fit(image, (448, 448), Image.Resampling.LANCZOS)


def marked(image: Image.Image, random: Random) -> Image.Image:
    """A photographer's credit or an app's border, neither of which makes it spam."""
    image = reframed(image, random)
    if random.random() < 0.6:
        width, height = image.size
        left = random.choice((0.01, 0.7)) * width
        box = (left, height * 0.93, left + width * 0.28, height * 0.99)
        text_overlay.write(image, text_overlay.words(random, 2), box, random, "white")
        return image
    thin = random.randint(4, 24)
    border = random.choice(((thin, thin), (0, image.height // 7), (image.width // 7, 0)))
    return ImageOps.expand(image, border, random.choice(("white", "black")))


def blurred(image: Image.Image, random: Random) -> Image.Image:
    return image.filter(ImageFilter.GaussianBlur(0.7 * 6 ** random.random()))


def slightly_blurred(image: Image.Image, random: Random) -> Image.Image:
    """By just enough to see."""
    return image.filter(ImageFilter.GaussianBlur(1))


def shaken(image: Image.Image, random: Random) -> Image.Image:
    length = random.randrange(5, 19, 2)
    streak = np.zeros((length, length), np.float32)
    streak[length // 2] = 1
    turn = cv2.getRotationMatrix2D((length // 2, length // 2), random.uniform(0, 180), 1)
    kernel = cv2.warpAffine(streak, turn, (length, length))
    return Image.fromarray(cv2.filter2D(np.asarray(image), -1, kernel / kernel.sum()))


def noisy(image: Image.Image, random: Random) -> Image.Image:
    shape = (image.height, image.width, random.choice((1, 3)))
    grain = np.random.default_rng(random.getrandbits(32)).standard_normal(shape, np.float32) * random.uniform(8, 28)
    return Image.fromarray(np.clip(np.asarray(image) + grain, 0, 255).astype(np.uint8))


def badly_exposed(image: Image.Image, random: Random) -> Image.Image:
    gain = random.choice((random.uniform(0.15, 0.45), random.uniform(1.9, 3.2)))
    return image.point(lambda value: min(255, round(value * gain)))


def compressed(image: Image.Image, random: Random) -> Image.Image:
    return Image.open(BytesIO(jpeg(image, random.randint(5, 22))))


DAMAGE: dict[str, Edit] = {
    "blur": blurred,
    "slight blur": slightly_blurred,
    "shake": shaken,
    "noise": noisy,
    "exposure": badly_exposed,
    "compression": compressed,
}
