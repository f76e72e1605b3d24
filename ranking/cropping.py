"""Where to crop a picture so that its faces and its subject stay."""

import cv2
import numpy as np

from ranking import faces
from ranking.learning.linear import unit
from ranking.vision import backbone
from ranking.vision.box import Box

CELLS = 96  # along each side of the map of what matters
FACES_WEIGHT = 3  # against 1 for the subject
# A face's map reaches this many patches from it, so that a crop leaves it room.
FACE_ROOM = 0.7
FREE_SHARE = 0.85  # of the subject, which a free crop keeps on each axis
FREE_MARGIN = 0.08
MIN_FREE_SIDE = 0.6


def importance(rgb: np.ndarray) -> np.ndarray:
    """A map that sums to 1. The subject is what looks least like the picture's edges."""
    patches = backbone.look(rgb)[1]
    units = unit(patches)
    edges = np.concatenate([units[0], units[-1], units[1:-1, 0], units[1:-1, -1]])
    # A third of the edge must be like it, since the subject often touches one side.
    unlike = 1 - np.quantile(units @ edges.T, 2 / 3, axis=2)
    subject = _normal(np.maximum(unlike - np.median(unlike), 0) ** 2 + 1e-6)
    found = faces.mask(patches).astype(np.float32)
    size = CELLS, CELLS
    weights = _normal(cv2.resize(subject.astype(np.float32), size, interpolation=cv2.INTER_LINEAR))
    if found.any():
        rows, columns = found.shape
        spread = cv2.resize(found, size, interpolation=cv2.INTER_NEAREST)
        room = cv2.GaussianBlur(spread, (0, 0), FACE_ROOM * CELLS / columns, sigmaY=FACE_ROOM * CELLS / rows)
        weights += FACES_WEIGHT * _normal(room)
    return _normal(weights)


def suggest(weights: np.ndarray, width: int, height: int, ratio: float | None) -> Box:
    """The largest box of this ratio of width to height or, with none, a box around what matters."""
    across, down = weights.sum(axis=0), weights.sum(axis=1)
    if ratio is None:
        size = _extent(across, width), _extent(down, height)
    else:
        size = max(1, min(width, round(height * ratio))), max(1, min(height, round(width / ratio)))
    return Box(_start(across, width, size[0]), _start(down, height, size[1]), *size)


def _extent(profile: np.ndarray, whole: int) -> int:
    first, last = np.searchsorted(profile.cumsum(), [(1 - FREE_SHARE) / 2, (1 + FREE_SHARE) / 2]) / CELLS
    return max(1, round(whole * float(np.clip(last - first + 2 * FREE_MARGIN, MIN_FREE_SIDE, 1))))


def _start(profile: np.ndarray, whole: int, length: int) -> int:
    """Of the windows that keep about the most, the one whose middle is nearest the middle of what it keeps."""
    borders = np.linspace(0, whole, CELLS + 1)
    starts = np.linspace(0, whole - length, CELLS)

    def within(values: np.ndarray) -> np.ndarray:
        before = np.concatenate([[0], values.cumsum()])
        return np.interp(starts + length, borders, before) - np.interp(starts, borders, before)

    kept = within(profile)
    middles = within(profile * (borders[1:] + borders[:-1]) / 2) / kept
    off_centre = np.abs(middles - starts - length / 2) / length
    return round(starts[np.argmax(kept - 0.1 * off_centre)])


def _normal(values: np.ndarray) -> np.ndarray:
    return values / values.sum()
