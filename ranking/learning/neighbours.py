"""An index of pictures by embedding and by hash, in about 200 bytes each, searched without visiting them all."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import faiss
import numpy as np

from ranking.learning.linear import unit

SKETCH_SIZE = 256
HASHES = 2  # for each picture
FLAT = 16_000  # up to here, reading every sketch is as quick as choosing which to read
PROBES = 32  # cells read in a search
GROWTH = 4  # how many times over an index may grow before its cells are drawn again
_RANGE = 3 / SKETCH_SIZE**0.5  # three standard deviations of a unit vector's numbers

# Searches are small, and OpenMP's threads do not survive a fork.
faiss.omp_set_num_threads(1)


def sketch(embeddings: np.ndarray) -> np.ndarray:
    """Embeddings of any one size as rows of SKETCH_SIZE signed bytes that keep their cosines."""
    projected = unit(embeddings.astype(np.float32) @ _projection(embeddings.shape[1]))
    return np.round(projected * (127 / _RANGE)).clip(-127, 127).astype(np.int8)


@cache
def _projection(size: int) -> np.ndarray:
    # RandomState, since its stream is the same in every NumPy release and sketches are stored.
    random = np.random.RandomState(0).standard_normal((max(size, SKETCH_SIZE), SKETCH_SIZE))
    return np.linalg.qr(random)[0][:size].astype(np.float32)


def _vectors(sketches: np.ndarray) -> np.ndarray:
    return sketches.astype(np.float32) * (_RANGE / 127)


def _bytes(hashes: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(hashes, "<i8").view(np.uint8).reshape(-1, 8)


@dataclass
class Neighbours:
    sketches: faiss.Index
    hashes: faiss.IndexBinary
    ids: np.ndarray  # by position in both indexes, with room to spare
    capacity: int

    @classmethod
    def sized(cls, count: int = 0, sample: np.ndarray | None = None) -> "Neighbours":
        """An empty index that suits `count` pictures. Past FLAT it needs a sample of their sketches."""
        kind, metric = faiss.ScalarQuantizer.QT_4bit_uniform, faiss.METRIC_INNER_PRODUCT
        sketches: faiss.Index
        if sample is None or count <= FLAT:
            sketches, capacity = faiss.IndexScalarQuantizer(SKETCH_SIZE, kind, metric), FLAT
        else:
            cells = round(1.5 * count**0.5)
            means = faiss.Kmeans(SKETCH_SIZE, cells, niter=5, spherical=True, min_points_per_centroid=1)
            means.train(_vectors(sample))
            centres = faiss.IndexFlatIP(SKETCH_SIZE)
            centres.add(means.centroids)
            sketches = faiss.IndexIVFScalarQuantizer(centres, SKETCH_SIZE, cells, kind, metric, False)
            sketches.nprobe, capacity = PROBES, GROWTH * count
        sketches.train(np.array([[-_RANGE], [_RANGE]], np.float32).repeat(SKETCH_SIZE, axis=1))
        # Hashes under 8 bits apart differ by at most one bit in one of their four quarters, so none is missed.
        hashes = faiss.IndexBinaryMultiHash(64, 4, 16)
        hashes.nflip = 1
        return cls(sketches, hashes, np.empty(0, np.int64), capacity)

    def __len__(self) -> int:
        return self.sketches.ntotal

    def add(self, ids: np.ndarray, sketches: np.ndarray, hashes: np.ndarray) -> None:
        """`hashes` has HASHES signed 64-bit numbers in each row."""
        start, end = len(self), len(self) + len(ids)
        if end > len(self.ids):
            self.ids = np.resize(self.ids, 2 * end)
        self.ids[start:end] = ids
        self.sketches.add(_vectors(sketches))
        self.hashes.add(_bytes(hashes))

    def by_sketch(self, sketches: np.ndarray, count: int) -> list[dict[int, float]]:
        """For each sketch, the nearest ids with their cosines, nearest first."""
        cosines, places = self.sketches.search(_vectors(sketches), count)
        return [
            dict(zip(self.ids[row[row >= 0]].tolist(), values.tolist(), strict=False))
            for row, values in zip(places, cosines, strict=True)
        ]

    def by_hash(self, hashes: np.ndarray, count: int, bits: int) -> list[list[int]]:
        """For each row of hashes, the ids that have a hash within `bits` of any of them, nearest first."""
        distances, places = (part.reshape(len(hashes), -1) for part in self.hashes.search(_bytes(hashes), count))
        found = []
        for row, apart in zip(places, distances, strict=True):
            near = (row >= 0) & (apart <= bits)
            ids = self.ids[row[near][np.argsort(apart[near], kind="stable")] // HASHES]
            found.append(list(dict.fromkeys(ids.tolist()))[:count])
        return found

    def arrays(self) -> dict[str, Any]:
        return {
            "sketches": faiss.serialize_index(self.sketches),
            "hashes": faiss.serialize_index_binary(self.hashes),
            "ids": self.ids[: len(self)],
            "capacity": np.array(self.capacity),
        }

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Neighbours":
        sketches = faiss.deserialize_index(arrays["sketches"])
        return cls(sketches, faiss.deserialize_index_binary(arrays["hashes"]), arrays["ids"], int(arrays["capacity"]))
