"""The desk's stories under a new model: samples to keep their scores level by, and to check it on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from django.db.models import QuerySet

from annotation import dataset
from annotation.sampling import may_be_held_out
from newsroom.models import Copy, Entry, Story, Verdict
from ranking.learning.batch import SOCIAL, Batch
from ranking.learning.model import Model
from ranking.learning.retraining import gate
from ranking.learning.retraining.graded import VOTED, Graded
from ranking.learning.retraining.report import TOP_PICTURES
from ranking.learning.tuned import Tuned, log_odds
from ranking.vision import schema

MAX_STORIES = 24  # the newest, besides those that taught
SAMPLE = 200
SHOWN_STORIES = 2
CONTENDERS = 500  # for a story's top places under the new model


@dataclass(frozen=True)
class Sample:
    story: Story
    voted_on: bool  # enough for the votes to speak for it
    rows: list[Any]


def samples(split: dataset.Split) -> list[Sample]:
    """The story that taught most comes first, and then the others, newest first."""
    taught = Counter(_copies(split.training).values_list("story", flat=True))
    votes = Counter(_copies([e for e in split.training if e.group == VOTED]).values_list("story", flat=True))
    newest = Story.objects.order_by("-pk").values_list("pk", flat=True)[:MAX_STORIES]
    first = [pk for pk, _ in taught.most_common(MAX_STORIES)]
    ids = list(dict.fromkeys([*first[:1], *newest, *first]))
    found = []
    for story in sorted(Story.objects.filter(pk__in=ids), key=lambda story: ids.index(story.pk)):
        kept = list(_kept(story).order_by("pk").values_list("pk", flat=True))
        if rows := _rows(Entry.objects.filter(pk__in=kept[:: len(kept) // SAMPLE + 1]).order_by("pk")):
            found.append(Sample(story, votes[story.pk] >= gate.MIN_STORY, rows))
    return found


def to_level(found: Sequence[Sample]) -> list[Batch]:
    """Stories that were voted on count as one, since the votes may well prefer one of them to another."""
    voted = [row for sample in found if sample.voted_on for row in sample.rows]
    stories = [voted, *(sample.rows for sample in found if not sample.voted_on)]
    return [_batch([row for row in rows if not may_be_held_out(row.picture__sha256)]) for rows in stories]


def check(
    found: Sequence[Sample], tuned: Tuned, live: Model | Tuned, test: Graded, examples: Sequence[dataset.Example]
) -> list[dict[str, Any]]:
    """A row of the report for each story. `examples` are the rows of `test`."""
    held = set(_copies(examples).values_list("story", "picture"))
    rows = []
    for sample in found:
        story = sample.story
        own = test.take(np.flatnonzero([(story.pk, example.picture) in held for example in examples]))
        checked = gate.check_story(tuned, live, _batch(sample.rows), own, sample.voted_on)
        rows.append({"story": story.pk, **asdict(checked)})
    for row, sample in zip(rows, found[:SHOWN_STORIES], strict=False):
        best = _rows(_kept(sample.story).order_by("-overall", "pk")[:CONTENDERS])
        batch = _batch(best)
        row["top"] = {"before": _top(live, best, batch), "after": _top(tuned, best, batch)}
    return rows


def _top(model: Model | Tuned, rows: list[Any], batch: Batch) -> list[dict[str, Any]]:
    """As the gallery would open: with relevance, and one shot of each scene."""
    scores = model.predict(batch).score
    leaders: dict[Any, dict[str, Any]] = {}
    for place in np.argsort(-log_odds(scores) - np.log([row.relevance + 1e-12 for row in rows]), kind="stable"):
        sha256 = rows[place].picture__sha256
        leaders.setdefault(rows[place].scene or sha256, {"item": sha256, "score": float(scores[place])})
    return list(leaders.values())[:TOP_PICTURES]


def _copies(examples: Sequence[dataset.Example]) -> QuerySet[Copy]:
    return Copy.objects.filter(picture__in=[example.picture for example in examples])


def _kept(story: Story) -> QuerySet[Entry]:
    return Entry.objects.filter(story=story, verdict=Verdict.KEPT)


def _rows(entries: QuerySet[Entry]) -> list[Any]:
    columns = "picture", "picture__sha256", "picture__analysis__version", "relevance", "scene", *SOCIAL
    return [
        row for row in entries.values_list(*columns, named=True) if row.picture__analysis__version == schema.VERSION
    ]


def _batch(rows: Sequence[Any]) -> Batch:
    return dataset.batch_of([row.picture for row in rows], [row[-len(SOCIAL) :] for row in rows])
