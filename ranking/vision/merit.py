"""Which of several copies should stand for them all."""

import math

import cv2
import numpy as np

from ranking.vision.content import Box
from ranking.vision.decode import Frame
from ranking.vision.scale import fit, resize


def merit(frame: Frame, grey: np.ndarray, box: Box) -> float:
    """Higher for a large, sharp copy with no border, caption or filter. One point is worth twice the pixels.

    It says nothing about the picture itself, so it compares copies of one picture only.
    """
    content = grey[box]
    share = _unframed(grey, box)
    small = fit(content, 256, 256)
    size = math.log2(frame.width * frame.height * share * _sharpness(content) ** 2)
    border = 1.5 * min(1, 12 * (1 - share)) + 2 * (1 - share)
    # Tilting leaves the corners empty, and so do rounded frames.
    corners = grey[[0, 0, -1, -1], [0, -1, 0, -1]]
    border = max(border, 1.0 * (corners.max() < 4 or corners.min() > 251))
    # Sharing apps cut pictures square, and filter them on the way.
    square = 0.7 * (frame.width == frame.height)
    return size - border - square - _caption(small) - _filter(frame.rgb[box], small)


def _unframed(grey: np.ndarray, box: Box) -> float:
    """The share of a picture that is not border. A night sky is as plain as a border, but ends in no straight edge."""
    share = 1.0
    for pixels, span in ((grey[:, box[1]], box[0]), (grey.T[:, box[0]], box[1])):
        length, reach = len(pixels), len(pixels) // 100 + 2
        lost = 0
        for edge, margin in ((span.start, span.start), (span.stop, length - span.stop)):
            if margin:
                jumps = cv2.absdiff(pixels[max(0, edge - reach)], pixels[min(length - 1, edge + reach)])
                lost += margin * bool(np.mean(jumps > 8) > 0.5)
        share *= 1 - lost / length
    return share


def _sharpness(grey: np.ndarray) -> float:
    """The share of its stated resolution that a picture really has: enlarging or blurring empties the finest octave."""
    height, width = grey.shape
    if min(height, width) < 16:
        return 1
    fine, coarse = (
        cv2.norm(cv2.Laplacian(octave, cv2.CV_16S), cv2.NORM_L1) / octave.size
        for octave in (grey, resize(grey, width // 2, height // 2))
    )
    # Rounding to whole greys leaves about one level of grain in even the softest picture.
    return float(np.clip((fine - 1) / (coarse + 0.01) / 0.7, 0.1, 1)) ** 1.5


def _caption(grey: np.ndarray) -> float:
    """Lettering puts near white hard against dark, and a banner draws a line right across."""
    kernel = np.ones((3, 3), np.uint8)
    grey = cv2.normalize(grey, grey.copy(), 0, 255, cv2.NORM_MINMAX)
    lightest = cv2.dilate(grey, kernel)
    strokes = np.mean((lightest > 225) & (cv2.subtract(lightest, cv2.erode(grey, kernel)) > 150))
    steps = (cv2.absdiff(grey[2:], grey[:-2]) > 20).mean(axis=1).max() if len(grey) > 2 else 0
    return float(min(3, 45 * strokes) + 1.5 * np.clip((steps - 0.7) / 0.2, 0, 1))


def _filter(rgb: np.ndarray, grey: np.ndarray) -> float:
    """Filters tint, drain or overdo the colour, fade the ends of the tone scale, and darken the corners."""
    step = max(1, max(rgb.shape) // 48)
    pixels = rgb[::step, ::step].reshape(-1, 3).astype(np.float32)
    red, green, blue = pixels.T
    chroma = float(np.mean(np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue))) / 255
    # In black and white or sepia, tone alone decides colour.
    curve = np.vander((red + green + blue) / 765, 3)
    hues = np.column_stack([red - green, blue - green])
    monochrome = np.abs(hues - curve @ np.linalg.lstsq(curve, hues)[0]).mean() < 2
    ends = np.sort(pixels, axis=0)[[len(pixels) // 100, -1 - len(pixels) // 100]] / 255
    tint = np.ptp(ends, axis=1).sum()
    faded = ends[0].mean() + 1 - ends[1].mean()
    tones = resize(grey, 8, 8) + 10.0
    vignette = np.log2(tones[2:6, 2:6].mean() / tones[::7, ::7].mean())
    return float(1.5 * monochrome + 3 * chroma + 5 * tint + 3.5 * faded + 0.4 * vignette)
