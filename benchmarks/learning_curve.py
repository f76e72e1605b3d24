"""How much a campaign of 100, 300 and 1,000 real pictures teaches, with simulated noisy voters.

Each campaign is drawn as the site draws it: 30% at random, held out and never trained on, and the rest at random or
where the latest model is least sure. Models are scored on other pictures, against the voters' taste without noise.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import simulated
from benchmarks.stopwatch import row, table
from ranking.learning.batch import Batch
from ranking.learning.metrics import average_precision
from ranking.learning.model import Model
from ranking.learning.retraining.fitting import fit
from ranking.learning.retraining.graded import HELD_OUT_SHARE
from ranking.learning.tuned import Tuned

SCORED_SHARE = 0.25


def campaigns(batch: Batch, votes: np.ndarray, pool: np.ndarray, sizes: list[int], unsure: bool) -> Iterator[Tuned]:
    """The model after each campaign, where each adds to the last. `pool` is the training side, in random order."""
    model: Model | Tuned = Model.starter()
    asked = np.zeros(0, int)
    for size in sizes:
        left = pool[~np.isin(pool, asked)]
        if unsure:
            left = left[np.argsort(np.abs(model.predict(batch.take(left)).newsworthy - 0.5))]
        asked = np.append(asked, left[: round(size * (1 - HELD_OUT_SHARE)) - len(asked)])
        model, _ = fit(Model.starter(), simulated.graded(batch.take(asked), votes[asked]))
        yield model


def curve(batch: Batch, taste: np.ndarray, sizes: list[int], unsure: bool, seed: int) -> list[float]:
    """MAP of the starter, and after each campaign."""
    random = np.random.default_rng(seed)
    scored, rest = np.split(random.permutation(len(batch)), [round(len(batch) * SCORED_SHARE)])
    pool = rest[round(len(rest) * HELD_OUT_SHARE) :]
    relevant = taste[scored] > np.quantile(taste, 1 - simulated.RELEVANT_SHARE)
    models = [Model.starter(), *campaigns(batch, simulated.vote(taste, random), pool, sizes, unsure)]
    return [average_precision(relevant, model.predict(batch.take(scored)).score) for model in models]


def main() -> None:
    small = "--small" in sys.argv
    sizes, runs = ([50, 100], 1) if small else ([100, 300, 1000], 8)
    pictures = simulated.photographs(every=8 if small else 1)
    deep, quick = pictures.batch, replace(pictures.batch, deep=None)
    subjects, looks = simulated.taste_in_subjects(pictures), simulated.taste_in_looks(pictures)
    print(f"MAP on {len(deep):,} real pictures with simulated votes: mean of {runs} runs (worst run).")
    table("Voters' taste", "Analysis", "Sampling", "Starter", *(f"{size:,} pictures" for size in sizes))
    rows = [
        (name, taste, batch, unsure)
        for name, taste in (("Subjects", subjects), ("Looks", looks))
        for batch, unsure in ((quick, False), (deep, False), (deep, True))
    ]
    rows.append(("The starter's", simulated.standard(Model.starter().predict(deep).score), deep, False))
    for name, taste, batch, unsure in rows:
        with threadpool_limits(1):
            found = np.array([curve(batch, taste, sizes, unsure, seed) for seed in range(runs)])
        cells = [f"{column.mean():.3f} ({column.min():.3f})" for column in found.T]
        row(name, "Deep" if batch.deep else "Quick", "least sure" if unsure else "random", *cells)


if __name__ == "__main__":
    main()
