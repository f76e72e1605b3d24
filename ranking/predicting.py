"""Which model is live, and stored features in the form that models take."""

import hashlib
import json
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from django.db import transaction
from django.db.models import TextField
from django.db.models.functions import Cast

from ranking.errors import Refusal
from ranking.learning.batch import SOCIAL, Batch
from ranking.locks import exclusive
from ranking.models import Analysis, ModelVersion
from ranking.vision import schema

if TYPE_CHECKING:
    from ranking.learning.model import Model
    from ranking.learning.tuned import Tuned

# What `batch_of` takes from an Analysis, in order.
FEATURE_COLUMNS = ("features", "embedding", "labels")
Social = Sequence[int | None]


@cache
def starter_key() -> str:
    """Changes with the shipped weights, so that a new release rescores what the last one scored."""
    shipped = sorted(path for path in (Path(__file__).parent / "weights").iterdir() if path.is_file())
    return "starter-" + hashlib.sha256(b"".join(path.read_bytes() for path in shipped)).hexdigest()[:12]


def live_key() -> str:
    version = ModelVersion.objects.filter(live=True, analysis_version=schema.VERSION, vocabulary=schema.VOCABULARY)
    found = version.values_list("pk", "created_at").first()
    # With the time, a key never means two models, even across a restore from backup.
    return f"{found[0]}-{found[1].timestamp():.6f}" if found else starter_key()


@lru_cache(maxsize=2)
def load(key: str) -> "Model | Tuned":
    """The model with this key, or the starter where this release cannot run it."""
    from ranking.learning.model import Model

    pk = key.partition("-")[0]
    if pk.isdecimal() and (version := ModelVersion.objects.filter(pk=pk, analysis_version=schema.VERSION).first()):
        from ranking.learning.tuned import Tuned

        return Tuned.loads(bytes(version.weights))
    return Model.starter()


def promote(version: ModelVersion | None) -> None:
    """Make a version live, or the starter for None. The sweep then rescores each story."""
    if version and (version.analysis_version, version.vocabulary) != (schema.VERSION, schema.VOCABULARY):
        raise Refusal("That model was trained on an earlier release's analysis. Retrain to learn from the same votes.")
    with exclusive("promotion"), transaction.atomic():
        ModelVersion.objects.filter(live=True).update(live=False)
        if version:
            ModelVersion.objects.filter(pk=version.pk).update(live=True)


def batch_of(rows: Sequence[Sequence[Any]], social: Sequence[Social] | None = None) -> Batch:
    """Rows of FEATURE_COLUMNS, with each one's social signals in the order of SOCIAL, where None is missing."""
    count = len(rows)
    features = np.frombuffer(b"".join(row[0] for row in rows), np.float32)
    embeddings = np.frombuffer(b"".join(row[1] for row in rows), np.float16)
    signals = np.full((count, len(SOCIAL)), np.nan) if social is None else np.array(social, float)
    return Batch(
        features.reshape(count, len(schema.FEATURES)),
        embeddings.reshape(count, schema.EMBEDDING_SIZE),
        [[label for label, _ in row[2]] for row in rows],
        signals.reshape(count, len(SOCIAL)),
    )


def features_of(picture_ids: Sequence[int]) -> dict[int, Sequence[Any]]:
    """Each picture's FEATURE_COLUMNS. One with no analysis of this release's version is left out."""
    found: dict[int, Sequence[Any]] = {}
    for start in range(0, len(picture_ids), 5000):
        stored = Analysis.objects.filter(pk__in=picture_ids[start : start + 5000])
        columns = ("pk", "version", *FEATURE_COLUMNS[:-1], Cast("labels", TextField()))
        rows = [row for row in stored.values_list(*columns) if row[1] == schema.VERSION]
        labels = json.loads(f"[{','.join(row[-1] for row in rows)}]")  # one parse is twice as quick as one a row
        found.update((row[0], (*row[2:-1], own)) for row, own in zip(rows, labels, strict=True))
    return found
