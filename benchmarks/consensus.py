"""Accuracy of the vote consensus on five public crowd-labelling sets, beside the best published figure."""

import csv
from pathlib import Path

from benchmarks.home import DATA
from benchmarks.stopwatch import row, table
from ranking.learning.consensus import estimate

VOTES = DATA / "votes"


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def accuracy(folder: Path) -> float:
    answers = [(line["item"], line["worker"], line["answer"] == "1") for line in rows(folder / "answers.csv")]
    probability = estimate(answers).probability
    right = [(probability[line["item"]] > 0.5) == (line["truth"] == "1") for line in rows(folder / "truth.csv")]
    return sum(right) / len(right)


def main() -> None:
    table("Set", "Majority vote", "Photodesk", "Best published", "Target")
    for published in rows(VOTES / "RESULTS.csv"):
        name, majority, best = published["set"], float(published["majority"]), float(published["best_published"])
        row(name, *(f"{share:.1%}" for share in (majority, accuracy(VOTES / name), best, best - 0.01)))


if __name__ == "__main__":
    main()
