"""Ranking and spam on held-out stories and sources, beside simpler methods. docs/accuracy.md has the method.

Newspapers' photos and the tweets are cropped to 448 px squares and saved at one JPEG quality, so that size and encoding
give nothing away. Edited copies and synthetic spam stay in their original's fold, and spam stays in the ranking. The
labels, the face head and the int8 ranges use no grades, and are fitted once to all the training pictures. Sandy is
scored by the shipped weights without social signals. Its misses informed the synthetic television frames.

The first run analyses some 9,500 pictures and keeps the results in the cache folder.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from benchmarks import stopwatch
from benchmarks.baseline import CAPTION_WORDS, Baseline, LinearHeads
from benchmarks.home import DATA
from ranking.learning.batch import Depth
from ranking.learning.metrics import average_precision, ndcg_at, precision_at
from ranking.learning.model import Model
from ranking.learning.spam import THRESHOLD, UNNAMED
from ranking.training import deep_fitting, examples, fitting
from ranking.training.dataset import Dataset
from ranking.training.examples import TWEET_FOLDS, Example
from ranking.training.feature_cache import FeatureCache
from ranking.training.prompts import Prompts
from ranking.vision import ocr

LARGEST_OUTLET = "Denver Post"
PRIZE_STORIES = "pulitzers"
METHODS = {"paper": "Paper's method", "linear": "Linear heads", "quick": "Quick", "complete": "Complete"}
Results = dict[str, np.ndarray]


def for_testing(training: list[Example], step: int) -> list[Example]:
    """Copies and a story that no fit sees."""
    real = [example for example in training if not example.change and example.collection in ("tweets", "press")]
    sandy = examples.originals(DATA, "sandy")[::step]
    photos = [example for example in real if example.kind == "photo"][::4]
    good = [example for example in sandy if example.grade >= 1]
    return [
        *sandy,
        *(replace(example, change="squared") for example in real),
        *(replace(example, change="slight blur") for example in photos + good),
        *(replace(example, change="blur") for example in good),
    ]


def folds(dataset: Dataset) -> np.ndarray:
    """Tweets are split by file, and spam/ by whole source. Press is split too, but held out by outlet."""
    sources = dict.fromkeys(dataset["source"][dataset.within("spam")])
    fold = {source: number % TWEET_FOLDS for number, source in enumerate(sources)}
    fold |= {f"tweets-{number}": number for number in range(TWEET_FOLDS)}
    found = np.array([fold.get(group, -1) for group in dataset["group"]])
    return np.where(dataset.within("press"), dataset.parents % TWEET_FOLDS, found)


def predict(dataset: Dataset, model: Model, seen: Dataset, feature_cache: FeatureCache) -> Results:
    """The simpler methods are fitted here, to what the model has seen."""
    batch, deepened = dataset.batch, dataset.batch.deepened()
    paper, linear = Baseline.fit(seen.deepened()), LinearHeads.fit(seen.deepened())
    paper_spam = paper.is_synthetic(batch)
    unsure = dataset.unchanged & ~paper_spam & ~dataset.within("quality") & ocr.available()
    paper_spam[unsure] = feature_cache.read_captions(dataset.take(unsure).examples) >= CAPTION_WORDS

    assert batch.deep
    quick = model.predict(replace(batch, deep=None))
    depths = np.where(quick.plainly_spam, Depth.QUICK, Depth.OWN)
    complete = model.predict(replace(batch, deep=replace(batch.deep, depths=depths)))
    lent = replace(batch.deep, depths=np.minimum(depths, Depth.BORROWED)).take(dataset.parents)
    return {
        "paper": paper.scores(deepened),
        "linear": linear.scores(deepened),
        "quick": quick.plain,
        "complete": complete.plain,
        "borrowed": model.predict(replace(batch, deep=lent)).plain,
        "paper, spam": paper_spam,
        "linear, spam": linear.spam(deepened.embeddings) > 0,
        "quick, spam": quick.spam > THRESHOLD,
        "complete, spam": complete.spam > THRESHOLD,
        "skipped": quick.plainly_spam,
        "deep, spam": model.predict(batch).spam > THRESHOLD,
        "named": np.array(complete.kind) == dataset["kind"],
        "unnamed": np.array(complete.kind) == UNNAMED,
        "yes": complete.newsworthy > 0.5,
    }


def cross_validate(
    dataset: Dataset, trainable: np.ndarray, outlets: np.ndarray, feature_cache: FeatureCache
) -> Results:
    """Each row is scored by a model that saw neither its fold nor any press row marked in `outlets`."""
    results: Results = defaultdict(lambda: np.full(len(trainable), np.nan))
    fold_of, press, prompts = folds(dataset), dataset.within("press"), Prompts.of(feature_cache.read_phrases)
    published = feature_cache.embed(examples.originals(DATA, "headlines"))
    for fold in range(TWEET_FOLDS):
        seen = dataset.take(trainable & ~outlets & (press | (fold_of != fold)))
        deep = deep_fitting.fit(seen.deepened(), prompts, published)
        model = replace(fitting.fit(seen, deep), deep=deep)
        unseen = (fold_of == fold) & (outlets | ~press)
        for name, values in predict(dataset.take(unseen), model, seen, feature_cache).items():
            results[name][unseen] = values
    return results


def report_ranking(name: str, dataset: Dataset, results: Results, rows: np.ndarray, target: str) -> None:
    grades = dataset["grade"][rows]

    def figures(method: str) -> str:
        scores, good = results[method][rows], grades >= fitting.NEWSWORTHY_GRADE
        found = average_precision(good, scores), precision_at(good, scores, 30), ndcg_at(grades, scores, 50)
        return " / ".join(f"{figure:.2f}" for figure in found)

    show(f"{name}: AP / P@30 / nDCG@50", rows, figures, target)


def report_among_tweets(name: str, dataset: Dataset, results: Results, rows: np.ndarray, target: str) -> None:
    squared = dataset["change"] == "squared"
    theirs, tweets = squared & rows, squared & dataset.within("tweets")
    count = min(theirs.sum(), tweets.sum() // 9)

    def figure(method: str) -> str:
        scores, choose = results[method], np.random.default_rng(0).choice
        draws = [
            np.append(choose(scores[theirs], count, False), choose(scores[tweets], 9 * count, False)) for _ in range(50)
        ]
        return f"{np.mean([average_precision(np.arange(10 * count) < count, draw) for draw in draws]):.2f}"

    show(f"{name} among tweets, one in ten: AP", theirs, figure, target)


def report_spam(name: str, results: Results, groups: list[np.ndarray], target: str) -> None:
    def figures(method: str) -> str:
        return " / ".join(f"{100 * results[f'{method}, spam'][rows].mean():.1f}" for rows in groups) + "%"

    stopwatch.row(name, " / ".join(str(rows.sum()) for rows in groups), *map(figures, METHODS), target)


def report_damage(name: str, dataset: Dataset, results: Results, copies: np.ndarray, target: str) -> None:
    def figure(method: str) -> str:
        return f"{(results[method] < results[method][dataset.parents])[copies].mean():.1%}"

    show(f"A copy scores below its original: {name}", copies, figure, target)


def show(test: str, rows: np.ndarray, figures: Callable[[str], str], target: str) -> None:
    stopwatch.row(test, rows.sum(), *map(figures, METHODS), target)


def report(dataset: Dataset, results: Results, runs: dict[bool, Results]) -> None:
    """`runs` holds the results with and without the largest outlet held out."""
    real, good = dataset.unchanged, dataset["grade"] >= fitting.NEWSWORTHY_GRADE
    stories = {"Tweets": dataset.within("tweets") & real, "Sandy": dataset.within("sandy") & real}
    stopwatch.table("Test", "Pictures", *METHODS.values(), "Target")
    for name, rows in stories.items():
        report_ranking(name, dataset, results, rows, "0.87 / 0.95 / 0.92")
    prizes = np.char.startswith(dataset["group"], PRIZE_STORIES)
    for outlet in dict.fromkeys(dataset["source"][dataset.within("press")]):
        rows = (dataset["source"] == outlet) & ~prizes
        report_among_tweets(outlet, dataset, runs[outlet == LARGEST_OUTLET], rows, "0.82")
    report_among_tweets("Pulitzer-winning stories", dataset, runs[True], prizes, "0.90")
    for name, rows in stories.items():
        groups = [rows & dataset.spam, rows & good, rows & ~dataset.spam & ~good]
        report_spam(f"{name}: spam caught / good photos lost / poor snapshots lost", results, groups, "87 / 1.5 / 5%")
    curated = dataset.within("spam", "press") & real
    groups = [curated & dataset.spam, curated & ~dataset.spam]
    report_spam("Curated spam caught / real photos lost", results, groups, "99.5 / 1%")
    for change in ("blur", "slight blur", "shake", "noise", "exposure", "compression"):
        report_damage(change, dataset, results, dataset["change"] == change, "100%" if "blur" in change else "")
    print()
    remark(dataset, results, stories)


def remark(dataset: Dataset, results: Results, stories: dict[str, np.ndarray]) -> None:
    blurred = np.char.endswith(dataset["change"], "blur")
    lower = (results["borrowed"] < results["complete"][dataset.parents])[blurred]
    print(f"- With its original's deep analysis, {lower.sum()} of {len(lower)} blurred copies score lower.")
    counted = dataset.unchanged & ~dataset.within("quality")
    skipped, photos = results["skipped"] > 0, counted & ~dataset.spam
    print(
        f"- {skipped[counted & dataset.spam].mean():.0%} of the spam is plain enough to skip the deep analysis. "
        f"So are {(skipped & photos).sum()} of {photos.sum():,} photos, "
        f"of which it would have kept {(skipped & photos & (results['deep, spam'] == 0)).sum()}."
    )
    caught = counted & dataset.spam & (results["complete, spam"] > 0)
    named, unnamed = (results[name][caught].mean() for name in ("named", "unnamed"))
    print(f'- Of the spam caught, {named:.0%} is given its labelled kind and {unnamed:.0%} is "Not a photograph".')
    for name, rows in stories.items():
        yes, right = results["yes"][rows] > 0, dataset["grade"][rows] >= fitting.NEWSWORTHY_GRADE
        quick, complete = (results[method][rows].mean() for method in ("quick", "complete"))
        print(
            f"- {name}: of the classifier's {yes.sum()} yeses, {(yes & right).sum()} are among the {right.sum()} good. "
            f"The mean score is {quick:.2f} quick and {complete:.2f} complete."
        )
    if not ocr.available():
        print("- Tesseract is not installed, so the paper's method has no OCR.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="use a twelfth of the pictures, to check that it works")
    step = 12 if parser.parse_args().small else 1
    training = examples.for_training(DATA)
    files = {example.file for example in [example for example in training if not example.change][::step]}
    training = [example for example in training if example.file in files]

    feature_cache = FeatureCache(DATA)
    dataset = Dataset.of(training + for_testing(training, step), feature_cache)
    trainable = np.arange(len(dataset.examples)) < len(training)
    sandy, press, largest = dataset.within("sandy"), dataset.within("press"), dataset["source"] == LARGEST_OUTLET
    without_small = cross_validate(dataset, trainable, press & ~largest, feature_cache)
    without_largest = cross_validate(dataset, trainable, largest, feature_cache)
    results = {name: np.where(largest, without_largest[name], values) for name, values in without_small.items()}
    for name, values in predict(dataset.take(sandy), Model.starter(), dataset.take(trainable), feature_cache).items():
        results[name][sandy] = values

    report(dataset, results, {True: without_largest, False: without_small})


if __name__ == "__main__":
    main()
