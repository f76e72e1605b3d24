"""The embedding: one pass of DINOv2-small over about 120 patches of a picture."""

import math
from functools import cache

import numpy as np

from ranking.vision import engine, weights

PATCH = 14
# Rows and columns. A picture takes the grid nearest its shape, and so keeps its proportions at an even cost.
GRIDS = ((7, 16), (8, 14), (9, 13), (10, 12), (11, 11), (12, 10), (13, 9), (14, 8), (16, 7))


def embed(rgb: np.ndarray) -> np.ndarray:
    return _session().run(None, feed(rgb))[0].ravel().astype(np.float16)


def feed(rgb: np.ndarray) -> dict[str, np.ndarray]:
    """The graph's inputs: the patches, and their places in its table of positions, which lists each grid in turn."""
    shape = rgb.shape[0] / rgb.shape[1]
    rows, columns = min(GRIDS, key=lambda grid: abs(math.log(grid[0] / grid[1] / shape)))
    start = sum(map(math.prod, GRIDS[: GRIDS.index((rows, columns))]))
    return {
        "patches": engine.patches(rgb, rows, columns, PATCH),
        "places": np.arange(start, start + rows * columns, dtype=np.int64),
    }


@cache
def _session() -> engine.onnxruntime.InferenceSession:
    weights.prepare()
    return engine.session(weights.network_path())
