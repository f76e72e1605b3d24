"""Pair recall and precision of the stacks, beside the paper's pHash, with every picture in one library."""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from random import Random

import numpy as np
from PIL import Image

from benchmarks import edits
from benchmarks.home import DATA, labels_of, scratch_home
from benchmarks.stopwatch import row, table
from ranking.vision.backbone import embed
from ranking.vision.decode import decode
from ranking.vision.fingerprint import fingerprint, phash

Pairs = set[tuple[int, int]]
EDITED = "seeded edits (held out)"
PRESS = "press photos, all different"


@dataclass
class Sample:
    source: str
    group: str  # shared by copies
    kind: str
    data: bytes
    scored: bool = True


def labelled() -> Iterator[Sample]:
    for line in labels_of("copies"):
        data = (DATA / "copies" / line["file"]).read_bytes()
        fair = line["relation"] != "composite" and "fair to group" not in line["note"]
        yield Sample(line["source_name"], line["group"], line["relation"], data, fair)


def edited(count: int, random: Random) -> Iterator[Sample]:
    """Five edits of each of `count` photos from Twitter, collages of those, and other photos made to look alike."""
    files = [DATA / "tweets" / line["file"] for line in labels_of("tweets") if line["kind"] == "photo"]
    # A few of the tweets repeat a picture.
    files = list({phash(decode(file.read_bytes())): file for file in files}.values())
    photos = [Image.open(file).convert("RGB") for file in random.sample(files, count * 3 // 2)]
    for number, photo in enumerate(photos[:count]):
        yield Sample(EDITED, f"photo {number}", "original", edits.jpeg(photo))
        for edit in random.sample([*edits.EDITS, edits.crop, edits.several], 5):
            yield Sample(EDITED, f"photo {number}", edit.__name__, edits.jpeg(edit(photo, random)))
    for number, photo in enumerate(photos[count:]):
        parts = random.sample(photos[:count], random.choice([2, 2, 2, 4]))
        yield Sample(EDITED, f"collage {number}", "collage", edits.jpeg(edits.collage(parts, random)))
        edit = random.choice([edits.murk, edits.murk, edits.watermark])
        yield Sample(EDITED, f"other {number}", edit.__name__, edits.jpeg(edit(photo, random)))


def analyse(sample: Sample) -> dict:
    frame = decode(sample.data)
    return {"phash": phash(frame), "fingerprint": fingerprint(frame), "embedding": embed(frame.rgb).tobytes()}


def stack(analyses: list[dict], order: list[int], batch: int = 32) -> tuple[list[int], list[float]]:
    """Each picture's stack and merit, had they arrived in this order."""
    from django.db import transaction

    from ranking import stacking
    from ranking.models import Analysis, Picture

    with transaction.atomic():
        pictures = Picture.objects.bulk_create(Picture(sha256=str(number), size=0) for number in order)
        Analysis.objects.bulk_create(
            Analysis(picture=picture, labels=[], **analyses[int(picture.sha256)]) for picture in pictures
        )
        for start in range(0, len(pictures), batch):
            stacking.assign(pictures[start : start + batch])
        stored = sorted(Picture.objects.all(), key=lambda picture: int(picture.sha256))
        transaction.set_rollback(True)
    return [picture.stack_id for picture in stored], [picture.merit for picture in stored]


def pairs(groups: list, samples: list[Sample]) -> Pairs:
    members: dict[object, list[int]] = {}
    for number, group in enumerate(groups):
        if samples[number].scored:
            members.setdefault(group, []).append(number)
    return {pair for numbers in members.values() for pair in combinations(numbers, 2)}


def hash_pairs(analyses: list[dict], samples: list[Sample]) -> Pairs:
    hashes = np.array([analysis["phash"] for analysis in analyses]).view(np.uint64)
    close = np.argwhere(np.triu(np.bitwise_count(hashes ^ hashes[:, None]) < 8, 1)).tolist()
    return {(a, b) for a, b in close if samples[a].scored and samples[b].scored}


def share(part: Pairs, whole: Pairs) -> str:
    return f"{len(part & whole) / len(whole):.3f}" if whole else "-"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    random = Random(options.seed)
    samples = [*labelled(), *edited(8 if options.small else 100, random)]
    press = [] if options.small else [DATA / "press" / line["file"] for line in labels_of("press")[::3]]
    samples += [Sample(PRESS, str(file), "photo", file.read_bytes()) for file in press]
    analyses = [analyse(sample) for sample in samples]
    with scratch_home():
        runs = [stack(analyses, random.sample(range(len(samples)), len(samples))) for _ in range(3)]

    true = pairs([sample.group for sample in samples], samples)
    found, *reordered = (pairs(stacks, samples) for stacks, _ in runs)
    paper = hash_pairs(analyses, samples)
    table("Source", "Pairs", "Recall (target 0.90)", "Precision (0.99)", "False", "pHash recall", "pHash precision")
    for source in [*dict.fromkeys(sample.source for sample in samples), "all"]:
        known, ours, theirs = (
            {pair for pair in some if source in ("all", *(samples[number].source for number in pair))}
            for some in (true, found, paper)
        )
        figures = share(ours, known), share(known, ours), len(ours - known), share(theirs, known), share(known, theirs)
        row(source, len(known), *figures)

    table("Edit", "Pairs", "With its original", "By pHash", "Original has more merit")
    merits = runs[0][1]
    for kind in (edit.__name__ for edit in edits.EDITS):
        known = {(a, b) for a, b in true if (samples[a].kind, samples[b].kind) == ("original", kind)}
        better = {(a, b) for a, b in known if merits[a] > merits[b]}
        row(kind, len(known), share(found, known), share(paper, known), share(better, known))

    print(f"\nFalse pairs by kind: {dict(Counter(samples[b].kind for _, b in found - true)) or 'none'}.")
    for other in reordered:
        print(
            f"In another arrival order: recall {share(other, true)}, precision {share(true, other)}, "
            f"{share(found & other, found | other)} of pairs the same."
        )


if __name__ == "__main__":
    main()
