"""The reduced copies of a picture that the features share."""

from dataclasses import dataclass

import cv2
import numpy as np

from ranking.vision.scale import fit, resize

# A process a core does more than threads within a picture.
cv2.setNumThreads(1)

# Sharpness is judged at about the size at which a picture is published, so that a large one is not held to more.
VIEWING_SIZE = 800
SMALL_SIZE = (240, 180)  # the paper's
MIN_SIDE = 32


@dataclass(frozen=True)
class Views:
    rgb: np.ndarray
    grey: np.ndarray  # within VIEWING_SIZE, in the picture's own shape
    small: np.ndarray  # SMALL_SIZE, like the two below
    small_grey: np.ndarray
    small_hsv: np.ndarray
    shades: np.ndarray  # the share of pixels at each grey level

    @classmethod
    def of(cls, rgb: np.ndarray) -> "Views":
        rgb = _enlarged(rgb)
        viewed = _enlarged(fit(rgb, VIEWING_SIZE, VIEWING_SIZE))
        small = resize(viewed, *SMALL_SIZE)
        grey, small_grey = (cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) for pixels in (viewed, small))
        shades = cv2.calcHist([small_grey], [0], None, [256], [0, 256]).ravel() / small_grey.size
        return cls(rgb, grey, small, small_grey, cv2.cvtColor(small, cv2.COLOR_RGB2HSV), shades)


def _enlarged(rgb: np.ndarray) -> np.ndarray:
    """Icons and slivers are stretched to a size at which every filter has room."""
    rows, columns = rgb.shape[:2]
    return resize(rgb, max(columns, MIN_SIDE), max(rows, MIN_SIDE))
