"""Which model is live, and stored features in the form that models take."""

import hashlib
import json
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from django.db import transaction
from django.db.models import TextField
from django.db.models.functions import Cast
from more_itertools import chunked

from ranking import prepared
from ranking.learning.batch import SOCIAL, Batch, Deep, Depth
from ranking.locks import exclusive
from ranking.models import Analysis, DeepAnalysis, ModelVersion
from ranking.vision import schema

if TYPE_CHECKING:
    from ranking.learning.model import Model
    from ranking.learning.tuned import Tuned

ROW_BATCH_SIZE = 5000
NUMBERS = {Analysis: ("features", "embedding"), DeepAnalysis: ("embedding",)}
LABELS = Cast("labels", TextField())
Social = Sequence[int | None]


class Stored(NamedTuple):
    """One picture's analyses, as the database holds them, but for the labels' confidences."""

    features: bytes
    embedding: bytes
    labels: list[str]
    deep_embedding: bytes = np.zeros(schema.DEEP_EMBEDDING_SIZE, np.float16).tobytes()
    deep_labels: list[str] = []  # noqa: RUF012  A tuple's default is no class variable.
    depth: Depth = Depth.QUICK


@cache
def starter_key() -> str:
    """Changes with the shipped weights, so that a new release rescores what the last one scored."""
    shipped = sorted(path for path in (Path(__file__).parent / "weights").iterdir() if path.is_file())
    return "starter-" + hashlib.sha256(b"".join(path.read_bytes() for path in shipped)).hexdigest()[:12]


def live_key() -> str:
    found = prepared.first(lambda: ModelVersion.objects.filter(live=True).values_list("pk", "created_at"))
    # With the time, a key never means two models, even across a restore from backup.
    return f"{found[0]}-{found[1].timestamp():.6f}" if found else starter_key()


def version_of(key: str) -> int | None:
    """The number of the version with this key, or None for any release's starter."""
    pk = key.partition("-")[0]
    return int(pk) if pk.isdecimal() else None


@lru_cache(maxsize=2)
def load(key: str) -> "Model | Tuned":
    """The model with this key. Any release's starter is answered by this one's."""
    from ranking.learning.model import Model

    if (pk := version_of(key)) is None:
        return Model.starter()
    from ranking.learning.tuned import Tuned

    return Tuned.loads(bytes(ModelVersion.objects.values_list("weights", flat=True).get(pk=pk)))


def promote(version: ModelVersion | None) -> None:
    """Make a version live, or the starter for None. Each story is then outdated."""
    with exclusive("promotion"), transaction.atomic():
        ModelVersion.objects.filter(live=True).update(live=False)
        # An offer was measured against the model that was live.
        ModelVersion.objects.filter(offered=True).update(offered=False)
        if version:
            ModelVersion.objects.filter(pk=version.pk).update(live=True)


def batch_of(rows: Sequence[Stored], social: Sequence[Social] | None = None) -> Batch:
    """`social` is in the order of SOCIAL, where None is missing."""

    def matrix(parts: list[bytes], kind: type, columns: int) -> np.ndarray:
        return np.frombuffer(b"".join(parts), kind).reshape(len(rows), columns)

    deep = None
    if any(row.depth for row in rows):
        deep = Deep(
            matrix([row.deep_embedding for row in rows], np.float16, schema.DEEP_EMBEDDING_SIZE),
            [row.deep_labels for row in rows],
            np.array([row.depth for row in rows]),
        )
    signals = np.full((len(rows), len(SOCIAL)), np.nan) if social is None else np.array(social, float)
    return Batch(
        matrix([row.features for row in rows], np.float32, len(schema.FEATURES)),
        matrix([row.embedding for row in rows], np.float16, schema.EMBEDDING_SIZE),
        [row.labels for row in rows],
        signals.reshape(len(rows), len(SOCIAL)),
        deep,
    )


def features_of(picture_ids: Sequence[int]) -> dict[int, Stored]:
    """Each picture's analyses. One with no quick analysis of this release's version is left out."""
    found: dict[int, Stored] = {}
    for ids in chunked(picture_ids, ROW_BATCH_SIZE):
        deep = _read(DeepAnalysis, ids, schema.DEEP_VERSION)
        for pk, quick in _read(Analysis, ids, schema.VERSION).items():
            found[pk] = Stored(*quick, *((*deep[pk], Depth.OWN) if pk in deep else ()))
    return found


def _read(kind: type[Analysis | DeepAnalysis], ids: Sequence[int], version: str) -> dict[int, tuple[Any, ...]]:
    """By picture, its NUMBERS and then its labels."""
    found = prepared.fetch(lambda: kind.objects.filter(pk__in=ids).values_list("pk", "version", *NUMBERS[kind], LABELS))
    return {row[0]: (*row[2:-1], _names(row[-1])) for row in found if row[1] == version}


def _names(labels: str) -> list[str]:
    """From their JSON, of which parsing the confidences would be a fifth of all rescoring."""
    return [name for name, _ in json.loads(labels)] if "\\" in labels else labels.split('"')[1::2]
