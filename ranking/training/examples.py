"""The labelled pictures of the data folder, and the examples made from them."""

import csv
import math
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image

from ranking.errors import Refusal
from ranking.training import edits
from ranking.training.synthetic_spam import SYNTHETIC_SPAM
from ranking.vision.decode import Frame, decode

TRAINING_COLLECTIONS = ("tweets", "press", "quality", "spam")
TWEET_FOLDS = 5
REFRAMINGS = ("reframed", "reframed again")
EDITS = {**dict.fromkeys(REFRAMINGS, edits.reframed), "squared": edits.squared, "marked": edits.marked, **edits.DAMAGE}
# The chance that a photograph is also shown with each change.
CHANCES = {
    **{"marked": 0.12, "blur": 0.16, "shake": 0.05, "noise": 0.07, "exposure": 0.07, "compression": 0.07},
    **{"captioned": 0.25, "advert": 0.05, "screenshot": 0.06, "graphic": 0.06, "collage": 0.12, "broadcast": 0.15},
}


@dataclass(frozen=True)
class Example:
    file: str  # below the data folder
    source: str  # the outlet or data set
    group: str  # what is held out as a whole: a story, a data set, or a fifth of the tweets
    kind: str  # "photo", or the kind of spam
    grade: float = math.nan  # model-labelled, 0 to 3
    opinion: float = math.nan  # people's mean score for technical quality, 0 to 1
    change: str = ""  # the edit or synthetic spam made from the file
    extras: tuple[str, ...] = ()  # the other files in a collage

    @property
    def collection(self) -> str:
        return self.file.partition("/")[0]

    @property
    def name(self) -> str:
        return f"{self.file} {self.change}".strip()

    def frame(self, folder: Path) -> Frame:
        frames = [decode((folder / file).read_bytes()) for file in (self.file, *self.extras)]
        if not self.change:
            return frames[0]
        random = Random(self.name)
        photos = [Image.fromarray(frame.rgb) for frame in frames]
        if self.change in SYNTHETIC_SPAM:
            image = SYNTHETIC_SPAM[self.change](photos, random)
        else:
            image = EDITS[self.change](photos[0], random)
        # Damage is saved well, so that it is the only difference from the original.
        quality = 92 if self.change in edits.DAMAGE else 80 if self.change == "squared" else random.randint(70, 90)
        return decode(edits.jpeg(image, quality))


def originals(folder: Path, collection: str) -> list[Example]:
    labels = folder / collection / "labels.csv"
    if not labels.is_file():
        raise Refusal(f"There is no training data at {labels}.")
    with labels.open(encoding="utf-8", newline="") as file:
        return [_example(collection, row) for row in csv.DictReader(file)]


def for_training(folder: Path) -> list[Example]:
    real = _real(folder)
    return real + list(_derived(real))


def samples(folder: Path) -> list[np.ndarray]:
    """The pixels of a few training pictures of all sorts."""
    return [example.frame(folder).rgb for example in _real(folder)[::200]]


def _real(folder: Path) -> list[Example]:
    return [example for collection in TRAINING_COLLECTIONS for example in originals(folder, collection)]


def _example(collection: str, row: dict[str, str]) -> Example:
    file = f"{collection}/{row['file']}"
    if collection == "press":
        return Example(file, row["outlet"], row["story"], "photo")
    if collection == "headlines":
        return Example(file, row["outlet"], row["outlet"], "photo")
    if collection == "quality":
        return Example(file, collection, row["subset"], "photo", opinion=float(row["mos"]))
    if collection == "spam":
        kind = {"meme": "captioned"}.get(row["class"], row["class"].partition("_")[0])
        return Example(file, row["source_name"], row["source_name"], kind)
    group = f"tweets-{zlib.crc32(file.encode()) % TWEET_FOLDS}" if collection == "tweets" else collection
    return Example(file, collection, group, row["kind"], grade=float(row["grade"]))


def _derived(real: list[Example]) -> Iterator[Example]:
    photos = defaultdict(list)
    for example in real:
        # Press photographs are all of one size and shape, which a model would learn in place of their merit.
        if example.collection in ("press", "tweets") and example.kind == "photo":
            yield from (replace(example, change=change) for change in REFRAMINGS)
        if example.kind == "photo" and example.collection != "quality":
            photos[example.group].append(example)
    for group in photos.values():
        for example in group:
            random = Random(example.file)
            for change, chance in CHANCES.items():
                if random.random() < chance:
                    # Neighbours in a group are often shots of one scene, as the parts of real collages are.
                    start = group.index(example) + 1
                    extras = tuple(other.file for other in group[start : start + 3]) if change == "collage" else ()
                    kind = {"broadcast": "captioned"}.get(change, change) if change in SYNTHETIC_SPAM else "photo"
                    yield replace(example, kind=kind, change=change, extras=extras)
