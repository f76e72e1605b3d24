"""Whether two pictures are copies of one another: line them up, then see whether the same detail lies in both."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ranking.learning import alignment
from ranking.learning.overlay import CELL, FAINT, Overlay, overlay
from ranking.vision.fingerprint import Fingerprint

AGREEING = 0.7  # the correlation from which a cell shows the same thing in both
# Captions may hide half of a picture, but the fewer cells agree, the larger a share of the detailed ones they must be.
CELLS, SHARES = (15, 70), (0.95, 0.5)
MIN_MIDDLE = 0.8  # correlation in the middle, where the subject is and captions are not, against the usual
MIN_MIDDLE_PASTED = 0.48  # the same, where what differs was laid over one of the two
MAX_DRIFT = 0.22  # pixels; more is the parallax between two shots
MAX_DRIFT_PASTED = 0.28  # the edges of what was pasted disturb the tracking
MIN_SHARED = 0.2  # of the wider view's area or detail, that the closer view must show
MIN_INSIDE = 0.6  # of the closer view, that must lie within the wider one
SEAM = 0.55  # share of a line along which the tone must jump
SEAM_HALFWAY = 0.3  # where most collages have theirs, and two dark panels hardly show it
_AROUND = np.array([1, 1, 1, 1, 1, 0, 0, 0, 1, 1, 1, 1, 1]) / 10


@dataclass(eq=False)
class Likeness(Fingerprint):
    """A fingerprint, ready to be compared many times."""

    @cached_property
    def landmarks(self) -> alignment.Landmarks:
        return alignment.Landmarks.of(self)


@dataclass(frozen=True)
class Match:
    agreement: float  # nearer to one the more alike the two are
    altered: Likeness | None  # the one that has lettering or objects which the other lacks


def match(first: Likeness, second: Likeness) -> Match | None:
    """None unless they are copies."""
    if not (first.is_current and second.is_current):
        return None
    if first.data > second.data:  # so that the answer cannot depend on which came first
        first, second = second, first
    for matrix in alignment.by_landmarks(first.landmarks, second.landmarks):
        if found := _judge(first, second, matrix):
            return found
    if ((first.layouts[0] ^ second.layouts[0]) % 2**64).bit_count() <= 12:
        return _judge(first, second, alignment.by_frame(first.miniature, second.miniature))
    return None


def _judge(first: Likeness, second: Likeness, matrix: np.ndarray) -> Match | None:
    if not _is_edit(matrix, slack=0.1):
        return None
    if abs(np.linalg.det(matrix[:, :2])) < 1:  # from here on, the first is the wider view
        first, second, matrix = second, first, cv2.invertAffineTransform(matrix)
    laid = overlay(first.miniature, second.miniature, matrix)
    if laid is None or laid.drift > MAX_DRIFT_PASTED or not _is_edit(laid.matrix, slack=0.01):
        return None
    reach = cv2.warpAffine(
        np.ones_like(first.miniature), laid.matrix, second.miniature.shape[::-1], flags=cv2.INTER_NEAREST
    )
    if reach.mean() < MIN_INSIDE:
        return None
    if max(laid.shared.mean(), laid.detail[0][laid.shared].sum() / laid.detail[0].sum()) < MIN_SHARED:
        return None

    detailed = laid.shared & ((laid.detail.min(axis=0) > FAINT) | (laid.detail.max(axis=0) > 2 * FAINT))
    agreeing = detailed & (laid.correlation > AGREEING)
    if agreeing.sum() < max(CELLS[0], np.interp(agreeing.sum(), CELLS, SHARES) * detailed.sum()):
        return None
    if _differ_faintly(laid, detailed):
        return None
    altered = _altered(laid, agreeing)
    middle = _middle(laid) / max(AGREEING, np.median(laid.correlation[detailed]))
    if middle < MIN_MIDDLE_PASTED or (altered is None and (middle < MIN_MIDDLE or laid.drift > MAX_DRIFT)):
        return None

    spots = (np.argwhere(agreeing)[:, ::-1].astype(np.float32) + 0.5) * CELL
    if _is_panel(first.miniature, spots) or _is_panel(second.miniature, cv2.transform(spots[None], laid.matrix)[0]):
        return None
    return Match(
        float(laid.correlation[detailed].clip(0, 1).mean()), None if altered is None else (first, second)[altered]
    )


def _is_edit(matrix: np.ndarray, slack: float) -> bool:
    """Editors scale, turn and flip a picture, or squash it along its sides. Only a new viewpoint skews it."""
    linear = matrix[:, :2]
    longest, shortest = np.linalg.svd(linear, compute_uv=False)
    if not (shortest > 0.3 and longest < 3.3 and longest < 2.5 * shortest):
        return False
    upright = min(np.abs(np.diag(linear)).max(), np.abs(np.diag(linear[::-1])).max()) < slack * longest
    skew = abs(linear[:, 0] @ linear[:, 1]) / (longest * shortest)
    return bool(skew < slack and (upright or longest < (1.02 + slack) * shortest))


def _differ_faintly(laid: Overlay, detailed: np.ndarray) -> bool:
    """Two dark or foggy frames under one caption agree in all their bold detail, and in none of the rest."""
    strongest = laid.detail.max(axis=0)
    faint = laid.shared & (strongest > FAINT / 2) & (cv2.dilate(strongest, np.ones((3, 3), np.uint8)) < 8)
    return bool(detailed.sum() < 0.6 * laid.shared.sum() and faint.sum() > 8 and laid.correlation[faint].mean() < 0.3)


def _middle(laid: Overlay) -> float:
    rows, columns = np.nonzero(laid.shared)
    down, across = ((index - index.min() + 0.5) / (np.ptp(index) + 1) for index in (rows, columns))
    inside = (np.abs(down - 0.5) < 0.24) & (np.abs(across - 0.5) < 0.36)
    cells = rows[inside], columns[inside]
    weights = np.minimum(laid.detail.max(axis=0)[cells], 4) ** 2
    weights[(laid.detail.min(axis=0)[cells] < 0.6) & (weights > 9)] = 0  # painted out
    return float(weights @ laid.correlation[cells] / (weights.sum() + 4))


def _altered(laid: Overlay, agreeing: np.ndarray) -> int | None:
    """Which of the two has had something pasted over it, if either.

    Lettering or a sticker adds detail to one side only. A subject that moved between shots leaves as much as it gains.
    """
    excess = np.log2((laid.detail[0] + 0.5) / (laid.detail[1] + 0.5))
    excess -= np.median(excess[agreeing])
    differing = laid.shared & (laid.correlation < 0.5) & (laid.detail.min(axis=0) > FAINT / 2)
    gains = np.array([np.sum(differing & (excess > 0.6)), np.sum(differing & (excess < -0.6))])
    return int(gains.argmax()) if gains.max() > 3 * gains.min() + 0.04 * laid.shared.sum() else None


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
        needed = np.where(np.abs(lines + 0.5 - length / 2) < 1.5, SEAM_HALFWAY, SEAM)
        for line in lines[(steps[lines - 1] > 2 * usual[lines - 1] + 4).mean(axis=1) > needed]:
            beyond = pixels[: line - 3] if line < start + CELL / 2 else pixels[line + 4 :]
            # A blurred backdrop has no grain, and neither has a page or a banner between its letters.
            if np.mean(np.abs(cv2.Laplacian(beyond, cv2.CV_16S)) > 3) > 0.3:
                return True
    return False
