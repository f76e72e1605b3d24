"""Reader interest: accuracy on two public files and on simulated readers, and speed at the paper's scale and beyond."""

import argparse
import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.home import DATA, labels_of, scratch_home
from benchmarks.stopwatch import row, table
from newsroom.sources.postfile import read_posts
from ranking.learning.interest.articles import Articles
from ranking.learning.interest.evaluation import Settings, evaluate, train
from ranking.learning.interest.methods import METHODS

ARTICLES, LABELS, DISTINCT_LABELS, PUBLISHERS = 94_000, 704_000, 1_691, 3
POSTS, PHOTOS = 100_000, 485


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def generate(path: Path, count: int) -> list[tuple[list[str], list[int], list[int]]]:
    """Write an export, and return each publisher's labels, impressions and days."""
    random = np.random.default_rng(0)
    shares = 1 / np.arange(1, DISTINCT_LABELS + 1)
    codes = random.choice(DISTINCT_LABELS, (count, 8), p=shares / shares.sum())
    logs = 6 + random.normal(0, 0.4, DISTINCT_LABELS)[codes[:, :5]].sum(axis=1) + random.normal(0, 1, count)
    impressions, days = np.exp(logs).astype(int).tolist(), random.integers(91, size=count).tolist()
    names = [f"Subject{code} detail" for code in range(DISTINCT_LABELS)]
    with_eight = count * LABELS // ARTICLES - 7 * count
    labels = ["|".join([names[code] for code in own[: 7 + (n < with_eight)]]) for n, own in enumerate(codes.tolist())]
    dates = [str(date(2018, 1, 1) + timedelta(day)) for day in range(91)]
    with path.open("w") as file:
        file.write("publisher,article,date,impressions,labels\n")
        file.writelines(
            f"{path.stem}-{n % PUBLISHERS},{n},{dates[days[n]]},{impressions[n]},{labels[n]}\n" for n in range(count)
        )
    return [(labels[n::PUBLISHERS], impressions[n::PUBLISHERS], days[n::PUBLISHERS]) for n in range(PUBLISHERS)]


def fit_and_evaluate(publishers: list[tuple[list[str], list[int], list[int]]]) -> None:
    for labels, impressions, days in publishers:
        articles = Articles.build((cell.split("|") for cell in labels), impressions, days)
        assert evaluate(articles, "labels", Settings()).beats_chance
        train(articles, "labels", Settings())


def speed(home: Path, shrink: int) -> None:
    from newsroom.intake.files import on_disk
    from newsroom.interest.importing import Options, import_export

    times = []
    for count in (ARTICLES // shrink, 10 * ARTICLES // shrink):
        publishers = generate(path := home / f"export{count}.csv", count)
        importing = seconds(partial(import_export, on_disk(path), None, Options()))
        times.append((importing, seconds(partial(fit_and_evaluate, publishers))))
    table("Step", "Measured", "Target")
    for name, once, tenfold, target in zip(("Import", "Fit and evaluate labels"), *times, (15, 2), strict=True):
        row(f"{name}, {ARTICLES // shrink:,} articles", f"{once:.2f} s", f"under {target} s")
        row(f"{name}, ten times as many", f"{tenfold:.1f} s, {tenfold / once:.1f} times", "about 10 times")

    count = POSTS // shrink
    line = "{0},2012-10-29T{1:%H:%M:%S}Z,user{0},The river is over the wall #flood,images/{0}.jpg,3,{0}\n"
    start = datetime(2012, 10, 29)
    lines = (line.format(n, start + timedelta(seconds=n)) for n in range(count))
    (path := home / "posts.csv").write_text("id,created_at,author,text,images,reposts,followers\n" + "".join(lines))
    with path.open("rb") as stream:
        rate = count / seconds(lambda: sum(1 for _ in read_posts(stream, path.name)))
    row("Read a post file", f"{rate:,.0f} posts/s", "30,000 posts/s")


def accuracy() -> None:
    from newsroom.intake.files import on_disk
    from newsroom.interest.importing import Options, import_export
    from newsroom.interest.training import train_publisher

    keys = ("spearman", "precision_at_10", "precision_at_10_percent", "average_precision_at_10_percent", "coverage")
    table("File", "Method", "Spearman", "P@10", "P@10%", "AP@10%", "Coverage", "Beat chance", "Reference")
    for name, reference in (("items_natgeo.csv", "Spearman 0.63, P@10% 0.46"), ("items.csv", "Spearman 0.18")):
        results = defaultdict(list)
        for publisher in import_export(on_disk(DATA / "interest" / name), None, Options()).publishers:
            if publisher.articles.count() >= 24:
                train_publisher(publisher)
                publisher.refresh_from_db()
                for evaluation in publisher.evaluations:
                    results[evaluation["method"]].append(evaluation)
        for method, found in results.items():
            columns = [[each[key] for each in found] for key in keys]
            means = ["" if None in column else f"{np.mean(column):.3f}" for column in columns]
            wins = f"{sum(each['beats_chance'] for each in found)} of {len(found)}"
            row(name, method, *means, wins, reference if method == "labels" else "")


def pictures(count: int) -> None:
    """Simulated readers care for the words of a photo's human caption, which no model sees."""
    from newsroom.pipeline.estimates import deep_features, picture_features
    from ranking import predicting
    from ranking.describe import describe, describe_deeply
    from ranking.learning.batch import Depth
    from ranking.vision import weights
    from ranking.vision.decode import decode

    weights.prepare()
    weights.prepare_deep()
    lines, stored = labels_of("captions")[:count], []
    for line in lines:
        frame = decode((DATA / "captions" / line["file"]).read_bytes())
        seen, (embedding, labels) = describe(frame), describe_deeply(frame)
        quick = seen.features.tobytes(), seen.embedding.tobytes(), [name for name, _ in seen.labels]
        stored.append(predicting.Stored(*quick, embedding.tobytes(), [name for name, _ in labels], Depth.OWN))
    batch = predicting.batch_of(stored)
    said = [set(re.findall("[a-z]{3,}", line["en"].lower())) for line in lines]
    common = sorted(word for word, uses in Counter(word for words in said for word in words).items() if uses >= 5)
    has = np.array([[word in words for word in common] for words in said])

    results = defaultdict(list)
    for seed in range(20):
        random = np.random.default_rng(seed)
        taste = has @ random.normal(size=len(common))
        readers = np.exp(7 + taste / taste.std() + random.normal(0, 0.5, len(lines))), random.permutation(len(lines))
        quickly = Articles.build(batch.labels, *readers, picture_features(batch))
        deeply = Articles.build(batch.best_labels, *readers, picture_features(batch), deep_features(batch))
        trials = {"Quick": quickly, "Deep labels": replace(deeply, deep=None), "Deep labels and embedding": deeply}
        for name, articles in trials.items():
            results[name].append([evaluate(articles, method, Settings()).measures.spearman for method in METHODS])
    table("Analysis, with simulated readers", *(f"Spearman, {method}" for method in METHODS))
    for name, figures in results.items():
        row(name, *(f"{mean:.3f}" for mean in np.mean(figures, axis=0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true")
    shrink = 20 if parser.parse_args().small else 1
    with scratch_home() as home:
        speed(home, shrink)
        if DATA.is_dir():
            accuracy()
            pictures(PHOTOS // shrink)
        else:
            print("Accuracy is skipped, since the real data is absent: set PHOTODESK_SHARED.")


if __name__ == "__main__":
    main()
