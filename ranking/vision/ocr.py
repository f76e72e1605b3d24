"""Prominent text, found as in section 5.3 of Marcelino et al. (2018): a median blur, then Tesseract."""

import math
import os
import shutil
from functools import cache

import cv2
import numpy as np

from ranking.vision.scale import fit

READING_SIZE = 640
MIN_CONFIDENCE = 60
MIN_LETTERS = 3
SECONDS_ALLOWED = 20


@cache
def available() -> bool:
    return shutil.which("tesseract") is not None


def caption_words(rgb: np.ndarray) -> float:
    """How many words are still legible after the blur has wiped out small print. NaN if Tesseract cannot say."""
    if not available():
        return math.nan
    import pytesseract

    os.environ.setdefault("OMP_THREAD_LIMIT", "1")
    blurred = cv2.medianBlur(cv2.cvtColor(fit(rgb, READING_SIZE, READING_SIZE), cv2.COLOR_RGB2GRAY), 3)
    try:
        found = pytesseract.image_to_data(blurred, output_type=pytesseract.Output.DICT, timeout=SECONDS_ALLOWED)
    except (RuntimeError, OSError):  # A time-out, or a broken installation: the verdict can do without.
        return math.nan
    return sum(
        confidence > MIN_CONFIDENCE and sum(map(str.isalpha, str(word))) >= MIN_LETTERS
        for word, confidence in zip(found.get("text", []), found.get("conf", []), strict=True)
    )
