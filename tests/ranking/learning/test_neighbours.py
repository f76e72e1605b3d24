import faiss
import numpy as np
import pytest

from ranking.learning import neighbours
from ranking.learning.neighbours import Neighbours, sketch


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("size", [64, 384, 768])
def test_sketches_keep_cosines(random, size):
    first = random.normal(size=(50, size))
    second = first + 0.6 * random.normal(size=(50, size))
    index = Neighbours.sized()
    index.add(np.arange(50) + 100, sketch(first), np.zeros((50, 2)))
    for row, found in enumerate(index.by_sketch(sketch(second), 1)):
        cosine = first[row] @ second[row] / np.linalg.norm(first[row]) / np.linalg.norm(second[row])
        assert found == {row + 100: pytest.approx(cosine, abs=0.07)}


def test_every_hash_under_eight_bits_away_is_found(random):
    hashes = random.integers(-(2**63), 2**63, (300, 2))
    index = Neighbours.sized()
    index.add(np.arange(300), sketch(random.normal(size=(300, 64))), hashes)
    flips = np.array([np.bitwise_or.reduce(1 << random.choice(64, 7, replace=False)) for _ in range(300)])
    assert index.by_hash((hashes[:, 1] ^ flips)[:, None], 4, bits=7) == [[row] for row in range(300)]


def test_a_large_index_reads_a_small_part_and_survives_saving(random, monkeypatch):
    monkeypatch.setattr(neighbours, "FLAT", 100)
    sketches, hashes = sketch(random.normal(size=(10_000, 64))), random.integers(0, 2**63, (10_000, 2))
    index = Neighbours.sized(10_000, sketches)
    index.add(np.arange(10_000), sketches, hashes)
    index = Neighbours.from_arrays(index.arrays())
    faiss.cvar.indexIVF_stats.reset()
    assert [list(found) for found in index.by_sketch(sketches[:10], 1)] == [[row] for row in range(10)]
    assert 0 < faiss.cvar.indexIVF_stats.ndis < 10 * 2500
    assert index.by_hash(hashes[7:8] ^ 0x0001000100010001, 4, bits=7) == [[7]]
