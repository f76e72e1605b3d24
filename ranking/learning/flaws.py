"""What blur, grain, compression and bad exposure take from a picture's log-odds.

Trees are flat between their splits, so they would often score a blurred copy just as its original. These curves
always slope, and only the right way.
"""

from dataclasses import dataclass

import numpy as np

from ranking.learning import scaling
from ranking.learning.linear import softplus

# For each measure, the flaw it shows, and whether more (1) or less (-1) of it is worse.
SIGNS = {
    "focus": ("blur", -1),
    "detail": ("blur", -1),
    "coarse_detail": ("blur", -1),
    "crispness": ("blur", -1),
    "coarse_crispness": ("blur", -1),
    "steadiness": ("blur", -1),
    "noise": ("noise", 1),
    "blockiness": ("compression", 1),
    "highlights": ("exposure", -1),
    "contrast": ("exposure", -1),
    "burnt": ("exposure", 1),
}
FLAWS = tuple(dict.fromkeys(flaw for flaw, _ in SIGNS.values()))
# Where the curves bend, in standard deviations toward the worse side of good photographs.
KNEES = np.array([-1, 0.5, 2])


@dataclass(frozen=True, eq=False)
class Flaws:
    centres: np.ndarray  # of good photographs, for each of SIGNS
    spreads: np.ndarray
    weights: np.ndarray  # a row for each of SIGNS and a column for each of KNEES; none is negative

    def penalties(self, values: np.ndarray) -> dict[str, np.ndarray]:
        """From the measures, what each of FLAWS adds to the log-odds, which is never above 0."""
        costs = (self.curves(values) * self.weights).sum(axis=2)
        return {name: -costs[:, [flaw == name for flaw, _ in SIGNS.values()]].sum(axis=1) for name in FLAWS}

    def curves(self, values: np.ndarray) -> np.ndarray:
        badness = (self.columns(values) - self.centres) / self.spreads * [sign for _, sign in SIGNS.values()]
        return softplus(2 * (badness[..., None] - KNEES)) / 2

    @staticmethod
    def columns(values: np.ndarray) -> np.ndarray:
        return values[:, [scaling.NAMES.index(name) for name in SIGNS]]
