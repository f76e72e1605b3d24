"""What sharing adds to a picture's score.

The starter data has no social signals to learn from, so this is a rule: a lift that grows with each signal and is
bounded, so that an excellent photograph that nobody has shared stays above a poor one that everybody has.
"""

import numpy as np

# In the order of batch.SOCIAL: the most that each adds to the log-odds, and the count that earns half of that.
MAX_LIFT = np.array([0.35, 0.15, 0.15, 0.15])
HALF = np.array([30, 5000, 10, 10])
# Every picture that was posted at all has one post, which says nothing yet.
GIVEN = np.array([0, 0, 1, 1])


def lift(social: np.ndarray) -> np.ndarray:
    """For each row, what to add to its log-odds. A missing signal adds nothing, and so is never better than zero."""
    counts = np.maximum(np.nan_to_num(np.asarray(social, np.float64), posinf=1e18) - GIVEN, 0)
    return (1 - 1 / (1 + np.sqrt(counts / HALF))) @ MAX_LIFT
