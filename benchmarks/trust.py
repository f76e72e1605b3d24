"""Each trust signal against the known fakes among Hurricane Sandy's pictures."""

from collections import defaultdict
from datetime import UTC, datetime

from benchmarks.home import DATA, labels_of
from benchmarks.stopwatch import row, table
from newsroom.pipeline.signals import LONG_BEFORE, assess
from newsroom.sources.records import PostRecord
from ranking.vision.metadata import read_metadata

SANDY = DATA / "sandy"
EVENT_START = datetime(2012, 10, 29, tzinfo=UTC)  # the day of landfall in New Jersey


def main() -> None:
    posts = defaultdict(list)
    for line in sorted(labels_of("sandy", "posts.csv"), key=lambda line: line["created_at"]):
        when = datetime.fromisoformat(line["created_at"])
        post = PostRecord("file", line["id"], (), line["text"], line["author"], created_at=when)
        for image in line["images"].split("|"):
            posts[image].append(post)

    flagged: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for line in labels_of("sandy"):
        if not (carrying := posts[line["file"]]):
            continue
        signals = assess(carrying, [read_metadata((SANDY / line["file"]).read_bytes())])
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
            flagged[name][line["veracity"]].append(flag)

    table("Signal", "Fakes flagged", "Real flagged", "Fakes among the flagged", "Target")
    for name, by_veracity in flagged.items():
        fake, real = by_veracity["fake"], by_veracity["real"]
        share = f"{sum(fake) / (sum(fake) + sum(real)):.0%}" if any(fake + real) else "-"
        target = "six words: 19 fakes, 3 real" if name == "Disputed in a post" else "-"
        row(name, f"{sum(fake)} of {len(fake)}", f"{sum(real)} of {len(real)}", share, target)


if __name__ == "__main__":
    main()
