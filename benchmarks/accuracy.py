"""Ranking and spam on held-out stories and sources, beside the paper's method. docs/accuracy.md has the method.

The first run analyses some 8,500 pictures and keeps the results in the cache folder.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from benchmarks import stopwatch
from benchmarks.baseline import CAPTION_WORDS, Baseline
from benchmarks.home import DATA
from ranking.labels import Labeller
from ranking.learning.metrics import average_precision, ndcg_at, precision_at
from ranking.learning.model import Model
from ranking.learning.spam import THRESHOLD
from ranking.training import examples, fitting
from ranking.training.dataset import Dataset
from ranking.training.distillation import Distillation
from ranking.training.examples import TWEET_FOLDS, Example
from ranking.training.feature_cache import FeatureCache
from ranking.vision import ocr
from ranking.vision.schema import FEATURES

LARGEST_OUTLET = "Denver Post"
METHODS = ("paper", "product")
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


def predict(dataset: Dataset, model: Model, baseline: Baseline, feature_cache: FeatureCache) -> Results:
    batch = dataset.batch
    unread, synthetic = model.predict(batch), baseline.is_synthetic(batch)
    doubtful = model.spam.worth_reading(batch.features, batch.embeddings)
    wanted = dataset.unchanged & (doubtful | ~synthetic) & ocr.available()
    words = np.full(len(batch), np.nan)
    words[wanted] = feature_cache.read_captions(dataset.take(wanted).examples)
    features = batch.features.copy()
    features[doubtful, FEATURES.index("caption_words")] = words[doubtful]
    read = model.predict(replace(batch, features=features))
    return {
        "paper": baseline.scores(batch),
        "product": read.plain,
        "paper, spam": synthetic | (words >= CAPTION_WORDS),
        "product, spam": read.spam > THRESHOLD,
        "unread, spam": unread.spam > THRESHOLD,
        "named": np.array(read.kind) == dataset["kind"],
        "doubtful": doubtful,
        "yes": read.newsworthy > 0.5,
    }


def cross_validate(
    dataset: Dataset,
    trainable: np.ndarray,
    outlets: np.ndarray,
    distillation: Distillation,
    feature_cache: FeatureCache,
) -> Results:
    """Each row is scored by a model that saw neither its fold nor any press row marked in `outlets`."""
    results: Results = defaultdict(lambda: np.full(len(trainable), np.nan))
    fold_of, press = folds(dataset), dataset.within("press")
    for fold in range(TWEET_FOLDS):
        seen = dataset.take(trainable & ~outlets & (press | (fold_of != fold)))
        labeller = distillation.labeller(seen)
        seen = seen.labelled(labeller)
        model = fitting.fit(seen, distillation.grades(seen))
        unseen = (fold_of == fold) & (outlets | ~press)
        for name, values in predict(
            dataset.take(unseen).labelled(labeller), model, Baseline.fit(seen), feature_cache
        ).items():
            results[name][unseen] = values
    return results


def report_ranking(name: str, dataset: Dataset, results: Results, rows: np.ndarray) -> None:
    grades = dataset["grade"][rows]

    def figures(method: str) -> str:
        scores, good = results[method][rows], grades >= fitting.NEWSWORTHY_GRADE
        found = average_precision(good, scores), precision_at(good, scores, 30), ndcg_at(grades, scores, 50)
        return " / ".join(f"{figure:.2f}" for figure in found)

    show(f"{name}: AP / P@30 / nDCG@50", rows, figures, "0.65 / 0.80 / 0.75")


def report_newspaper(outlet: str, dataset: Dataset, results: Results) -> None:
    squared = dataset["change"] == "squared"
    theirs, tweets = squared & (dataset["source"] == outlet), squared & dataset.within("tweets")
    count = min(theirs.sum(), tweets.sum() // 9)

    def figure(method: str) -> str:
        scores, choose = results[method], np.random.default_rng(0).choice
        draws = [
            np.append(choose(scores[theirs], count, False), choose(scores[tweets], 9 * count, False)) for _ in range(50)
        ]
        return f"{np.mean([average_precision(np.arange(10 * count) < count, draw) for draw in draws]):.2f}"

    show(f"{outlet} among tweets, one in ten: AP", theirs, figure, "0.65")


def report_spam(name: str, results: Results, spam: np.ndarray, photos: np.ndarray, target: str) -> None:
    def figures(method: str) -> str:
        return " / ".join(f"{results[f'{method}, spam'][rows].mean():.1%}" for rows in (spam, photos))

    counts = f"{spam.sum()} / {photos.sum()}"
    stopwatch.row(name, counts, *map(figures, METHODS), target)
    stopwatch.row("... without Tesseract", counts, "", figures("unread"), target)


def report_damage(name: str, dataset: Dataset, results: Results, copies: np.ndarray, target: str) -> None:
    def figure(method: str) -> str:
        return f"{(results[method] < results[method][dataset.parents])[copies].mean():.1%}"

    show(f"A copy scores below its original: {name}", copies, figure, target)


def show(test: str, rows: np.ndarray, figures: Callable[[str], str], target: str) -> None:
    stopwatch.row(test, rows.sum(), *map(figures, METHODS), target)


def report(dataset: Dataset, results: Results, runs: dict[bool, Results]) -> None:
    """`runs` holds the results with and without the largest outlet held out."""
    real, good = dataset.unchanged, dataset["grade"] >= fitting.NEWSWORTHY_GRADE
    stories = {
        "Sandy, an unseen story": dataset.within("sandy") & real,
        "Tweets, five folds": dataset.within("tweets") & real,
    }
    stopwatch.table("Test", "Pictures", "Paper's method", "Photodesk", "Target")
    for name, rows in stories.items():
        report_ranking(name, dataset, results, rows)
    for outlet in dict.fromkeys(dataset["source"][dataset.within("press")]):
        report_newspaper(outlet, dataset, runs[outlet == LARGEST_OUTLET])
    curated = dataset.within("spam", "press") & real
    report_spam(
        "Curated spam caught / real photos lost", results, curated & dataset.spam, curated & ~dataset.spam, "98% / 1%"
    )
    for name, rows in stories.items():
        report_spam(f"{name}: spam caught / good photos lost", results, rows & dataset.spam, rows & good, "80% / 3%")
    for change in ("blur", "slight blur", "shake", "noise", "exposure", "compression"):
        report_damage(change, dataset, results, dataset["change"] == change, "95%" if "blur" in change else "")

    counted = real & ~dataset.within("quality")
    caught, tweets = counted & dataset.spam & (results["product, spam"] > 0), dataset.within("tweets") & real
    print(f"\nThe kind is named rightly for {results['named'][caught].mean():.0%} of the spam caught.")
    poor = results["product, spam"][tweets & ~dataset.spam & ~good]
    print(f"Of the tweets' photos of grade 0 or 1, {poor.mean():.0%} are lost.")
    for name, rows in stories.items():
        yes, right = results["yes"][rows] > 0, good[rows]
        print(f"{name}: of the classifier's {yes.sum()} yeses, {(yes & right).sum()} are among the {right.sum()} good.")
    print(f"OCR is asked for on {results['doubtful'][counted].mean():.1%} of the pictures.")
    if not ocr.available():
        print("Tesseract is not installed, so no row has OCR.")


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
    distillation = Distillation.of(dataset.take(trainable), feature_cache)
    sandy, press, largest = dataset.within("sandy"), dataset.within("press"), dataset["source"] == LARGEST_OUTLET
    without_small = cross_validate(dataset, trainable, press & ~largest, distillation, feature_cache)
    without_largest = cross_validate(dataset, trainable, largest, distillation, feature_cache)
    results = {name: np.where(largest, without_largest[name], values) for name, values in without_small.items()}
    shipped = dataset.labelled(Labeller.shipped())
    for name, values in predict(
        shipped.take(sandy), Model.starter(), Baseline.fit(shipped.take(trainable)), feature_cache
    ).items():
        results[name][sandy] = values

    report(dataset, results, {True: without_largest, False: without_small})


if __name__ == "__main__":
    main()
