import cv2
import numpy as np


def resize(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    """Nearly an area average at a fraction of its cost: OpenCV is quick only at exact halving and interpolation."""
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        rows, columns = pixels.shape[0] // 2, pixels.shape[1] // 2
        pixels = cv2.resize(pixels[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)
    if pixels.shape[:2] == (height, width):
        return pixels
    uneven = pixels.shape[1] >= 2 * width or pixels.shape[0] >= 2 * height
    return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA if uneven else cv2.INTER_LINEAR)


def fit(pixels: np.ndarray, width: int, height: int) -> np.ndarray:
    """Shrunk to lie within a box, keeping its shape. Never enlarged."""
    rows, columns = pixels.shape[:2]
    scale = min(1, width / columns, height / rows)
    return resize(pixels, max(1, round(columns * scale)), max(1, round(rows * scale)))
