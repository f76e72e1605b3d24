"""Made-up pictures with enough detail to be told apart, and to be recognised after an edit."""

from functools import cache
from random import Random

import numpy as np
from PIL import Image, ImageDraw, ImageFilter


@cache
def scene(seed, size=(600, 400)):
    random = Random(seed)
    coarse = np.random.default_rng(seed).integers(20, 235, (size[1] // 24, size[0] // 24, 3), np.uint8)
    image = Image.fromarray(coarse).resize(size, Image.Resampling.BICUBIC)
    draw = ImageDraw.Draw(image, "RGBA")
    for _ in range(size[0] * size[1] // 1500):
        x, y = random.randrange(size[0]), random.randrange(size[1])
        corners = [(x + random.randint(-40, 40), y + random.randint(-40, 40)) for _ in range(3)]
        draw.polygon(corners, (*(random.randint(0, 210) for _ in range(3)), 170))
    return image.filter(ImageFilter.GaussianBlur(0.5))
