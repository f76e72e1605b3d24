"""Whether two pictures are copies of one another: line them up, then see whether the same detail lies in both."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ranking.learning import alignment
from ranking.learning.overlay import CELL, FAINT, Overlay, overlay
from ranking.vision.fingerprint import Fingerprint

AGREEING = 0.7  # the correlation from which a cell shows the same thing in both
MIN_AGREEMENT = 0.55  # share of detailed cells; captions and banners may hide the rest
MIN_MIDDLE = 0.8  # correlation in the middle, where the subject is and captions are not
MIN_MIDDLE_PASTED = 0.45  # the same, where what differs was laid over one of the two
MAX_DRIFT = 0.22  # pixels; more is the parallax between two shots
MIN_SHARED = 0.2  # of each picture's area or detail, that the two must have in common
SEAM = 0.5  # share of a line along which the tone must jump
_AROUND = np.array([1, 1, 1, 1, 1, 0, 0, 0, 1, 1, 1, 1, 1]) / 10


@dataclass(eq=False)
class Likeness(Fingerprint):
    """A fingerprint, ready to be compared many times."""

    @cached_property
    def landmarks(self) -> alignment.Landmarks:
        return alignment.Landmarks.of(self)


def agreement(first: Likeness, second: Likeness) -> float:
    """Zero unless they are copies, and otherwise nearer to one the more alike they are."""
    if not (first.is_current and second.is_current):
        return 0
    if first.data > second.data:  # so that the answer cannot depend on which came first
        first, second = second, first
    for matrix in alignment.by_landmarks(first.landmarks, second.landmarks):
        if score := _judge(first.miniature, second.miniature, matrix):
            return score
    if ((first.layouts[0] ^ second.layouts[0]) % 2**64).bit_count() <= 12:
        return _judge(first.miniature, second.miniature, alignment.by_frame(first.miniature, second.miniature))
    return 0


def _judge(first: np.ndarray, second: np.ndarray, matrix: np.ndarray) -> float:
    if not _is_edit(matrix, slack=0.08):
        return 0
    if abs(np.linalg.det(matrix[:, :2])) < 1:
        first, second, matrix = second, first, cv2.invertAffineTransform(matrix)
    laid = overlay(first, second, matrix)
    if laid is None or laid.drift > MAX_DRIFT or not _is_edit(laid.matrix, slack=0.02):
        return 0
    # The second shows the shared part larger, so it is the first that may have too little in common.
    if max(laid.shared.mean(), laid.detail[0][laid.shared].sum() / laid.detail[0].sum()) < MIN_SHARED:
        return 0

    detailed = laid.shared & ((laid.detail.min(axis=0) > FAINT) | (laid.detail.max(axis=0) > 2 * FAINT))
    agreeing = detailed & (laid.correlation > AGREEING)
    if agreeing.sum() < max(15, MIN_AGREEMENT * detailed.sum()):
        return 0
    pasted = _is_pasted(laid, agreeing, detailed & ~agreeing)
    if _middle(laid) < (MIN_MIDDLE_PASTED if pasted else MIN_MIDDLE):
        return 0

    spots = (np.argwhere(agreeing)[:, ::-1].astype(np.float32) + 0.5) * CELL
    if _is_panel(first, spots) or _is_panel(second, cv2.transform(spots[None], laid.matrix)[0]):
        return 0
    return float(laid.correlation[detailed].clip(0, 1).mean())


def _is_edit(matrix: np.ndarray, slack: float) -> bool:
    """Editors scale, turn and flip a picture, or squash it along its sides. Only a new viewpoint skews it."""
    linear = matrix[:, :2]
    longest, shortest = np.linalg.svd(linear, compute_uv=False)
    if not (shortest > 0.3 and longest < 3.3 and longest < 2.5 * shortest):
        return False
    upright = min(np.abs(np.diag(linear)).max(), np.abs(np.diag(linear[::-1])).max()) < slack * longest
    return bool(upright or longest < (1 + 1.5 * slack) * shortest)


def _middle(laid: Overlay) -> float:
    """Faint cells count here, since two dark or foggy frames under one banner differ in nothing else."""
    rows, columns = np.nonzero(laid.shared)
    down, across = ((index - index.min() + 0.5) / (np.ptp(index) + 1) for index in (rows, columns))
    inside = (np.abs(down - 0.5) < 0.24) & (np.abs(across - 0.5) < 0.36)
    cells = rows[inside], columns[inside]
    weights = np.minimum(laid.detail.max(axis=0)[cells], 4) ** 2
    return float(weights @ laid.correlation[cells] / (weights.sum() + 4))


def _is_pasted(laid: Overlay, agreeing: np.ndarray, differing: np.ndarray) -> bool:
    """Lettering or a sticker adds detail to one side. A subject that moved between shots leaves as much as it gains."""
    if not differing.any():
        return False
    excess = np.log2((laid.detail[0] + 0.5) / (laid.detail[1] + 0.5))
    excess = excess[differing] - np.median(excess[agreeing])
    return bool(abs(excess.clip(-1, 1).mean()) > 0.45)


def _is_panel(grey: np.ndarray, spots: np.ndarray) -> bool:
    """Whether a straight seam divides the matching spots from some other picture, as in a collage.

    Size alone cannot tell: one of two panels is half of a collage, and a crop can be half of its original.
    """
    for pixels, places in ((grey, spots[:, 1]), (grey.T, spots[:, 0])):
        length = len(pixels)
        start, end = np.sort(places)[[len(places) // 12, -1 - len(places) // 12]]
        lines = np.arange(round(0.27 * length), round(0.73 * length))
        lines = lines[(lines < start + CELL / 2) | (lines > end - CELL / 2)]
        if not len(lines):
            continue
        steps = cv2.absdiff(pixels[2:], pixels[:-2]).astype(np.float32)
        usual = cv2.sepFilter2D(steps, -1, np.ones(1), _AROUND)
        for line in lines[(steps[lines - 1] > 2 * usual[lines - 1] + 4).mean(axis=1) > SEAM]:
            beyond = steps[: line - 5] if line < start + CELL / 2 else steps[line + 3 :]
            # A page or a banner is blank between its letters.
            if np.mean(beyond > 1) > 0.4:
                return True
    return False
