"""Evaluating both methods on a publisher's articles, and keeping the better."""

import uuid
from collections import Counter, defaultdict
from dataclasses import asdict
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from django.db import transaction
from django.db.models import QuerySet
from more_itertools import chunked

from newsroom.interest.illustrations import PRIORITY
from newsroom.models import Article, Publisher, Subject
from newsroom.models.publishers import GOOGLE, VERSION
from newsroom.models.services import Services
from newsroom.pipeline.estimates import PICTURE_BATCH_SIZE, deep_features, picture_features
from newsroom.pipeline.providers import own_words
from ranking import deep, predicting
from ranking.learning.interest.articles import Articles, typical
from ranking.learning.interest.evaluation import Settings, best, choose, evaluate, train
from ranking.learning.interest.methods import METHODS
from ranking.learning.interest.subjects import label_figures
from ranking.models import State
from ranking.vision import schema

EXAMPLES = 3
Numbers = dict[int | None, np.ndarray]  # by picture


class Row(NamedTuple):
    pk: int
    impressions: int
    day: float | None
    labels: str
    provider: str
    picture: int | None


def request_deep_analyses(articles: QuerySet[Article]) -> None:
    pictures = articles.filter(illustration__picture__state=State.DONE, illustration__picture__deep_analysis=None)
    deep.request(dict.fromkeys(pictures.values_list("illustration__picture", flat=True), 0), PRIORITY)


def train_publisher(publisher: Publisher) -> None:
    """On the quick analysis until every picture has its deep one, so that one word means one thing."""
    request_deep_analyses(publisher.articles.all())
    deeply = not Article.awaiting_deep_analysis().filter(publisher=publisher).exists()
    columns = ("pk", "impressions", "day", "labels", "provider", "illustration__picture")
    # Sorted here, so that neither the file's order nor the database's collation changes a random split.
    stored = sorted(publisher.articles.values_list("key", *columns))
    provider, rows, articles = _articles([Row(*row[1:]) for row in stored], deeply)
    settings = Settings(publisher.label_count, publisher.period)
    evaluations = [evaluate(articles, method, settings) for method in METHODS]
    winner = best(evaluations)
    estimator = train(articles, winner.method, settings) if winner else None
    label_count, period = choose(articles, settings)
    # The chart is of the articles that the model learnt from, so that both have one typical article.
    recent = articles.within(period)
    report = {
        "articles": len(stored),
        "used": len(rows),
        "pictures": sum(row.picture is not None for row in rows) if articles.pictures is not None else 0,
        "label_count": label_count,
        "period": period,
        "typical": typical(articles.impressions[recent]) if rows else None,
        "buys_labels": provider == GOOGLE and bool(Services.current().vision_key),
        "labels": len(articles.words),
        "shared_labels": estimator.shared(own_words()) if estimator else 0,
    }
    subjects = _subjects(publisher, [*compress(rows, recent)], articles[recent], label_count) if rows else []
    with transaction.atomic():
        if Publisher.objects.filter(pk=publisher.pk).update(
            trained=publisher.revision,
            stamp=uuid.uuid4().hex,
            analysis_version=VERSION,
            provider=provider,
            deep=deeply,
            method=winner.method if winner else "",
            evaluations=[_flat(asdict(evaluation)) for evaluation in evaluations],
            report=report,
            estimator=estimator.to_json() if estimator else None,
        ):
            publisher.subjects.all().delete()
            Subject.objects.bulk_create(subjects)


def _flat(evaluation: dict[str, Any]) -> dict[str, Any]:
    return {"method": evaluation["method"], **evaluation.pop("measures"), **evaluation}


def _articles(rows: list[Row], deeply: bool) -> tuple[str, list[Row], Articles]:
    """The articles that one provider has labelled, since labels of two are never mixed."""
    seen: dict[int | None, list[str]] = {}
    quick: Numbers = {}
    deeper: Numbers = {}
    ids = sorted({row.picture for row in rows if row.picture})
    for some in chunked(ids, PICTURE_BATCH_SIZE):
        features = predicting.features_of(some)
        batch = predicting.batch_of(list(features.values()))
        seen.update(zip(features, batch.best_labels if deeply else batch.labels, strict=True))
        quick.update(zip(features, picture_features(batch), strict=True))
        if deeply and batch.deep:
            deeper.update(zip(features, deep_features(batch), strict=True))

    providers = Counter(row.provider for row in rows if row.labels)
    provider, labelled = providers.most_common(1)[0] if providers else (schema.VOCABULARY, 0)
    # Photodesk's own labels are worth some lost articles, since they are the ones that a gallery has.
    if 2 * sum(row.picture in seen for row in rows) >= labelled:
        provider, rows = schema.VOCABULARY, [row for row in rows if row.picture in seen]
        labels = (seen[row.picture] for row in rows)
    else:
        # An article without labels stays in, and counts against coverage.
        rows = [row for row in rows if row.provider == provider or not row.labels]
        labels = (row.labels.split("|") for row in rows)
    rows = [row if row.picture is None or row.picture in seen else row._replace(picture=None) for row in rows]
    impressions, days = [row.impressions for row in rows], [row.day for row in rows]
    return provider, rows, Articles.build(labels, impressions, days, _stacked(quick, rows), _stacked(deeper, rows))


def _stacked(numbers: Numbers, rows: list[Row]) -> np.ndarray | None:
    if not numbers:
        return None
    blank = np.full_like(next(iter(numbers.values())), np.nan)
    return np.stack([numbers.get(row.picture, blank) for row in rows])


def _subjects(publisher: Publisher, rows: list[Row], articles: Articles, label_count: int) -> list[Subject]:
    # The examples of a label are those that have it likeliest, and then those with a picture.
    examples: dict[int, dict[int, int]] = defaultdict(dict)
    order = np.argsort([row.picture is None for row in rows], kind="stable").tolist()
    for column in articles.labels[order, :label_count].T.tolist():
        for index, code in zip(order, column, strict=True):
            if len(chosen := examples[code]) < EXAMPLES:
                chosen.setdefault(rows[index].picture or -rows[index].pk, rows[index].pk)
    by_word = {word: list(examples[code].values()) for code, word in enumerate(articles.words)}
    return [
        Subject(publisher=publisher, examples=by_word[figures.label], **figures._asdict())
        for figures in label_figures(articles, label_count)
    ]
