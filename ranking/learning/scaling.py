"""The features in the form that linear models want: on even scales, and silent about size and shape."""

import numpy as np

from ranking.vision.schema import FEATURES

# Size and shape tell only which data set a training picture came from, and most pictures have no count of words.
LEFT_OUT = ("area", "aspect", "orientation", "caption_words")
NAMES = tuple(name for name in FEATURES if name not in LEFT_OUT)
# Counts and shares that are mostly tiny and now and then huge, each with the value at which it starts to matter.
SKEWED = {
    "focus": 10,
    "faces": 1,
    "hard_transitions": 0.002,
    "transition_ratio": 0.002,
    "commonest_colour": 0.02,
    "horizontal_lines": 3,
    "vertical_lines": 3,
    "corners": 0.002,
    "border": 0.05,
    "pure_white": 0.02,
    "pure_black": 0.02,
    "burnt": 0.02,
}

_COLUMNS = [FEATURES.index(name) for name in NAMES]
_SKEWED_COLUMNS = [NAMES.index(name) for name in SKEWED]


def of(features: np.ndarray) -> np.ndarray:
    """A column for each of NAMES."""
    values = np.nan_to_num(features[:, _COLUMNS].astype(np.float32))
    values[:, _SKEWED_COLUMNS] = np.log1p(np.maximum(values[:, _SKEWED_COLUMNS], 0) / list(SKEWED.values()))
    return values
