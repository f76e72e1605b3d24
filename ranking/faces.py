"""Faces, read off the backbone's patches, which already know one when they see it."""

from functools import cache

import cv2
import numpy as np

from ranking.learning import archive
from ranking.learning.linear import Linear
from ranking.vision.schema import VERSION
from ranking.vision.shipped import SHIPPED

HEAD = SHIPPED / "faces.npz"


def centres(patches: np.ndarray) -> list[tuple[float, float]]:
    """The centre of each face, as shares of the width and height. Faces far smaller than a patch go unseen."""
    rows, columns = patches.shape[:2]
    _background, *spots = cv2.connectedComponentsWithStats(mask(patches), connectivity=4)[3]
    return [((x + 0.5) / columns, (y + 0.5) / rows) for x, y in spots]


def mask(patches: np.ndarray) -> np.ndarray:
    """1 for each patch that shows a face."""
    return (head()(patches.reshape(-1, patches.shape[2])) > 0).reshape(patches.shape[:2]).astype(np.uint8)


@cache
def head() -> Linear:
    return archive.loads(Linear, HEAD.read_bytes(), analysis=VERSION)
