"""What a crowd thinks, once each voter's habits are allowed for.

The method is Dawid and Skene's, fitted by variational Bayes (Kim and Ghahramani's IBCC): each voter has one
rate of saying yes to true items and another of saying no to false ones, and a vote counts by those rates.
"""

from collections.abc import Hashable, Iterable
from functools import cached_property

import numpy as np
from scipy.special import digamma, expit

from ranking.learning.reliability import Reliability, reliabilities

Answer = tuple[Hashable, Hashable, bool]  # item, worker, yes

# A voter starts with two right answers and one wrong on each side: better than chance, and quickly outweighed.
PRIOR_RIGHT, PRIOR_WRONG = 2.0, 1.0
TOLERANCE = 1e-4
MAX_ROUNDS = 300
MIN_WEIGHT = 0.05


class Consensus:
    """Items and voters are in order of first appearance."""

    def __init__(self, answers: Iterable[Answer]) -> None:
        items: dict[Hashable, int] = {}
        voters: dict[Hashable, int] = {}
        rows = [(items.setdefault(i, len(items)), voters.setdefault(w, len(voters)), yes) for i, w, yes in answers]
        self.items, self.voters = list(items), list(voters)
        self.item, self.voter, self.yes = np.array(rows, dtype=np.int64).reshape(-1, 3).T

    @cached_property
    def probability(self) -> dict[Hashable, float]:
        """That each item is true."""
        found = _beliefs(self.item, self.voter, self.yes).tolist() if self.items else []
        return dict(zip(self.items, found, strict=True))

    @cached_property
    def reliability(self) -> dict[Hashable, Reliability]:
        found = reliabilities(self.item, self.voter, self.yes) if self.items else []
        return dict(zip(self.voters, found, strict=True))

    @cached_property
    def share(self) -> dict[Hashable, float]:
        """Of yes votes, with each vote weighted by its voter's skill."""
        weight = np.array([max(voter.skill, MIN_WEIGHT) for voter in self.reliability.values()])[self.voter]
        weighted = np.bincount(self.item, weight * self.yes) / np.bincount(self.item, weight)
        return dict(zip(self.items, weighted.tolist(), strict=True))


def estimate(answers: Iterable[Answer]) -> Consensus:
    return Consensus(answers)


def _beliefs(item: np.ndarray, voter: np.ndarray, yes: np.ndarray) -> np.ndarray:
    cell, cells = 2 * voter + yes, 2 * (voter.max() + 1)

    def tally(weight: np.ndarray) -> np.ndarray:
        """Each voter's weighted count of (no, yes)."""
        return np.bincount(cell, weight[item], cells).reshape(-1, 2)

    belief = shares = np.bincount(item, yes) / np.bincount(item)
    for _ in range(MAX_ROUNDS):
        on_true = tally(belief) + [PRIOR_WRONG, PRIOR_RIGHT]
        on_false = tally(1 - belief) + [PRIOR_RIGHT, PRIOR_WRONG]
        evidence = _expected_log(on_true) - _expected_log(on_false)
        # The raw shares anchor the base rate, which can otherwise drift to one side when votes are few.
        true = belief.sum() + shares.sum()
        base_rate = np.log((true + 1) / (2 * len(shares) - true + 1))
        previous, belief = belief, expit(base_rate + np.bincount(item, evidence.ravel()[cell]))
        if np.abs(belief - previous).max() < TOLERANCE:
            break
    return belief


def _expected_log(counts: np.ndarray) -> np.ndarray:
    return digamma(counts) - digamma(counts.sum(axis=1, keepdims=True))
