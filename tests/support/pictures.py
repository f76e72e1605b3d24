"""Made-up picture files. One seed at another size or quality is a copy; another seed is another picture."""

import io
from functools import lru_cache

import cv2
import numpy as np
from PIL import Image

WIDTH, HEIGHT = 480, 320


@lru_cache(maxsize=512)
def photo(seed, size=(WIDTH, HEIGHT), quality=90, format="JPEG"):
    """A hillside under cloud, natural enough for the starter model to keep it as a photograph."""
    random = np.random.default_rng(seed)
    relief, leaves = _noise(random, 0.9, 4), _noise(random, 0.15, 16).clip(-2, 2)
    bare = 1 / (1 + np.exp(-2.1 * _noise(random, 0.74, 4)))
    light = np.tanh(1.3 * (np.roll(relief, 1, 0) - relief))
    rock = random.uniform(0.85, 1.15) * np.float32([149, 149, 137]) * (1 + 0.38 * light)
    scrub = random.uniform(0.8, 1.2) * np.float32([66, 73, 31]) * (1 + 0.42 * leaves)
    below = np.arange(HEIGHT, dtype=np.float32)[:, None, None] - random.uniform(55, 103) - 29 * _noise(random, 0.73)[9]
    ground = _mix(_mix(scrub, rock, bare), np.float32([150, 165, 180]), 0.58 * np.exp(-below.clip(0) / 85))
    sky = _mix(np.float32([135, 165, 205]), 212, (0.92 + 0.1 * _noise(random, 1)).clip(0, 1))
    canvas = cv2.GaussianBlur(_mix(sky, ground, below.clip(0, 1)), (0, 0), 0.66)
    return _encode(canvas + random.normal(0, 3.4, (HEIGHT, WIDTH, 1)), size, quality, format)


def drawing(seed, size=(WIDTH, HEIGHT), quality=90, format="JPEG"):
    """Coloured polygons, which the model sets aside. The 0.1.0 fixture holds these, so they cannot change."""
    random = np.random.default_rng(seed)
    canvas = cv2.resize(random.uniform(40, 215, (4, 5, 3)), (480, 320), interpolation=cv2.INTER_CUBIC)
    for _ in range(40):
        corners = random.integers((0, 0), (480, 320)) + random.integers(-45, 45, (4, 2))
        cv2.fillPoly(canvas, [corners.astype(np.int32)], random.uniform(0, 255, 3).tolist())
    canvas = cv2.GaussianBlur(canvas, (0, 0), 0.7) + random.normal(0, 5, (320, 480, 1))
    return _encode(canvas, size, quality, format)


def _noise(random, smoothness, cells=2):
    """Standardised fractal noise, from this many cells across down to single pixels."""
    total = np.zeros((HEIGHT, WIDTH), np.float32)
    while cells < WIDTH:
        coarse = random.standard_normal((max(2, cells * HEIGHT // WIDTH), cells), np.float32)
        total += cv2.resize(coarse, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC) / cells**smoothness
        cells *= 2
    return ((total - total.mean()) / total.std())[..., None]


def _mix(first, second, share):
    return first * (1 - share) + second * share


def _encode(canvas, size, quality, format):
    out = io.BytesIO()
    Image.fromarray(canvas.clip(0, 255).astype(np.uint8)).resize(size).save(out, format, quality=quality)
    return out.getvalue()


def doctored(seed, size=(WIDTH, HEIGHT)):
    """A copy of `photo(seed)` with a block pasted into its lower left, from 15% to 30% across."""
    image = Image.open(io.BytesIO(photo(seed, size)))
    block = Image.open(io.BytesIO(drawing(seed))).resize((size[0] * 15 // 100, size[1] // 5))
    image.paste(block, (size[0] * 15 // 100, size[1] * 3 // 5))
    return _encode(np.asarray(image), size, 90, "JPEG")


def page_of_text():
    """Plainly no photograph."""
    canvas = np.full((HEIGHT, WIDTH, 3), 255, np.uint8)
    for line in range(1, 10):
        cv2.putText(canvas, f"SALE {line}0% OFF UMBRELLAS TODAY", (10, 33 * line), 0, 0.8, (0, 0, 0), 2)
    return _encode(canvas, (WIDTH, HEIGHT), 90, "PNG")
