"""The pictures that a phrase describes. Each process keeps its own index of the deep embeddings, a byte a number."""

import threading
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from itertools import islice

import faiss
import numpy as np

from ranking.learning.relevance import typical
from ranking.models import DeepAnalysis
from ranking.vision import phrases, schema

PAGE = 2000
RANGE = 0.25  # hardly a number of an embedding is further than this from the typical one's

faiss.omp_set_num_threads(1)


def _empty() -> faiss.Index:
    size = schema.DEEP_EMBEDDING_SIZE
    numbers = faiss.IndexScalarQuantizer(size, faiss.ScalarQuantizer.QT_8bit_uniform, faiss.METRIC_INNER_PRODUCT)
    numbers.train(np.repeat(np.array([[-RANGE], [RANGE]], np.float32), size, axis=1))
    return faiss.IndexIDMap(numbers)


@dataclass
class _Index:
    pictures: faiss.Index = field(default_factory=_empty)
    last: datetime | None = None


_lock = threading.Lock()
_index = _Index()


@lru_cache(maxsize=256)
def vector(phrase: str) -> np.ndarray:
    return phrases.embed([phrase])[0]


def nearest(phrase: str, count: int, among: Collection[int] | None = None) -> dict[int, float]:
    """Cosines by picture, highest first. Some of the pictures may have been deleted."""
    query = vector(phrase)
    parameters = faiss.SearchParameters()
    if among is not None:
        selector = faiss.IDSelectorBatch(np.fromiter(among, np.int64))  # named, since `parameters` will not hold it
        parameters.sel = selector
    with _lock:
        found = _caught_up().search(query[None], count, params=parameters)
    (cosines,), (pictures,) = found
    pairs = zip(pictures.tolist(), (cosines + query @ typical()).tolist(), strict=True)
    return {picture: cosine for picture, cosine in pairs if picture >= 0}


def _caught_up() -> faiss.Index:
    global _index
    # After a restore the same ids stand for other pictures, and the last row that was read is no longer there.
    if _index.last and not DeepAnalysis.objects.filter(applied_at=_index.last).exists():
        _index = _Index()
    newer = DeepAnalysis.objects.filter(applied_at__isnull=False)
    if _index.last:
        newer = newer.filter(applied_at__gt=_index.last)
    rows, last = newer.values_list("pk", "applied_at", "version", "embedding").iterator(PAGE), _index.last
    while page := list(islice(rows, PAGE)):
        last = max(filter(None, [last, *(row[1] for row in page)]))
        if current := [row for row in page if row[2] == schema.DEEP_VERSION]:
            embeddings = np.frombuffer(b"".join(row[3] for row in current), np.float16).reshape(len(current), -1)
            _index.pictures.add_with_ids(embeddings - typical(), np.array([row[0] for row in current]))
    _index.last = last
    return _index.pictures
