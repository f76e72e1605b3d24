"""Frontal faces, by OpenCV's Haar cascade."""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from ranking.vision.scale import fit

SEARCH_SIZE = 200


def centres(grey: np.ndarray) -> list[tuple[float, float]]:
    """The centre of each face, as shares of the width and height."""
    small = fit(grey, SEARCH_SIZE, SEARCH_SIZE)
    rows, columns = small.shape
    boxes = _cascade().detectMultiScale(small, scaleFactor=1.3, minNeighbors=2)
    return [((x + width / 2) / columns, (y + height / 2) / rows) for x, y, width, height in boxes]


@cache
def _cascade() -> cv2.CascadeClassifier:
    return cv2.CascadeClassifier(str(Path(cv2.__file__).parent / "data" / "haarcascade_frontalface_alt2.xml"))
