"""Where the picture proper lies, inside any border, letterbox or page around it."""

import cv2
import numpy as np

from ranking.vision.scale import fit

Box = tuple[slice, slice]

SIDE = 256
PAGE_SHARE = 0.06  # of all pixels, that must have one grey for it to be a page or border
TOLERANCE = 3


def content_box(grey: np.ndarray) -> Box:
    """Rows and columns of `grey`. All of them, unless the picture sits on a plain ground."""
    small = fit(grey, SIDE, SIDE)
    top, left, (height, width) = 0, 0, small.shape
    for _ in range(2):  # a card on a page, or a frame within a letterbox
        inner = _inside(small[top : top + height, left : left + width])
        if inner is None:
            break
        left, top, width, height = left + inner[0], top + inner[1], inner[2], inner[3]
    if _is_plain(small[top : top + height, left : left + width]):
        top, left, (height, width) = 0, 0, small.shape
    down, across = grey.shape[0] / small.shape[0], grey.shape[1] / small.shape[1]
    return (
        slice(round(top * down), round((top + height) * down)),
        slice(round(left * across), round((left + width) * across)),
    )


def _inside(grey: np.ndarray) -> tuple[int, int, int, int] | None:
    counts = cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel()
    rim = np.bincount(np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]]), minlength=256)
    page = int(np.argmax(counts * (rim + 0.01 * rim.sum())))
    if counts[max(0, page - 1) : page + 2].sum() < PAGE_SHARE * grey.size:
        return None
    ink = cv2.bitwise_not(cv2.inRange(grey, np.array(page - TOLERANCE), np.array(page + TOLERANCE)))
    # Lines of text have the page between them, so opening wipes them out and leaves pictures.
    solid = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))
    outlines, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    blocks = [outline for outline in outlines if _is_block(outline)]
    largest = max(map(cv2.contourArea, blocks), default=0)
    if largest < 0.08 * grey.size:
        return None
    # Every sizeable block is kept, so that a collage stays whole.
    x, y, width, height = cv2.boundingRect(np.vstack([b for b in blocks if cv2.contourArea(b) >= 0.15 * largest]))
    outside = grey.size - width * height
    inked = cv2.countNonZero(ink) - cv2.countNonZero(ink[y : y + height, x : x + width])
    return (x, y, width, height) if outside and inked < 0.45 * outside else None


def _is_plain(grey: np.ndarray) -> bool:
    """An app's header is a solid block too, but one that says nothing of the page under it."""
    counts = cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel()
    return bool(np.convolve(counts, np.ones(5)).max() > 0.6 * grey.size)


def _is_block(outline: np.ndarray) -> bool:
    """Not a toolbar or a rule."""
    width, height = cv2.boundingRect(outline)[2:]
    return max(width, height) <= 5 * min(width, height)
