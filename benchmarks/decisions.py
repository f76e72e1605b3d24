"""What one simulated editor's picks and rejections, or their votes, teach about stories that the desk never saw.

The pictures are real. Each run gives the desk ten stories at random, and holds out the other eight whole.
"""

import sys
from collections.abc import Callable
from itertools import compress

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import simulated
from benchmarks.stopwatch import row, table
from ranking.learning.batch import Batch
from ranking.learning.metrics import average_precision
from ranking.learning.model import Model
from ranking.learning.retraining import attention, gate
from ranking.learning.retraining.fitting import fit
from ranking.learning.retraining.graded import DECIDED, HELD_OUT_SHARE, PASSED_OVER, VOTED, Graded

DESK_STORIES = 10
DECISIONS_A_STORY = 40
# The editor rejects what they feel is in a story's worst 35%, picks from its best 20%, and leaves the rest.
BARS = (0.35, 0.8)

# A picture's row, whether it was wanted, what that counts for, and its group.
Answer = tuple[int, bool, float, int]
Work = Callable[[list[np.ndarray], np.ndarray, int, np.random.Generator], list[Answer]]


def decide(stories: list[np.ndarray], felt: np.ndarray, count: int, _: np.random.Generator) -> list[Answer]:
    """Down each gallery in turn, until `count` pictures have been picked or rejected."""
    answers: list[Answer] = []
    for group, order in enumerate(stories, VOTED + 1):
        low, high = np.quantile(felt[order], BARS)
        decided = [place for place in order if not low < felt[place] < high][: min(count, DECISIONS_A_STORY)]
        count -= len(decided)
        if picks := {place for place in decided if felt[place] >= high}:
            passed = [place for place in attention.beside(order.tolist(), picks) if place not in decided]
            answers += [(place, place in picks, DECIDED, group) for place in decided]
            answers += [(place, False, PASSED_OVER, group) for place in passed]
    return answers


def vote(stories: list[np.ndarray], felt: np.ndarray, count: int, random: np.random.Generator) -> list[Answer]:
    asked = random.permutation(np.concatenate(stories))[:count]
    bar = np.quantile(felt[asked], 1 - simulated.RELEVANT_SHARE)
    return [(place, felt[place] > bar, 1, VOTED) for place in asked]


def run(
    batch: Batch, stories: list[np.ndarray], taste: np.ndarray, felt: np.ndarray, work: Work, count: int, seed: int
) -> list[float]:
    """MAP of the starter and of the new model, whether that passes the gate, and how far it moves a median score."""
    random, starter = np.random.default_rng(seed), Model.starter()
    shuffled = [stories[place] for place in random.permutation(len(stories))]
    desk, unseen = shuffled[:DESK_STORIES], shuffled[DESK_STORIES:]
    held_out = random.random(len(batch)) < HELD_OUT_SHARE
    rows, wanted, weight, group = np.array(work(desk, felt, count, random), float).T
    rows = rows.astype(int)
    graded = Graded(batch.take(rows), wanted, wanted, weight, group)
    training, test = (np.flatnonzero(held_out[rows] == side) for side in (False, True))
    # As on the site, stories with enough votes are levelled as one.
    voted = [np.isin(rows[training][group[training] == VOTED], story).sum() >= gate.MIN_STORY for story in desk]
    merged = np.array([place for story in compress(desk, voted) for place in story], int)
    levelled = [merged, *compress(desk, np.logical_not(voted))]
    model, _ = fit(starter, graded.take(training), stories=[batch.take(each[~held_out[each]]) for each in levelled])

    tested = graded.take(test)
    enough = gate.is_enough(len(tested), tested.relevant.sum())
    passes = enough and gate.decide(tested, gate.lead(model, starter, tested))[0]
    passes = passes and not any(
        gate.check_story(model, starter, batch.take(story), tested.take(np.isin(rows[test], story)), voted_on).harm
        for story, voted_on in zip(desk, voted, strict=True)
    )
    scores = [each.predict(batch).score for each in (starter, model)]
    best = [taste[story] > np.quantile(taste[story], 1 - simulated.RELEVANT_SHARE) for story in unseen]
    maps = [np.mean([average_precision(b, score[s]) for b, s in zip(best, unseen, strict=True)]) for score in scores]
    shift = max(abs(np.median(scores[1][story]) - np.median(scores[0][story])) for story in unseen)
    return [*maps, passes, 100 * shift]


def main() -> None:
    counts, runs = ([50], 1) if "--small" in sys.argv else ([50, 100, 300], 6)
    pictures = simulated.photographs()
    batch, looks = pictures.batch, simulated.taste_in_looks(pictures)
    own = simulated.standard(Model.starter().predict(batch).score)
    order = np.argsort(-own)
    stories = [order[pictures["group"][order] == name] for name in np.unique(pictures["group"])]
    # Each gives the true taste, and how much of it the editor feels through the noise.
    tastes: dict[str, tuple[Callable[[np.random.Generator], np.ndarray], float]] = {
        "Looks": (lambda _: looks, 1),
        "Themes": (lambda random: simulated.taste_in_themes(batch, random), 1),
        "The starter's": (lambda _: own, 1),
        "None: a coin": (lambda _: own, 0),
    }
    print(f"MAP within held-out stories, with one simulated editor: mean of {runs} runs.")
    table("From", "Taste", "Number", "Starter", "New model", "Passes the gate", "Live after the gate", "Median moves")
    for source, work in (("Decisions", decide), ("Votes", vote)):
        for name, (draw, signal) in tastes.items():
            for count in counts:
                found = []
                for seed in range(runs):
                    random = np.random.default_rng([seed, 1])
                    taste = draw(random)
                    felt = signal * taste + random.normal(0, simulated.VOTER_NOISE, len(batch))
                    found.append(run(batch, stories, taste, felt, work, count, seed))
                before, after, passes, shift = np.array(found, float).T
                means = [f"{column.mean():.3f}" for column in (before, after, np.where(passes, after, before))]
                row(source, name, count, *means[:2], f"{passes.sum():.0f} of {runs}", means[2], f"{shift.mean():.0f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
