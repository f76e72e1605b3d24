"""The visual features in Table 1 of Marcelino et al. (2018), but for focus, which is measured with sharpness."""

import math

import cv2
import numpy as np

from ranking.vision.schema import EDGES
from ranking.vision.views import Views

STRONG_GRADIENT = 100
HUES = 20


def measure(views: Views, width: int, height: int, faces: list[tuple[float, float]]) -> dict[str, float]:
    """`faces` holds each face's centre, as shares of the width and height."""
    across, down = (cv2.Sobel(views.small_grey, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    strength, angle = cv2.cartToPolar(across, down)
    directions = np.rint(angle[strength > STRONG_GRADIENT] * (4 / math.pi)).astype(np.intp) & 3
    used = views.shades[views.shades > 0]
    return {
        **dict(zip(EDGES, np.bincount(directions, minlength=4) / strength.size, strict=True)),
        "thirds": float(np.mean([_thirds(*centre) for centre in faces or [_subject(strength)]])),
        "entropy": float(-used @ np.log2(used)),
        "faces": len(faces),
        "luminance": float(views.shades @ np.arange(256)) / 255,
        "simplicity": _simplicity(views.small_hsv),
        "area": width * height,
        "aspect": height / width,
        "orientation": (width > height) - (width < height),
        "colourfulness": _colourfulness(views.small),
    }


def _thirds(x: float, y: float) -> float:
    """1 where two lines of thirds cross, falling to 0 in the corners."""
    return 1 - math.hypot(abs(x - 0.5) - 1 / 6, abs(y - 0.5) - 1 / 6) / math.hypot(1 / 3, 1 / 3)


def _subject(strength: np.ndarray) -> tuple[float, float]:
    """Where no face shows, the subject is taken to be where detail is densest."""
    density = cv2.GaussianBlur(cv2.resize(strength, (24, 18), interpolation=cv2.INTER_AREA), (0, 0), 2)
    x, y = cv2.minMaxLoc(density)[3]
    return (x + 0.5) / 24, (y + 0.5) / 18


def _simplicity(hsv: np.ndarray) -> float:
    """The share of hues that go unused (Ke et al. 2006). Grey and dark pixels have no hue to speak of."""
    coloured = cv2.inRange(hsv, np.array([0, 50, 40]), np.array([180, 255, 255]))
    counts = cv2.calcHist([hsv], [0], coloured, [HUES], [0, 180])
    return 1 - np.count_nonzero(counts > 0.05 * counts.max()) / HUES


def _colourfulness(rgb: np.ndarray) -> float:
    """Hasler and Süsstrunk (2003), on the red-green and yellow-blue axes."""
    opponents = cv2.transform(rgb[::2, ::2].astype(np.float32), np.array([[1, -1, 0], [0.5, 0.5, -1]]))
    mean, spread = cv2.meanStdDev(opponents)
    return float(np.linalg.norm(spread) + 0.3 * np.linalg.norm(mean))
