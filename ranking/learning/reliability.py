"""How reliable each voter is, allowing for how hard their pictures were.

Whoever votes last is dealt only split pictures, on which anyone looks like a coin. So this is an item-response
model: a picture has an appeal, which is the log-odds of a typical voter's yes, and a voter has a sharpness and a
lean by which they depart from that. A toss-up then says little of a voter, who stays near the team's figure.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, softmax

APPEALS = np.linspace(-5.5, 5.5, 12)
SHARPNESS, SHARPNESS_SPREAD = [0.25, 0.4, 0.65, 1, 1.5, 2.3], 0.4  # the spread is of its logarithm
LEANS, LEAN_SPREAD = np.linspace(-3, 3, 9), 0.7
# Voters who do not look, from always no to always yes, and one who has the keys the wrong way round.
HEEDLESS, HEEDLESS_SHARE = [(0, -6), (0, -2), (0, -1), (0, 0), (0, 1), (0, 2), (0, 6), (-1, 0)], 0.12
# Below this skill a voter's answers say little more than a coin's. It takes this much certainty to say so.
CARELESS_SKILL, CERTAINTY = 0.2, 0.75
ROUNDS = 20


@dataclass(frozen=True)
class Reliability:
    skill: float  # Youden's J over all the pictures: 1 when always right, and 0 for a coin or for one answer to all
    careless: bool


def reliabilities(item: np.ndarray, voter: np.ndarray, yes: np.ndarray) -> list[Reliability]:
    """By voter. Each array has a place for each vote, and items and voters are numbered from 0."""
    says_yes, prior = _habits()
    says = np.stack([1 - says_yes, says_yes])  # by answer, habit and appeal
    of_item, of_voter = _summer(item), _summer(voter)
    sides = [(rows, of_voter[:, rows]) for rows in (np.flatnonzero(yes == answer) for answer in (0, 1))]
    habits = np.tile(prior, (of_voter.shape[0], 1))
    start = common = softmax(-((APPEALS / 3) ** 2) / 2)
    for _ in range(ROUNDS):
        evidence = np.log(habits @ says)[yes, voter]
        appeal = np.log(common) + of_item @ evidence
        # A voter is measured against what the others made of the picture.
        to_others = softmax(appeal[item] - evidence, axis=1)
        fit = sum(add @ np.log(to_others[rows] @ says[answer].T) for answer, (rows, add) in enumerate(sides))
        habits = softmax(np.log(prior) + fit, axis=1)
        common = (softmax(appeal, axis=1).sum(axis=0) + start) / (len(appeal) + 1)

    good, poor = common * (APPEALS > 0), common * (APPEALS < 0)
    skill = says_yes @ (good / good.sum() - poor / poor.sum())
    careless = habits @ (skill < CARELESS_SKILL) > CERTAINTY
    return [Reliability(*pair) for pair in zip((habits @ skill).tolist(), careless.tolist(), strict=True)]


def _habits() -> tuple[np.ndarray, np.ndarray]:
    """Each kind of voter's chance of a yes at each appeal, and how common the kind is."""
    heedful = np.array(list(product(SHARPNESS, LEANS)))
    usual = softmax(-((np.log(heedful[:, 0]) / SHARPNESS_SPREAD) ** 2 + (heedful[:, 1] / LEAN_SPREAD) ** 2) / 2)
    prior = np.r_[usual * (1 - HEEDLESS_SHARE), np.full(len(HEEDLESS), HEEDLESS_SHARE / len(HEEDLESS))]
    sharpness, lean = np.vstack([heedful, HEEDLESS]).T
    return expit(np.outer(sharpness, APPEALS) + lean[:, None]), prior


def _summer(group: np.ndarray) -> csr_array:
    """The matrix that adds up rows by their group."""
    return csr_array((np.ones(len(group)), (group, np.arange(len(group)))))
