"""Two miniatures laid exactly over each other, and compared cell by cell."""

from dataclasses import dataclass

import cv2
import numpy as np

CELL = 10  # pixels a side
FAINT = 1.5  # grey levels of detail, under which a cell shows only noise
MIN_TRACKS = 8


@dataclass(frozen=True)
class Overlay:
    """The arrays after `matrix` hold one value for each cell of the first miniature."""

    matrix: np.ndarray  # from the first's pixels to the second's, after fine adjustment
    shared: np.ndarray  # whether the second reaches the cell
    detail: np.ndarray  # grey levels of detail in the first, and in the second
    correlation: np.ndarray
    drift: float  # pixels by which regions stay out of place, however the whole is adjusted


def overlay(first: np.ndarray, second: np.ndarray, matrix: np.ndarray) -> Overlay | None:
    """None if too little lines up to adjust by. `first` should be the one that shows the shared part smaller."""
    scale = abs(np.linalg.det(matrix[:, :2])) ** 0.5
    second = second.astype(np.float32)
    if scale > 1.2:
        second = cv2.GaussianBlur(second, (0, 0), 0.5 * (scale**2 - 1) ** 0.5)
    ours = _detail(first.astype(np.float32))
    rows, columns = first.shape[0] // CELL, first.shape[1] // CELL
    centres = (np.dstack(np.meshgrid(np.arange(columns), np.arange(rows))) * CELL + (CELL - 1) / 2).astype(np.float32)
    placed = cv2.transform(centres, matrix)
    margin = scale * CELL * 0.6
    shared = ((placed > margin) & (placed < np.subtract(second.shape[::-1], margin))).all(axis=2)
    if shared.sum() < MIN_TRACKS:
        return None

    theirs = _detail(_warp(second, matrix, first.shape))
    correlation, detail = _compare(ours, theirs)
    tracked = shared & (correlation > 0.4) & (detail.min(axis=0) > FAINT)
    spots = centres[tracked]
    if len(spots) < max(MIN_TRACKS, 0.1 * shared.sum()):
        return None
    criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 5, 0.03)
    moved, _, _ = cv2.calcOpticalFlowPyrLK(
        _even(ours), _even(theirs), spots, spots.copy(), winSize=(12, 12), maxLevel=0, criteria=criteria
    )
    adjustment, _ = cv2.estimateAffine2D(spots, moved, ransacReprojThreshold=0.5, maxIters=200, confidence=0.9999)
    if adjustment is None:
        return None
    drift = _drift(moved - cv2.transform(spots[None], adjustment)[0], tracked)
    matrix = matrix @ np.vstack([adjustment, [0, 0, 1]])
    correlation, detail = _compare(ours, _detail(_warp(second, matrix, first.shape)))
    return Overlay(matrix, shared, detail, correlation, drift)


def _drift(misses: np.ndarray, tracked: np.ndarray) -> float:
    """Tracking errors point every way and cancel among neighbours. Parallax moves whole regions together."""
    field = np.zeros((*tracked.shape, 3), np.float32)
    field[tracked] = np.column_stack([misses.clip(-1, 1), np.ones(len(misses))])
    sums = cv2.boxFilter(field, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT)[tracked]
    return float(np.mean(np.hypot(sums[:, 0], sums[:, 1]) / np.maximum(sums[:, 2], 5)))


def _warp(grey: np.ndarray, matrix: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(grey, matrix, shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _detail(grey: np.ndarray) -> np.ndarray:
    """Without the finest grain, which compression changes, or the broad tones, which filters do."""
    return cv2.GaussianBlur(grey, (5, 5), 0.9) - cv2.blur(grey, (7, 7))


def _even(detail: np.ndarray) -> np.ndarray:
    """At one contrast throughout, as tracking assumes that brightness is kept."""
    return cv2.convertScaleAbs(detail / (cv2.blur(np.abs(detail), (11, 11)) + 0.5), alpha=30, beta=128)


def _cells(values: np.ndarray) -> np.ndarray:
    rows, columns = values.shape[0] // CELL, values.shape[1] // CELL
    return cv2.resize(values[: rows * CELL, : columns * CELL], (columns, rows), interpolation=cv2.INTER_AREA)


def _compare(ours: np.ndarray, theirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    detail = np.sqrt([_cells(ours * ours), _cells(theirs * theirs)])
    return _cells(ours * theirs) / (detail[0] * detail[1] + 1e-3), detail
