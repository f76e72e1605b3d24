"""What a crowd thinks, once each voter's habits are allowed for.

The method is Dawid and Skene's, fitted by variational Bayes (Kim and Ghahramani's IBCC): each voter has one
rate of saying yes to true items and another of saying no to false ones, and a vote counts by those rates.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import digamma, expit

Answer = tuple[Hashable, Hashable, bool]  # item, worker, yes

# A voter starts with two right answers and one wrong on each side: better than chance, and quickly outweighed.
PRIOR_RIGHT, PRIOR_WRONG = 2.0, 1.0
TOLERANCE = 1e-4
MAX_ROUNDS = 300
MIN_WEIGHT = 0.05


@dataclass(frozen=True)
class Reliability:
    sensitivity: float  # how often a true item gets this voter's yes
    specificity: float  # how often a false item gets this voter's no

    @property
    def skill(self) -> float:
        """Youden's J: 1 when always right, and 0 for a coin or for the same answer every time."""
        return self.sensitivity + self.specificity - 1


@dataclass(frozen=True)
class Consensus:
    probability: dict[Hashable, float]  # that each item is true, in order of first appearance
    share: dict[Hashable, float]  # of yes votes, with each vote weighted by its voter's skill
    reliability: dict[Hashable, Reliability]


def estimate(answers: Iterable[Answer]) -> Consensus:
    items: dict[Hashable, int] = {}
    workers: dict[Hashable, int] = {}
    rows = [(items.setdefault(i, len(items)), workers.setdefault(w, len(workers)), yes) for i, w, yes in answers]
    if not rows:
        return Consensus({}, {}, {})
    item, worker, yes = np.array(rows, dtype=np.int64).T
    cell = 2 * worker + yes

    def tally(weight: np.ndarray) -> np.ndarray:
        """Each voter's weighted count of (no, yes)."""
        return np.bincount(cell, weight[item], 2 * len(workers)).reshape(-1, 2)

    belief = shares = np.bincount(item, yes) / np.bincount(item)
    for _ in range(MAX_ROUNDS):
        on_true = tally(belief) + [PRIOR_WRONG, PRIOR_RIGHT]
        on_false = tally(1 - belief) + [PRIOR_RIGHT, PRIOR_WRONG]
        evidence = _expected_log(on_true) - _expected_log(on_false)
        # The raw shares anchor the base rate, which can otherwise drift to one side when votes are few.
        true = belief.sum() + shares.sum()
        base_rate = np.log((true + 1) / (2 * len(items) - true + 1))
        previous, belief = belief, expit(base_rate + np.bincount(item, evidence.ravel()[cell]))
        if np.abs(belief - previous).max() < TOLERANCE:
            break

    rates = on_true[:, 1] / on_true.sum(axis=1), on_false[:, 0] / on_false.sum(axis=1)
    voters = [Reliability(*pair) for pair in np.column_stack(rates).tolist()]
    weight = np.array([max(voter.skill, MIN_WEIGHT) for voter in voters])[worker]
    weighted = np.bincount(item, weight * yes) / np.bincount(item, weight)
    return Consensus(
        probability=dict(zip(items, belief.tolist(), strict=True)),
        share=dict(zip(items, weighted.tolist(), strict=True)),
        reliability=dict(zip(workers, voters, strict=True)),
    )


def _expected_log(counts: np.ndarray) -> np.ndarray:
    return digamma(counts) - digamma(counts.sum(axis=1, keepdims=True))
