"""Where two copies of a picture differ, once one is laid over the other and their tones are matched.

Stacking decides from grey miniatures, which are too coarse to show an editor a pasted face.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from ranking.vision.scale import fit

SIDE = 800
MIN_MATCHES = 12
# A region differs by this many grey levels, and by this many times what resizing and compression leave elsewhere.
MIN_DIFFERENCE, MIN_RATIO = 16, 5
MIN_AREA = 0.0004  # of the picture
MAX_REGIONS = 20


class Region(NamedTuple):
    """As shares of the first picture's sides."""

    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True, eq=False)
class Comparison:
    second: np.ndarray  # laid over the first, if it could be
    aligned: bool = False
    mirrored: bool = False
    shared: float = 0  # of the first, that the second covers
    beyond: float = 0  # of the second, that lies outside the first
    regions: list[Region] = field(default_factory=list)  # largest first


def compare(first: np.ndarray, second: np.ndarray) -> Comparison:
    first, second = fit(first, SIDE, SIDE), fit(second, SIDE, SIDE)
    matrix = _alignment(first, second)
    if matrix is None:
        return Comparison(second)
    size, area = first.shape[1::-1], np.linalg.det(matrix[:, :2])
    scale = abs(area) ** 0.5
    smooth = cv2.GaussianBlur(second, (0, 0), 0.4 / scale) if scale < 0.8 else second
    laid = cv2.warpAffine(smooth, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    covered = cv2.warpAffine(np.ones(second.shape[:2], np.uint8), matrix, size, flags=cv2.INTER_NEAREST)
    inside = cv2.erode(covered, np.ones((7, 7), np.uint8), borderValue=0) > 0
    if inside.mean() < 0.02:
        return Comparison(second)
    # Detail that only the sharper copy has is no difference.
    difference = _difference(first, laid, inside, blur=1.2 * max(1, scale))
    beyond = max(0, 1 - covered.sum() / abs(area) / second[..., 0].size)
    return Comparison(
        laid * covered[..., None], True, bool(area < 0), float(covered.mean()), beyond, _regions(difference, inside)
    )


def _alignment(first: np.ndarray, second: np.ndarray) -> np.ndarray | None:
    """From the second's pixels to the first's."""
    sift = cv2.SIFT.create(1500, contrastThreshold=0.02)
    ours, described = sift.detectAndCompute(cv2.cvtColor(first, cv2.COLOR_RGB2GRAY), None)
    grey = cv2.cvtColor(second, cv2.COLOR_RGB2GRAY)
    best, support = None, MIN_MATCHES - 1
    for mirrored in (False, True):
        theirs, others = sift.detectAndCompute(cv2.flip(grey, 1) if mirrored else grey, None)
        if min(len(ours), len(theirs)) < MIN_MATCHES:
            continue
        pairs = [a for a, b in cv2.BFMatcher().knnMatch(others, described, 2) if a.distance < 0.75 * b.distance]
        if len(pairs) < MIN_MATCHES:
            continue
        source = np.array([theirs[pair.queryIdx].pt for pair in pairs], np.float32)
        source[:, 0] = grey.shape[1] - 1 - source[:, 0] if mirrored else source[:, 0]
        target = np.array([ours[pair.trainIdx].pt for pair in pairs], np.float32)
        matrix, inliers = cv2.estimateAffine2D(source, target, ransacReprojThreshold=1.5)
        if matrix is not None and inliers.sum() > support and abs(np.linalg.det(matrix[:, :2])) > 0.01:
            best, support = matrix, inliers.sum()
    return best


def _difference(first: np.ndarray, second: np.ndarray, inside: np.ndarray, blur: float) -> np.ndarray:
    """In grey levels. A filter maps colours alike everywhere, so the colours that it explains do not count."""
    ours, theirs = (cv2.GaussianBlur(each.astype(np.float32), (0, 0), blur) for each in (first, second))
    # A copy in black and white, or with burnt-out lights, cannot explain the other but can be explained by it.
    return cv2.blur(np.minimum(_unexplained(ours, theirs, inside), _unexplained(theirs, ours, inside)), (5, 5))


def _unexplained(ours: np.ndarray, theirs: np.ndarray, inside: np.ndarray) -> np.ndarray:
    down, across = np.indices(inside.shape, np.float32) / np.array(inside.shape, np.float32)[:, None, None] - 0.5
    tones = theirs / 255
    grey = tones.mean(axis=2)
    terms = np.dstack([tones, tones**2, grey**3, np.ones_like(grey), grey * (down**2 + across**2)])
    rows, targets = terms[inside][::7], ours[inside][::7]
    unclipped = ((targets > 4) & (targets < 251)).all(axis=1)
    kept = unclipped = unclipped if unclipped.mean() > 0.2 else np.ones(len(rows), bool)
    for _ in range(4):  # so that what was pasted does not bend the fit
        weights = np.linalg.lstsq(rows[kept], targets[kept], rcond=None)[0]
        misses = np.abs(rows @ weights - targets).max(axis=1)
        kept = unclipped & (misses <= 2 * np.median(misses[unclipped]))
    # An edge that is a fraction of a pixel out of place, or a little softer, differs most where it is steepest.
    slack = 0.25 * cv2.morphologyEx(ours, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return (np.abs((terms @ weights).clip(0, 255) - ours) - slack).clip(0).max(axis=2) * inside


def _regions(difference: np.ndarray, inside: np.ndarray) -> list[Region]:
    height, width = difference.shape
    changed = (difference > max(MIN_DIFFERENCE, MIN_RATIO * np.median(difference[inside]))).astype(np.uint8)
    reach = max(3, max(height, width) // 40)
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(cv2.dilate(changed, np.ones((reach, reach), np.uint8)))
    areas = np.bincount(labels[changed > 0], minlength=count)
    largest = [label for label in np.argsort(-areas)[:MAX_REGIONS] if areas[label] >= MIN_AREA * changed.size]
    return [Region(*(boxes[label, :4] / [width, height, width, height]).round(4).tolist()) for label in largest]
