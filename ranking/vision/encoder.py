"""The deep embedding: SigLIP 2's unit vector for a picture, which lies near those of the phrases that describe it."""

from functools import cache

import numpy as np
from PIL import Image

from ranking.vision import engine, weights

GRID, PATCH = 14, 16


def embed(rgb: np.ndarray) -> np.ndarray:
    return load().run(None, feed(rgb))[0][0].astype(np.float16)


def feed(rgb: np.ndarray) -> dict[str, np.ndarray]:
    """The whole picture, squeezed into a square with the filter that the model was trained on."""
    square = Image.fromarray(rgb).resize((GRID * PATCH, GRID * PATCH), Image.Resampling.BILINEAR)
    return {"patches": engine.patches(np.asarray(square), GRID, GRID, PATCH)}


@cache
def load() -> engine.Session:
    return engine.session(weights.DEEP.prepare())
