"""Weighing how well a picture suits a headline against the readers that it should draw."""

import math

FITS = 0.075  # the cosine from which a picture counts as showing what a headline says
# Twice the readers is worth this much cosine, and no more than so many times the readers count.
DOUBLING, MOST = 0.01, 3.0


def merit(cosine: float | None, ratio: float) -> tuple[bool, bool, float]:
    """Higher is better. A picture that fits is before any that does not, and one that was not compared is last."""
    if cosine is None:
        return False, False, ratio
    return True, cosine >= FITS, cosine + DOUBLING * math.log2(min(max(ratio, 1 / MOST), MOST))
