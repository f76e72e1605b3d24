"""What tells a made-up image from a photograph: section 5.2 of Marcelino et al. (2018), and the marks of a layout."""

import cv2
import numpy as np

from ranking.vision.views import Views

# The paper's settings, for a picture of 240 x 180 pixels.
DOMINANT_PIXELS = 600
LINE_PIXELS = 20
CORNER_SHARE = 0.1801
HARD_TRANSITION = 8 * 3 * 255 / 4


def measure(views: Views) -> dict[str, float]:
    distances = _colour_distances(views.small)
    transitions, hard = (np.count_nonzero(distances > least) / distances.size for least in (0, HARD_TRANSITION))
    cells = cv2.calcHist([views.small_hsv], [0, 1, 2], None, [8, 8, 8], [0, 180, 0, 256, 0, 256])
    edges = cv2.Canny(views.small_grey, 100, 200)
    response = cv2.cornerHarris(views.small_grey, 2, 3, 0.04)
    pixels = response.size
    return {
        "transitions": transitions,
        "hard_transitions": hard,
        "transition_ratio": hard / transitions if transitions else 0,
        "commonest_colour": _commonest(views.small) / pixels,
        "dominant_colours": int(np.count_nonzero(cells > DOMINANT_PIXELS)),
        "horizontal_lines": _lines(edges),
        "vertical_lines": _lines(cv2.transpose(edges)),
        "corners": np.count_nonzero(response > CORNER_SHARE * max(response.max(), 0)) / pixels,
        "seam_across": _seam(views.grey),
        "seam_down": _seam(cv2.transpose(views.grey)),
        "border": _border(views.small_grey),
        "pure_white": float(views.shades[251:].sum()),
        "pure_black": float(views.shades[:3].sum()),
    }


def _colour_distances(rgb: np.ndarray) -> np.ndarray:
    """For each inner pixel, its summed distance in RGB from its eight neighbours."""
    rows, columns = rgb.shape[0] - 2, rgb.shape[1] - 2
    total = np.zeros((rows, columns, 3), np.uint16)
    for top in range(3):
        for left in range(3):
            total += cv2.absdiff(rgb[1:-1, 1:-1], rgb[top : top + rows, left : left + columns])
    return total[..., 0] + total[..., 1] + total[..., 2]


def _commonest(rgb: np.ndarray) -> int:
    colours = np.sort(cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA).view(np.uint32), axis=None)
    return int(np.diff(np.flatnonzero(colours[1:] != colours[:-1]), prepend=-1, append=colours.size - 1).max())


def _lines(edges: np.ndarray) -> int:
    """Level runs of edge pixels: what a Hough transform finds at that one angle, without its search."""
    runs = cv2.erode(edges, np.ones((1, LINE_PIXELS), np.uint8), borderValue=(0,))
    return int(np.count_nonzero(runs[:, 1:] > runs[:, :-1]))


def _seam(grey: np.ndarray) -> float:
    """How much of its length the best inner row is a cut, where the change far exceeds that just beside it."""
    sampled = np.ascontiguousarray(grey[:, ::4])
    change = cv2.absdiff(sampled[2:], sampled[:-2])
    beside = cv2.min(change[:-6], change[6:])
    cut = cv2.subtract(change[3:-3], cv2.add(beside, beside)) > 8
    margin = len(cut) // 6
    return float(np.count_nonzero(cut[margin:-margin], axis=1).max() / cut.shape[1])


def _border(grey: np.ndarray) -> float:
    """The share of rows and columns that are one flat shade."""
    return sum(float(np.mean(np.ptp(grey, axis=axis) < 6)) for axis in (0, 1)) / 2
