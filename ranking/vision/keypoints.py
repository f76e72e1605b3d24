"""Landmarks of a small grey picture, described so that they can be found again in a copy.

They are blobs, found at several scales and described by the harmonics of rings around them. Turning a picture only
shifts the harmonics' phase and mirroring it only conjugates them, so one description serves every orientation. That
and a quarter of the cost is why this is not SIFT or ORB, which need a second pass for mirrored copies.
"""

import cv2
import numpy as np

COUNT = 144
LEVELS = 7
STEP = 2 ** (1 / 3)  # in scale, from one level to the next

RADII = np.array([2.0, 4.0, 6.2, 8.6], np.float32)
MARGIN = 6
_ANGLES = np.arange(16) * np.pi / 8
_RINGS = (RADII[:, None] * np.exp(1j * _ANGLES)).ravel().astype(np.complex64)
_ORDERS = np.arange(5)
# Low harmonics dominate photographs, so they are turned down to let the others speak.
_HARMONICS = (np.exp(-1j * np.outer(_ANGLES, _ORDERS)) * [0.8, 0.7, 1.3, 1.8, 2.0]).astype(np.complex64)
EVEN = len(RADII) * len(_ORDERS)  # a description's first numbers survive mirroring; the rest change sign
SIZE = 2 * EVEN - len(RADII)

KEYPOINT = np.dtype([("x", "<f2"), ("y", "<f2"), ("level", "u1"), ("angle", "u1"), ("description", "i1", SIZE)])


def find(grey: np.ndarray) -> np.ndarray:
    """Up to COUNT records of KEYPOINT. Angles are in 256ths of a turn, and descriptions have length 127."""
    atlas, levels, tops, sizes = _pyramid(grey.astype(np.float32))
    xx, yy, xy = (cv2.Sobel(atlas, cv2.CV_32F, dx, dy) for dx, dy in ((2, 0), (0, 2), (1, 1)))
    # Judged against the contrast around it, so that a bold caption does not take every landmark.
    contrast = cv2.blur(np.abs(xx) + np.abs(yy), (15, 15)) + 2
    strength = (xx * yy - xy * xy) / (contrast * np.sqrt(contrast))
    peaks = (strength >= cv2.dilate(strength, np.ones((5, 5), np.uint8))) & (strength > 0.05) & (levels >= 0)
    y, x = np.divmod(np.flatnonzero(peaks), atlas.shape[1])
    # Fine levels have far more blobs, and coarse ones survive more edits.
    best = np.argsort(-strength[y, x] * 1.1 ** levels[y, x])[:COUNT]
    y, x = y[best], x[best]
    points = np.zeros(len(x), KEYPOINT)
    if not len(x):
        return points

    level = levels[y, x]
    points["level"] = level
    points["x"] = (x + 0.5) * grey.shape[1] / sizes[level, 0] - 0.5
    points["y"] = (y - tops[level] + 0.5) * grey.shape[0] / sizes[level, 1] - 0.5
    around = (x + 1j * y).astype(np.complex64)[:, None] + _RINGS
    rings = cv2.remap(atlas, around.real.copy(), around.imag.copy(), cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    rings -= rings.mean(axis=1, keepdims=True)
    harmonics = (rings.reshape(-1, len(_ANGLES)) @ _HARMONICS).reshape(len(x), len(RADII), -1)
    angle = -np.angle(harmonics[:, 1:, 1].sum(axis=1))
    harmonics = harmonics * np.exp(1j * angle[:, None, None] * _ORDERS)
    description = np.hstack([harmonics.real.reshape(len(x), -1), harmonics.imag[:, :, 1:].reshape(len(x), -1)])
    points["angle"] = np.round(angle * 128 / np.pi).astype(int) % 256
    points["description"] = np.round(127 * description / (np.linalg.norm(description, axis=1, keepdims=True) + 1e-6))
    return points


def _pyramid(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Every level in one image, one below another, so that each filter is one call.

    Also returns the level at each pixel (-1 near an edge), and each level's top row and size.
    """
    sizes = np.maximum(1, np.round(np.outer(STEP ** -np.arange(LEVELS), grey.shape[::-1]))).astype(int)
    pad = 3
    tops = np.cumsum([pad, *(sizes[:, 1] + 2 * pad)])
    atlas = np.empty((tops[-1] - pad, grey.shape[1]), np.float32)
    levels = np.full(atlas.shape, -1, np.int8)
    for level, ((width, height), top) in enumerate(zip(sizes, tops, strict=False)):
        grey = cv2.resize(grey, (width, height))
        padded = cv2.copyMakeBorder(grey, pad, pad, 0, atlas.shape[1] - width, cv2.BORDER_REPLICATE)
        atlas[top - pad : top + height + pad] = padded
        levels[top + MARGIN : top + max(0, height - MARGIN), MARGIN : max(0, width - MARGIN)] = level
    return cv2.GaussianBlur(atlas, (7, 7), 1.4), levels, tops, sizes
