"""Where the picture proper lies, inside any border, letterbox or page around it."""

import cv2
import numpy as np

from ranking.vision.scale import fit

Box = tuple[slice, slice]

SIDE = 256
PAGE_SHARE = 0.03  # of all pixels, that must have one grey for it to be a page, bar or border
MIN_BLOCK = 0.06  # of all pixels


def content_box(grey: np.ndarray) -> Box:
    """Rows and columns of `grey`. All of them, unless the picture sits on a plain ground."""
    small = fit(grey, SIDE, SIDE)
    left, top, width, height = _inside(small) or (0, 0, small.shape[1], small.shape[0])
    down, across = grey.shape[0] / small.shape[0], grey.shape[1] / small.shape[1]
    return (
        slice(round(top * down), round((top + height) * down)),
        slice(round(left * across), round((left + width) * across)),
    )


def _inside(grey: np.ndarray) -> tuple[int, int, int, int] | None:
    if not (greys := _page_greys(grey)).any():
        return None
    # A photo has those greys too, but seldom for long in a straight line.
    page = cv2.LUT(grey, greys)
    page = _open(page, 1, 9) | _open(page, 9, 1)
    ink = 1 - page
    # Lines of text have the page between them, so opening wipes them out and leaves pictures.
    outlines, _ = cv2.findContours(_open(ink, 9, 9), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    blocks = [outline for outline in outlines if _is_block(outline)]
    largest = max(map(cv2.contourArea, blocks), default=0)
    if largest < MIN_BLOCK * grey.size:
        return None
    # Every sizeable block is kept, so that a collage stays whole.
    x, y, width, height = cv2.boundingRect(np.vstack([b for b in blocks if cv2.contourArea(b) >= 0.15 * largest]))
    inked = cv2.countNonZero(ink) - cv2.countNonZero(ink[y : y + height, x : x + width])
    return (x, y, width, height) if inked < 0.45 * (grey.size - width * height) else None


def _page_greys(grey: np.ndarray) -> np.ndarray:
    """One for each of the 256 greys that is at or beside a spike in the histogram, and zero for the rest."""
    counts = cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel()
    at, around = (np.convolve(counts, np.ones(width), "same") for width in (3, 13))
    spikes = (at > PAGE_SHARE * grey.size) & (at > 0.65 * around)
    return (np.convolve(spikes, np.ones(5), "same") > 0).astype(np.uint8)


def _open(mask: np.ndarray, rows: int, columns: int) -> np.ndarray:
    return cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones((rows, columns), np.uint8))


def _is_block(outline: np.ndarray) -> bool:
    """Not a toolbar or a rule."""
    width, height = cv2.boundingRect(outline)[2:]
    return max(width, height) <= 5 * min(width, height)
