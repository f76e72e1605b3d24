"""Who gets the "Near chance" badge, among simulated annotators who are dealt pictures as a campaign deals them."""

import sys
from collections.abc import Callable, Iterable
from itertools import product

import numpy as np

from annotation.tally import Tally
from benchmarks.stopwatch import row, table
from ranking.learning.consensus import estimate
from ranking.learning.reliability import Reliability

# The model's settings were chosen on seeds below 2,000.
SEEDS = range(2000, 2200)
TEAM = 7

Crowd = Callable[[np.random.Generator, int], np.ndarray]  # what each annotator would say of each picture


def by_taste(random: np.random.Generator, pictures: int) -> np.ndarray:
    """Some pictures are plain and some borderline. People differ in strictness and in steadiness."""
    appeal = random.normal(-random.uniform(0, 0.8), 1, (pictures, 1))
    noise = random.uniform(0.4, 1.0) * random.uniform(0.8, 1.25, TEAM)
    return appeal + random.normal(0, noise, (pictures, TEAM)) > random.normal(0, 0.25, TEAM)


def at_odds(random: np.random.Generator, pictures: int) -> np.ndarray:
    """As `by_taste`, among people who agree far less."""
    appeal = random.normal(-random.uniform(0, 1), 1, (pictures, 1))
    return appeal + random.normal(0, random.uniform(0.7, 1.3), (pictures, TEAM)) > random.normal(0, 0.45, TEAM)


def by_slips(random: np.random.Generator, pictures: int) -> np.ndarray:
    """Every picture has a right answer, which people miss 10% to 25% of the time."""
    truth = random.random((pictures, 1)) < random.uniform(0.25, 0.5)
    return truth != (random.random((pictures, TEAM)) < random.uniform(0.1, 0.25))


def campaign(says: np.ndarray, late_from: float, random: np.random.Generator) -> list[Reliability | None]:
    """By annotator. The last two join once the others have been through this share of the pictures."""
    answers = []
    for picture, would in enumerate(says.tolist()):
        order = random.permutation(TEAM).tolist()
        if picture < late_from * len(says):
            order.sort(key=lambda annotator: annotator >= TEAM - 2)
        given: list[bool] = []
        while Tally(sum(given), len(given) - sum(given)).missing(5, 7):
            annotator = order[len(given)]
            given.append(would[annotator])
            answers.append((picture, annotator, would[annotator]))
    found = estimate(answers).reliability
    return [found.get(annotator) for annotator in range(TEAM)]


def honest(crowd: Crowd, pictures: int, late_from: float, seeds: Iterable[int]) -> np.ndarray:
    """The share badged and the mean reliability: a row for the first five, and one for the last two."""
    teams = [campaign(crowd(random, pictures), late_from, random) for random in map(np.random.default_rng, seeds)]
    groups = [[one for team in teams for one in team[part] if one] for part in (slice(-2), slice(-2, None))]
    return np.array([np.mean([(one.careless, one.skill) for one in group], axis=0) for group in groups])


def caught(crowd: Crowd, pictures: int, late_from: float, seeds: Iterable[int], yes: float, who: int = -1) -> float:
    """How often an annotator is badged who says yes at this rate without looking."""
    found = []
    for random in map(np.random.default_rng, seeds):
        says = crowd(random, pictures)
        says[:, who] = random.random(pictures) < yes
        found.append(campaign(says, late_from, random)[who])
    return float(np.mean([one.careless for one in found if one]))


def main(seeds: range) -> None:
    crowds = {"Taste": by_taste, "At odds": at_odds, "Slips": by_slips}
    joins = {"at the start": 0, "halfway": 0.5, "at the end": 1}
    table("Honest crowd", "Pictures", "Two join", "Badged: the five", "The two", "Reliability: the five", "The two")
    for crowd, pictures, join in product(crowds, (50, 300), joins):
        badged, skill = honest(crowds[crowd], pictures, joins[join], seeds).T
        row(crowd, str(pictures), join, *(f"{share:.1%}" for share in badged), *(f"{mean:.2f}" for mean in skill))
    places = {"one of seven": (0, -1), "one of the first five": (1, 0), "joins at the end": (1, -1)}
    table("Crowd, 50 pictures", "The careless one", "Caught: always no", "Always yes", "A coin")
    for crowd, (place, (late_from, who)) in product(crowds, places.items()):
        row(crowd, place, *(f"{caught(crowds[crowd], 50, late_from, seeds, yes, who):.0%}" for yes in (0, 1, 0.5)))


if __name__ == "__main__":
    main(SEEDS[:3] if "--small" in sys.argv else SEEDS)
