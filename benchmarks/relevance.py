"""Events hidden among other pictures, Sandy among stray tweets, and false alarms. docs/accuracy.md has the method.

Events come from press/ and headlines/, and each figure is the mean of six draws for each of eight events. The constants
were chosen on other draws of the Sandy mix, so that test is not held out.
"""

import os
import random
import re
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.special import logit

from benchmarks.home import DATA, labels_of
from benchmarks.stopwatch import row, table
from newsroom.pipeline.signals import warns
from newsroom.tables.writing import csv_bytes
from ranking.learning.model import Model
from ranking.learning.relevance import Relevance
from ranking.sensitive import Sensitive
from ranking.training import examples
from ranking.training.dataset import Dataset
from ranking.training.feature_cache import FeatureCache
from ranking.vision import phrases, weights
from tests.support.site import Site

# A story of press/, or a pattern in the headlines, and its description.
TUNED_ON = {
    **{"homelessstudents": "homeless school children", "pulitzers-2010": "young soldier enlists"},
    **{"stateofhope": "children medical marijuana", "mental-illness": "mental illness crisis"},
    **{"sandy": "hurricane sandy flooding", r"\bukrain": "war in ukraine"},
    **{r"\bbarbie": "barbie movie premiere", r"\btrump": "donald trump charged"},
}
HELD_OUT = {
    **{"pulitzers-2012": "veteran with ptsd", "pulitzers-2013": "aurora theater shooting"},
    **{"sports2014": "colorado sports highlights", "homeless": "san francisco homeless"},
    **{r"north korea": "north korea tensions", r"\btesla": "tesla electric cars"},
    **{r"\bbiden": "president joe biden", r"world cup": "women's world cup"},
}
OTHERS, SIZES, JUDGED = 970, (12, 25, 40, 12, 25, 40), 5
BRIEFING = "sandy_real_11.jpg"
STRAY_TEXTS = ("Sandy would love this", "my day #sandy", "stuck at home #sandy #bored", "lol sandy")


def precision(own: np.ndarray, order: np.ndarray) -> float:
    """The share of an event's top places, as many as it has pictures, that go to its own."""
    return float(own[np.argsort(-order)[: own.sum()]].mean())


def trial(phrase: np.ndarray, seen: np.ndarray, score: np.ndarray, own: np.ndarray) -> list[float]:
    def order(picked: np.ndarray, unwanted: np.ndarray) -> np.ndarray:
        said = np.full(len(seen), np.nan)
        model = Relevance.fit(phrase, seen, said, seen[picked], seen[unwanted])
        return logit(score) + sum(model.terms(seen, said).values())

    first = order(*np.empty((2, 0), int))
    found = [precision(own, each) for each in (score, seen @ phrase, first)]
    if own.sum() < 4 * JUDGED:
        return [*found, np.nan, np.nan]
    ranked = np.argsort(-first)
    judged = ranked[own[ranked]][:JUDGED], ranked[~own[ranked]][:JUDGED]
    rest = np.setdiff1d(ranked, np.concatenate(judged))
    return [*found, *(precision(own[rest], each[rest]) for each in (first, order(*judged)))]


def hidden_events() -> None:
    collections = ("press", "headlines", "tweets", "sandy")
    batch = Dataset.of([e for name in collections for e in examples.originals(DATA, name)], FeatureCache(DATA)).batch
    rows = [(name, line) for name in collections for line in labels_of(name)]
    groups = np.array([line.get("story", name) for name, line in rows])
    assert batch.deep
    seen, predicted = batch.deep.embeddings.astype(np.float32), Model.starter().predict(batch)
    kept = np.array([not kind for kind in predicted.kind])
    for title, events in (("Tuned on", TUNED_ON), ("Held out", HELD_OUT)):
        table(title, "Quality alone", "Plain cosine", "Photodesk", "The rest, before ten clicks", "After")
        means = []
        for event, about in events.items():
            matches = [bool(re.search(event, line.get("headline", "").lower())) for _, line in rows]
            own = groups == event if event in groups else np.array(matches)
            trials = []
            for seed, size in enumerate(SIZES):
                draw = np.random.default_rng(seed).permutation
                pool = np.r_[
                    draw(np.flatnonzero(own))[:size], draw(np.flatnonzero(~own & (groups != "sandy")))[:OTHERS]
                ]
                pool = pool[kept[pool]]
                trials.append(trial(phrases.embed([about])[0], seen[pool], predicted.score[pool], own[pool]))
            means.append(np.ma.masked_invalid(trials).mean(axis=0).filled(np.nan))
            row(f"{about} ({own.sum()})", *(f"{mean:.0%}".replace("nan%", "") for mean in means[-1]))
        row("Mean", *(f"{mean:.0%}" for mean in np.nanmean(means, axis=0)))

    table("Blurred by the deep analysis", "Pictures", "Share")
    for name in collections:
        guessed = Sensitive.shipped().guess(seen[[collection == name for collection, _ in rows]])
        row(name, f"{guessed.sum()} of {len(guessed)}", f"{guessed.mean():.1%}")
    posts = labels_of("sandy", "posts.csv")
    print(f"\n{sum(warns(post['text']) for post in posts)} of Sandy's {len(posts):,} posts have warning words.")


def noisy_sandy(scratch: Path) -> None:
    chance, posts = random.Random(1), labels_of("sandy", "posts.csv")
    strays = chance.sample(sorted((DATA / "tweets" / "images").iterdir()), 150)
    (scratch / "images").mkdir()
    for path in [*(DATA / "sandy" / "images").iterdir(), *strays]:
        (scratch / "images" / path.name).write_bytes(path.read_bytes())
    posts += [
        chance.choice(posts)
        | {"id": path.stem, "text": chance.choice(STRAY_TEXTS), "images": f"images/{path.name}", "reposts": "0"}
        for path in strays
    ]
    (scratch / "posts.csv").write_bytes(csv_bytes(list(posts[0]), [list(post.values()) for post in posts]))
    table("Sandy among 150 tweets, by `photodesk rank`", "Strays in the top 30", "The briefing's place")
    with Site(scratch / "site") as site:
        for about in (None, "Hurricane Sandy", "Superstorm floods New York and New Jersey"):
            kept = [line for line in site.rank(scratch / "posts.csv", f"--about={about or ''}") if line["rank"]]
            orders = {about or "The posts' own words": kept}
            if about is None:
                orders = {"Quality alone": sorted(kept, key=lambda line: -line["score"]), **orders}
            for name, lines in orders.items():
                files = [Path(line["file"]).name for line in lines]
                row(name, sum(not file.startswith("sandy") for file in files[:30]), files.index(BRIEFING) + 1)
    row("Target", "1", "50")


if __name__ == "__main__":
    weights.prepare_deep()
    hidden_events()
    with TemporaryDirectory() as folder:
        os.environ["PHOTODESK_HOME"] = folder
        noisy_sandy(Path(folder))
