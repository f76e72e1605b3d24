"""The embedding: one pass of DINOv2-small over about a hundred patches of a picture."""

import math
from functools import cache

import numpy as np

from ranking.vision import engine, weights
from ranking.vision.schema import GRIDS

PATCH = 14


def embed(rgb: np.ndarray) -> np.ndarray:
    return look(rgb)[0]


def look(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The embedding, and a vector for each patch, in rows and columns."""
    embedding, patches = load().run(None, feed(rgb))
    return embedding.ravel().astype(np.float16), patches.reshape(*_grid(rgb), -1)


def feed(rgb: np.ndarray) -> dict[str, np.ndarray]:
    """The graph's inputs: the patches, and their places in its table of positions, which lists each grid in turn."""
    rows, columns = _grid(rgb)
    start = sum(map(math.prod, GRIDS[: GRIDS.index((rows, columns))]))
    return {
        "patches": engine.patches(rgb, rows, columns, PATCH),
        "places": np.arange(start, start + rows * columns, dtype=np.int64),
    }


def _grid(rgb: np.ndarray) -> tuple[int, int]:
    return min(GRIDS, key=lambda grid: abs(math.log(grid[0] / grid[1] * rgb.shape[1] / rgb.shape[0])))


@cache
def load() -> engine.Session:
    return engine.session(weights.QUICK.prepare())
