"""Finding the pictures that a batch may be copies of, and comparing them, from stored features alone."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from ranking import index
from ranking.learning.copies import Likeness, Match, match
from ranking.learning.neighbours import HASHES, Neighbours, sketch
from ranking.models import Analysis, Sketch
from ranking.vision.schema import CLASS_TOKEN

BY_EMBEDDING = 16  # neighbours asked for
MIN_COSINE = 0.4  # only saves work: comparing decides
BY_HASH = 4
MAX_BITS = 11  # the paper's distance under 8 is always found, and most of the rest


@dataclass
class Leads:
    """The pictures that one picture may be a copy of."""

    by_hash: list[int]
    cosines: dict[int, float]

    def likeliest_first(self) -> list[int]:
        return list(dict.fromkeys([*self.by_hash, *sorted(self.cosines, key=lambda other: -self.cosines[other])]))


class Matcher:
    def __init__(self, pictures: Collection[int]) -> None:
        self.likenesses: dict[int, Likeness] = {}
        self.sketches: list[Sketch] = []
        self._matches: dict[frozenset[int], Match | None] = {}
        rows = Analysis.objects.filter(picture__in=pictures).order_by("picture_id")
        for picture, embedding, phash, data in rows.values_list("picture_id", "embedding", "phash", "fingerprint"):
            likeness = self.likenesses[picture] = Likeness(bytes(data))
            code = sketch(np.frombuffer(embedding, np.float16)[None, CLASS_TOKEN]).tobytes()
            self.sketches.append(Sketch(picture_id=picture, code=code, phash=phash, layout=likeness.layouts[0]))

    def leads(self) -> dict[int, Leads]:
        """For each picture of the batch, among those stacked before and the batch itself."""
        ids = [row.picture_id for row in self.sketches]
        codes = np.array([np.frombuffer(row.code, np.int8) for row in self.sketches])
        hashes = np.array([(row.phash, *self.likenesses[row.picture_id].layouts) for row in self.sketches])
        leads = {picture: Leads([], {}) for picture in ids}

        def search(neighbours: Neighbours) -> Iterable[tuple[int, list[int], dict[int, float]]]:
            by_hash = neighbours.by_hash(hashes, BY_HASH, MAX_BITS)
            return zip(ids, by_hash, neighbours.by_sketch(codes, BY_EMBEDDING), strict=True)

        # The batch is searched apart, so that a burst of copies cannot crowd out the stack that they belong to.
        batch = Neighbours.sized()
        batch.add(np.array(ids), codes, hashes[:, :HASHES])
        with index.current() as earlier:
            found = [*search(earlier), *search(batch)]
        for picture, by_hash, cosines in found:
            leads[picture].by_hash += by_hash
            leads[picture].cosines.update({other: value for other, value in cosines.items() if value >= MIN_COSINE})
        return leads

    def load(self, pictures: Iterable[int]) -> None:
        if missing := set(pictures) - self.likenesses.keys():
            found = dict(Analysis.objects.filter(picture__in=missing).values_list("picture_id", "fingerprint"))
            self.likenesses.update({picture: Likeness(bytes(found.get(picture, b""))) for picture in missing})

    def agreement(self, first: int, second: int) -> float:
        """Zero unless they are copies."""
        found = self._match(first, second)
        return found.agreement if found else 0

    def altered(self, first: int, second: int) -> int | None:
        """Whichever of two copies has had something pasted over it."""
        if (found := self._match(first, second)) and found.altered:
            return first if found.altered is self.likenesses[first] else second
        return None

    def _match(self, first: int, second: int) -> Match | None:
        pair = frozenset((first, second))
        if pair not in self._matches:
            self.load(pair)
            self._matches[pair] = match(self.likenesses[first], self.likenesses[second])
        return self._matches[pair]
