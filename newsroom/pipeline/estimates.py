"""A publisher's model put to pictures: in a story's gallery, or dropped in as candidates."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import starmap

import numpy as np
from django.db.models import F, QuerySet
from more_itertools import chunked

from newsroom.core.rows import update_rows
from newsroom.models import Entry, Publisher, Story
from newsroom.pipeline.providers import labels_of, provider_name
from newsroom.pipeline.turns import in_turns
from ranking import predicting
from ranking.learning.batch import Batch, Depth
from ranking.learning.interest.estimator import Estimator
from ranking.learning.interest.evaluation import MIN_ARTICLES
from ranking.vision import schema

TYPICAL = 1.0
PICTURE_BATCH_SIZE = 2000
ESTIMATES_A_TURN = 1000
PARTLY = "partly"  # no model's stamp, so a story that is left half done is taken up again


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
    return _beside_features(batch, batch.embeddings[:, schema.CLASS_TOKEN])


def deep_features(batch: Batch) -> np.ndarray:
    """The same with the deep embedding. The row of a picture that has none is NaN."""
    embeddings = batch.deep.embeddings if batch.deep else np.zeros((len(batch), schema.DEEP_EMBEDDING_SIZE))
    numbers = _beside_features(batch, embeddings)
    numbers[batch.depths == Depth.QUICK] = np.nan
    return numbers


def _beside_features(batch: Batch, embeddings: np.ndarray) -> np.ndarray:
    return np.hstack([np.arcsinh(np.nan_to_num(batch.features)), embeddings]).astype(np.float16)


def obstacle(publisher: Publisher, candidates: bool = False) -> str:
    """Why this publisher has no estimates, or "" when it has. Labels are bought for galleries, never candidates."""
    if not publisher.readable:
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
            shared = f"{publisher.report['shared_labels']:,} of their {publisher.report['labels']:,} labels"
            return (
                f"{theirs}, and only {shared} are also Photodesk's. "
                "An admin can upload the articles' pictures, or allow matching by word."
            )
    return ""


def estimator_of(publisher: Publisher) -> Estimator | None:
    return None if obstacle(publisher) else _load(publisher.pk, publisher.stamp)


@lru_cache(maxsize=8)
def _load(pk: int, stamp: str) -> Estimator | None:
    stored = Publisher.objects.filter(pk=pk).values_list("estimator", flat=True).first()
    return Estimator.from_json(stored) if stored else None


def explain(publisher: Publisher, batch: Batch) -> list[Estimate | None]:
    if not (estimator := estimator_of(publisher)):
        return [None] * len(batch)
    labels, typical = _labels(publisher, batch), publisher.report["typical"]
    return [
        Estimate(ratio, ratio * typical, typical, [*starmap(Reason, estimator.reasons(own))], bool(estimator.look))
        for own, ratio in zip(labels, _predict(estimator, labels, batch), strict=True)
    ]


def explain_stored(publisher: Publisher, picture_ids: Sequence[int]) -> dict[int, Estimate | None]:
    ids, batch = _batch(publisher, picture_ids)
    return dict(zip(ids, explain(publisher, batch), strict=True))


def explain_entry(entry: Entry, publisher: Publisher) -> Estimate | None:
    return explain_stored(publisher, [entry.picture_id]).get(entry.picture_id)


def _batch(publisher: Publisher, picture_ids: Sequence[int]) -> tuple[list[int], Batch]:
    """Those of the pictures that have current features, with bought labels if this publisher's model reads those."""
    features = predicting.features_of(picture_ids)
    batch = predicting.batch_of(list(features.values()))
    if publisher.buys_labels:
        bought = labels_of(features)
        batch = replace(batch, labels=[bought.get(picture, []) for picture in features])
    return list(features), batch


def _labels(publisher: Publisher, batch: Batch) -> list[list[str]]:
    """A model is given the kind of labels that it learnt from. Another provider's are matched best by the deep ones."""
    return batch.best_labels if (publisher.deep or publisher.foreign) and not publisher.buys_labels else batch.labels


def _predict(estimator: Estimator, labels: list[list[str]], batch: Batch) -> list[float]:
    deep = deep_features(batch) if estimator.deep_look else None
    return estimator.ratios(estimator.encode(labels), picture_features(batch), deep).tolist()


def _ratios(publisher: Publisher | None, picture_ids: Sequence[int]) -> dict[int, float]:
    ratios = dict.fromkeys(picture_ids, TYPICAL)  # stays so for one that waits to be analysed again
    if publisher and (estimator := estimator_of(publisher)):
        for some in chunked(picture_ids, PICTURE_BATCH_SIZE):
            ids, batch = _batch(publisher, some)
            ratios.update(zip(ids, _predict(estimator, _labels(publisher, batch), batch), strict=True))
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
    """Move a story to its publisher's latest model. Estimates are worked out first, and then written in short turns."""
    publisher = Publisher.listed().filter(pk=story.publisher_id or 0).first()
    estimator = publisher and estimator_of(publisher)
    ratios = _ratios(publisher, list(story.entries.values_list("picture", flat=True))) if estimator else {}

    def write(ids: Sequence[int]) -> None:
        entries = Entry.objects.filter(pk__in=ids)
        if estimator:
            shown = list(entries.values_list("pk", "picture"))
            ratios.update(_ratios(publisher, [picture for _, picture in shown if picture not in ratios]))
            update_rows(Entry, ["interest"], [(ratios[picture], pk) for pk, picture in shown])
        else:
            entries.exclude(interest=None).update(interest=None)

    # From here on a refresh keeps its own entry's estimate up to date.
    unchanged = Story.objects.filter(pk=story.pk, publisher=publisher)
    if unchanged.update(shows_interest=bool(estimator), estimated_with=PARTLY):
        in_turns(story, list(story.entries.order_by("pk").values_list("pk", flat=True)), ESTIMATES_A_TURN, write)
        unchanged.update(estimated_with=publisher.stamp if publisher else "")
