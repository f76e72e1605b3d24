"""Accuracy of the vote consensus on five public crowd-labelling sets, beside the best published figure."""

import csv
import os
from pathlib import Path

from ranking.learning.consensus import estimate

VOTES = Path(os.environ.get("PHOTODESK_SHARED", Path(__file__).parents[2] / "shared")) / "data" / "votes"


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def accuracy(folder: Path) -> float:
    answers = [(row["item"], row["worker"], row["answer"] == "1") for row in rows(folder / "answers.csv")]
    probability = estimate(answers).probability
    right = [(probability[row["item"]] > 0.5) == (row["truth"] == "1") for row in rows(folder / "truth.csv")]
    return sum(right) / len(right)


def main() -> None:
    print("| Set | Majority vote | Photodesk | Best published | Target |\n|---|---|---|---|---|")
    for published in rows(VOTES / "RESULTS.csv"):
        name, majority, best = published["set"], float(published["majority"]), float(published["best_published"])
        print(f"| {name} | {majority:.1%} | {accuracy(VOTES / name):.1%} | {best:.1%} | {best - 0.01:.1%} |")


if __name__ == "__main__":
    main()
