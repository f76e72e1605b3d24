"""Each trust signal against the known fakes among Hurricane Sandy's pictures."""

import csv
from collections import defaultdict
from datetime import UTC, datetime

from benchmarks.home import DATA
from newsroom.pipeline.signals import LONG_BEFORE, assess
from newsroom.sources.records import PostRecord
from ranking.vision.metadata import read_metadata

SANDY = DATA / "sandy"
EVENT_START = datetime(2012, 10, 29, tzinfo=UTC)  # the day of landfall in New Jersey


def rows(name: str) -> list[dict[str, str]]:
    with (SANDY / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def main() -> None:
    posts = defaultdict(list)
    for row in sorted(rows("posts.csv"), key=lambda row: row["created_at"]):
        when = datetime.fromisoformat(row["created_at"])
        post = PostRecord("file", row["id"], (), row["text"], row["author"], created_at=when)
        for image in row["images"].split("|"):
            posts[image].append(post)

    flagged: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for row in rows("labels.csv"):
        if not (carrying := posts[row["file"]]):
            continue
        signals = assess(carrying, [read_metadata((SANDY / row["file"]).read_bytes())])
        first_seen = carrying[0].created_at or EVENT_START
        flags = {
            "Disputed in a post": signals.disputed >= 1,
            "Disputed in two or more": signals.disputed >= 2,
            "Repost": signals.repost,
            "Probably agency": bool(signals.agency),
            "Seen before the event": first_seen < EVENT_START,
            "Taken long before it": (signals.taken_at or EVENT_START) < EVENT_START - LONG_BEFORE,
            "Declared AI-generated": signals.ai_generated,
            "None of the last three": not (signals.repost or signals.agency or signals.ai_generated),
        }
        for name, flag in flags.items():
            flagged[name][row["veracity"]].append(flag)

    print("| Signal | Fakes flagged | Real flagged | Fakes among the flagged | Target |\n|---|---|---|---|---|")
    for name, by_veracity in flagged.items():
        fake, real = by_veracity["fake"], by_veracity["real"]
        share = f"{sum(fake) / (sum(fake) + sum(real)):.0%}" if any(fake + real) else "-"
        target = "six words: 19 fakes, 3 real" if name == "Disputed in a post" else "-"
        print(f"| {name} | {sum(fake)} of {len(fake)} | {sum(real)} of {len(real)} | {share} | {target} |")


if __name__ == "__main__":
    main()
