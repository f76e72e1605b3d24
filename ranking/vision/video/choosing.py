"""Which of a video's frames become stills: the sharpest of each distinct view."""

from dataclasses import dataclass
from functools import cache
from itertools import combinations

import av
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.lib.stride_tricks import sliding_window_view

from ranking.errors import Refusal
from ranking.vision.video.clip import DAMAGED, Clip
from ranking.vision.video.limits import MAX_STILLS

# The sharpest frame of each stretch is held, so there are fewer stretches where frames are large.
MAX_STRETCHES, MAX_HELD_PIXELS = 40, 250_000_000
LOOKS_A_STRETCH = 6
SIDE, MINIATURE = 960, 24
PAN = 4  # pixels of a miniature by which the camera may turn, and the view stay the same
# In grey levels. Compression alone leaves this much fine detail, and a frame with little coarse detail shows nothing.
NOISE, FAINT = 1.5, 10
MIN_CONTRAST = 4  # grey levels; below it a frame is blank, as in a fade
MIN_DIFFERENCE, MIN_MICROSECONDS_APART = 0.55, 500_000
# A frame is blurred if it is under both: this sharpness, and this share of the sharpest frame's.
SHARP, SHARE = 0.08, 0.5


@dataclass(eq=False)
class Candidate:
    frame: av.VideoFrame
    microseconds: int
    sharpness: float
    views: np.ndarray  # its miniature's middle, under every pan


def choose(clip: Clip) -> list[av.VideoFrame]:
    """Earliest first. A video that has only poor frames still gives its best."""
    candidates = sorted(_candidates(clip), key=lambda candidate: -candidate.sharpness)
    if not candidates:
        raise Refusal(DAMAGED)
    least = min(SHARP, SHARE * max(candidates[0].sharpness, 0))
    chosen = candidates[:1]
    for candidate in candidates[1:]:
        if candidate.sharpness >= least and all(_distinct(candidate, other) for other in chosen):
            chosen.append(candidate)
    while len(chosen) > MAX_STILLS:
        _, softer = min(combinations(chosen, 2), key=lambda pair: _difference(*pair))
        chosen.remove(softer)
    return sorted((candidate.frame for candidate in chosen), key=lambda frame: frame.pts or 0)


def _candidates(clip: Clip) -> list[Candidate]:
    stretch = (clip.seconds * 1e6 + 1) / min(MAX_STRETCHES, MAX_HELD_PIXELS // clip.pixels)
    to_grey, to_miniature = VideoReformatter(), VideoReformatter()
    best: dict[float, Candidate] = {}
    next_look = 0.0
    for frame in clip.samples():
        if (at := clip.microseconds(frame.pts)) < next_look:
            continue
        next_look = at + stretch / LOOKS_A_STRETCH
        scale = min(1, SIDE / max(frame.width, frame.height))
        size = max(16, round(frame.width * scale)), max(16, round(frame.height * scale))
        sharpness = _sharpness(to_grey.reformat(frame, *size, "gray", interpolation="AREA", threads=1).to_ndarray())
        if at // stretch not in best or sharpness > best[at // stretch].sharpness:
            small = to_miniature.reformat(frame, MINIATURE, MINIATURE, "rgb24", interpolation="AREA", threads=1)
            best[at // stretch] = Candidate(frame, at, sharpness, _views(small.to_ndarray()))
    return list(best.values())


def _sharpness(grey: np.ndarray) -> float:
    """Fine detail against coarse, which depends little on the subject, in the more blurred direction."""
    if grey[::4, ::4].std() < MIN_CONTRAST:
        return -1
    lines = grey[::4].astype(np.float32), grey[:, ::4].T.astype(np.float32)
    return min(_detail(rows, 1) / (_detail(rows, 4) + FAINT) for rows in lines)


def _detail(rows: np.ndarray, step: int) -> float:
    curvature = rows[:, : -2 * step] - 2 * rows[:, step:-step] + rows[:, 2 * step :]
    return max(float(curvature.var()) - NOISE**2, 0) ** 0.5


def _views(miniature: np.ndarray) -> np.ndarray:
    """Each is standardised, so that night scenes differ too, and a fade does not."""
    side = MINIATURE - 2 * PAN
    views = sliding_window_view(miniature.astype(np.float32), (side, side, 3)).reshape(-1, side * side * 3)
    return (views - views.mean(1, keepdims=True)) / (views.std(1, keepdims=True) + 1)


def _distinct(first: Candidate, second: Candidate) -> bool:
    apart = abs(first.microseconds - second.microseconds) >= MIN_MICROSECONDS_APART
    return apart and _difference(first, second) >= MIN_DIFFERENCE


@cache
def _difference(first: Candidate, second: Candidate) -> float:
    pairs = (first.views, second.views), (second.views, first.views)
    return max(float((views - other[len(other) // 2]).std(1).min()) for views, other in pairs)
