"""Adding one picture to libraries of growing size: the index's time, memory and recall, on simulated embeddings."""

import argparse
import time

import faiss
import numpy as np

from benchmarks.stopwatch import row, table
from ranking.learning.linear import unit
from ranking.learning.neighbours import FLAT, Neighbours, sketch

SIZE = 384
PAGE = 50_000
QUERIES = 200


def library(count: int, random: np.random.Generator) -> tuple[Neighbours, np.ndarray]:
    """An index of pictures on 2,000 subjects, at cosine 0.4 within a subject, and the embeddings of some of them."""
    subjects = unit(random.standard_normal((2000, SIZE), np.float32))
    index = None
    for start in range(0, count, PAGE):
        size = min(PAGE, count - start)
        own = unit(random.standard_normal((size, SIZE), np.float32))
        embeddings = 0.4**0.5 * subjects[random.integers(len(subjects), size=size)] + 0.6**0.5 * own
        sketches = sketch(embeddings)
        index = index or Neighbours.sized(count, sketches)
        index.add(np.arange(count - start - size, count - start), sketches, random.integers(-(2**63), 2**63, (size, 2)))
    assert index
    return index, unit(embeddings[:QUERIES])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true")
    counts = (5_000, 20_000) if parser.parse_args().small else (10_000, 100_000, 1_000_000)
    table("Pictures", "Add one", "Sketches read (target: not all)", "Found at cosine 0.75", "Saved size", "Load")
    for count in counts:
        random = np.random.default_rng(0)
        index, originals = library(count, random)
        arrays = index.arrays()
        start = time.perf_counter()
        index = Neighbours.from_arrays(arrays)
        load = time.perf_counter() - start

        edits = sketch(0.75 * originals + (1 - 0.75**2) ** 0.5 * unit(random.standard_normal(originals.shape)))
        faiss.cvar.indexIVF_stats.reset()
        found, start = 0, time.perf_counter()
        for number, edit in enumerate(edits[:, None]):
            hashes = random.integers(-(2**63), 2**63, (1, 9))
            index.by_hash(hashes, 4, 11)
            found += number in index.by_sketch(edit, 16)[0]
            index.add(np.array([count + number]), edit, hashes[:, :2])
        each = (time.perf_counter() - start) / QUERIES
        read = count if count <= FLAT else faiss.cvar.indexIVF_stats.ndis // QUERIES
        megabytes = sum(array.nbytes for array in arrays.values()) / 1e6
        cells = [f"{count:,}", f"{each * 1000:.1f} ms", f"{read:,}", f"{found / QUERIES:.2f}", f"{megabytes:.0f} MB"]
        row(*cells, f"{load:.2f} s")


if __name__ == "__main__":
    main()
