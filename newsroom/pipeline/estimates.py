"""A publisher's model put to pictures: in a story's gallery, or dropped in as candidates."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from django.db import transaction
from django.db.models import F, QuerySet

from newsroom.core.rows import update_rows
from newsroom.models import Entry, Publisher, Story
from newsroom.pipeline.providers import labels_of, provider_name
from ranking import predicting
from ranking.learning.batch import Batch
from ranking.learning.interest.estimator import Estimator
from ranking.learning.interest.evaluation import MIN_ARTICLES
from ranking.vision import schema

TYPICAL = 1.0
PICTURE_BATCH_SIZE = 2000


@dataclass(frozen=True)
class Reason:
    label: str
    ratio: float


@dataclass(frozen=True)
class Estimate:
    ratio: float  # against the publisher's typical article
    impressions: float
    typical: float
    labels: list[Reason]  # empty when none is known
    saw_picture: bool  # its embedding and visual features counted too


def picture_features(batch: Batch) -> np.ndarray:
    """What the blend sees of each picture: its visual features, with long tails pulled in, and its embedding."""
    features = np.arcsinh(np.nan_to_num(batch.features))
    return np.hstack([features, batch.embeddings[:, schema.CLASS_TOKEN]]).astype(np.float16)


def obstacle(publisher: Publisher, candidates: bool = False) -> str:
    """Why this publisher has no estimates, or "" when it has. Labels are bought for galleries, never candidates."""
    if publisher.analysis_version != schema.VERSION:
        return f"Photodesk is still learning from the articles of {publisher}."
    if publisher.report["used"] < MIN_ARTICLES:
        return f"{publisher} has {publisher.report['used']} usable articles, and a test needs {MIN_ARTICLES}."
    if not publisher.method:
        tested = publisher.evaluations[0]["tested"]
        return f"Tested on {tested:,} articles of {publisher}, pictures did not clearly beat chance."
    if publisher.foreign and (candidates or not publisher.buys_labels):
        theirs = f"The labels of {publisher} come from {provider_name(publisher.provider)}"
        if not publisher.report["shared_labels"]:
            return f"{theirs}, and do not overlap with Photodesk's. Upload the articles' pictures."
        if not publisher.match_words:
            shared = f"{publisher.report['shared_labels']:,} of their {publisher.report['labels']:,} words"
            return (
                f"{theirs}, and only {shared} are also Photodesk's. "
                "An admin can upload the articles' pictures, or allow matching by word."
            )
    return ""


def reads_deep_labels(publisher: Publisher) -> bool:
    """A model is given the kind of labels that it learnt from. Another provider's are matched best by the deep ones."""
    return publisher.deep or publisher.foreign


def estimator_of(publisher: Publisher) -> Estimator | None:
    return None if obstacle(publisher) else _load(publisher.pk, publisher.stamp)


@lru_cache(maxsize=8)
def _load(pk: int, stamp: str) -> Estimator | None:
    stored = Publisher.objects.filter(pk=pk).values_list("estimator", flat=True).first()
    return Estimator.from_json(stored) if stored else None


def explain(estimator: Estimator, batch: Batch) -> list[Estimate]:
    labels, typical = estimator.encode(batch.labels), estimator.prior
    return [
        Estimate(
            expected / typical,
            expected,
            typical,
            [Reason(word, worth / typical) for word, worth in estimator.reasons(row)],
            estimator.weights is not None,
        )
        for row, expected in zip(labels, estimator.predict(labels, picture_features(batch)).tolist(), strict=True)
    ]


def _batch(publisher: Publisher, picture_ids: Sequence[int]) -> tuple[list[int], Batch]:
    """Those of the pictures that have current features, with the labels that this publisher's model reads."""
    features = predicting.features_of(picture_ids)
    batch = predicting.batch_of(list(features.values()))
    if publisher.buys_labels:
        bought = labels_of(features)
        batch = replace(batch, labels=[bought.get(picture, []) for picture in features])
    elif reads_deep_labels(publisher):
        batch = replace(batch, labels=batch.best_labels)
    return list(features), batch


def explain_entry(entry: Entry, publisher: Publisher) -> Estimate | None:
    estimator = estimator_of(publisher)
    return next(iter(explain(estimator, _batch(publisher, [entry.picture_id])[1])), None) if estimator else None


def _ratios(publisher: Publisher | None, picture_ids: Sequence[int]) -> dict[int, float]:
    ratios = dict.fromkeys(picture_ids, TYPICAL)  # stays so for one that waits to be analysed again
    if publisher and (estimator := estimator_of(publisher)):
        for start in range(0, len(picture_ids), PICTURE_BATCH_SIZE):
            ids, batch = _batch(publisher, picture_ids[start : start + PICTURE_BATCH_SIZE])
            expected = estimator.predict(estimator.encode(batch.labels), picture_features(batch))
            ratios.update(zip(ids, (expected / estimator.prior).tolist(), strict=True))
    return ratios


def estimate_entries(story: Story, entries: Collection[Entry]) -> None:
    """Fill in the interest of entries that are about to be saved."""
    if story.shows_interest:
        publisher = Publisher.listed().filter(pk=story.publisher_id or 0).first()
        ratios = _ratios(publisher, [entry.picture_id for entry in entries])
        for entry in entries:
            entry.interest = ratios[entry.picture_id]


def outdated() -> QuerySet[Story]:
    moved = Story.objects.filter(publisher__isnull=False).exclude(estimated_with=F("publisher__stamp"))
    return moved | Story.objects.filter(publisher=None).exclude(estimated_with="")


def estimate_story(story: Story) -> None:
    """Move a story to its publisher's latest model. Estimates are worked out first, and then all switch at once."""
    publisher = Publisher.listed().filter(pk=story.publisher_id or 0).first()
    estimator = publisher and estimator_of(publisher)
    ratios = _ratios(publisher, list(story.entries.values_list("picture", flat=True))) if estimator else {}
    with transaction.atomic():
        for locked in Story.locking(story.pk).filter(publisher=publisher):
            if estimator:
                shown = list(locked.entries.values_list("pk", "picture"))
                ratios |= _ratios(publisher, [picture for _, picture in shown if picture not in ratios])
                update_rows(Entry, ["interest"], [(ratios[picture], pk) for pk, picture in shown])
            else:
                locked.entries.exclude(interest=None).update(interest=None)
            locked.shows_interest, locked.estimated_with = bool(estimator), publisher.stamp if publisher else ""
            locked.save(update_fields=["shows_interest", "estimated_with"])
