"""Accuracy of the vote consensus on five public crowd-labelling sets, beside the best published figure."""

from benchmarks.home import labels_of
from benchmarks.stopwatch import row, table
from ranking.learning.consensus import estimate


def accuracy(name: str) -> float:
    answers, truth = (labels_of("votes", f"{name}/{file}.csv") for file in ("answers", "truth"))
    probability = estimate((line["item"], line["worker"], line["answer"] == "1") for line in answers).probability
    right = [(probability[line["item"]] > 0.5) == (line["truth"] == "1") for line in truth]
    return sum(right) / len(right)


def main() -> None:
    table("Set", "Majority vote", "Photodesk", "Best published", "Target")
    for published in labels_of("votes", "RESULTS.csv"):
        name, majority, best = published["set"], float(published["majority"]), float(published["best_published"])
        row(name, *(f"{share:.1%}" for share in (majority, accuracy(name), best, best - 0.01)))


if __name__ == "__main__":
    main()
