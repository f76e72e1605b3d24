"""Sharpness, noise, compression and exposure, from pixels far finer than the backbone sees."""

import math

import cv2
import numpy as np

from ranking.vision.scale import resize
from ranking.vision.views import Views

TILES = 8  # a side
# A long lens leaves most of a good photograph soft, so sharpness is read from the best few tiles.
SHARPEST_TILES = 8
FLATTEST_TILES = 15
JPEG_BLOCK = 8
NATIVE_CROP = 256


def measure(views: Views) -> dict[str, float]:
    grey = views.grey
    half = resize(grey, grey.shape[1] // 2, grey.shape[0] // 2)
    quarter = resize(half, half.shape[1] // 2, half.shape[0] // 2)
    laplacian = cv2.Laplacian(grey, cv2.CV_16S)
    fine = _tiles(laplacian)
    middle, coarse = (_tiles(cv2.Laplacian(level, cv2.CV_16S)) for level in (half, quarter))
    dark, bright = np.searchsorted(views.shades.cumsum(), [0.02, 0.98]) / 255
    return {
        "focus": float(cv2.meanStdDev(laplacian)[1].item() ** 2),
        "detail": math.log(_best(fine)),
        "coarse_detail": math.log(_best(middle)),
        # As ratios between scales, these two do not depend on the contrast of the scene.
        "crispness": math.log(_best(fine) / _best(coarse)),
        "coarse_crispness": math.log(_best(middle) / _best(coarse)),
        "steadiness": _steadiness(half),
        # Where the scene has least to show, what is left at the finest scale is grain.
        "noise": math.log(np.sort(fine[np.argsort(coarse)[:FLATTEST_TILES]])[FLATTEST_TILES // 2]),
        "blockiness": _blockiness(views.rgb),
        "highlights": float(bright),
        "contrast": float(bright - dark),
        "burnt": float(views.shades[246:].sum()),
    }


def _tiles(response: np.ndarray) -> np.ndarray:
    """The mean size of a filter's response in each tile."""
    rows, columns = (side // TILES for side in response.shape)
    corners = cv2.integral(cv2.convertScaleAbs(response))[::rows, ::columns][: TILES + 1, : TILES + 1]
    totals = corners[1:, 1:] - corners[1:, :-1] - corners[:-1, 1:] + corners[:-1, :-1]
    return totals.ravel() / (rows * columns) + 0.1


def _best(tiles: np.ndarray) -> float:
    return float(np.sort(tiles)[-SHARPEST_TILES:].mean())


def _steadiness(grey: np.ndarray) -> float:
    """Camera shake smears one direction only: the curvature against the slope, in the direction that has least."""
    centre = grey[1:-1, 1:-1]
    lines = [
        (grey[1:-1, :-2], grey[1:-1, 2:]),
        (grey[:-2, 1:-1], grey[2:, 1:-1]),
        (grey[:-2, :-2], grey[2:, 2:]),
        (grey[:-2, 2:], grey[2:, :-2]),
    ]
    ratios = [(cv2.norm(centre, before) ** 2 + 1) / (cv2.norm(before, after) ** 2 + 4) for before, after in lines]
    return math.log(min(ratios))


def _blockiness(rgb: np.ndarray) -> float:
    """How much more the middle of the picture changes across JPEG's grid than within it."""
    top, left = (max(0, side - NATIVE_CROP) // 2 for side in rgb.shape[:2])
    crop = cv2.cvtColor(rgb[top : top + NATIVE_CROP, left : left + NATIVE_CROP], cv2.COLOR_RGB2GRAY)
    ratios = []
    for grey in (crop, cv2.transpose(crop)):
        # Capped, so that the scene's own edges do not drown the faint steps.
        steps = np.minimum(cv2.absdiff(grey[1:], grey[:-1]), 8).mean(axis=1)
        phases = steps[: len(steps) // JPEG_BLOCK * JPEG_BLOCK].reshape(-1, JPEG_BLOCK).mean(axis=0) + 0.05
        ratios.append(phases.max() / phases.mean())
    return math.log(min(ratios))
