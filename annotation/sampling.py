"""Choosing a campaign's pictures: one a stack, no spam, and always a random part that is held out for testing."""

import random
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from more_itertools import chunked

from annotation.models import Campaign, Item, Sampling
from newsroom.models import Entry, Story, Verdict
from newsroom.models.entries import STRAY
from ranking import predicting
from ranking.errors import Refusal
from ranking.learning.batch import SOCIAL
from ranking.learning.retraining.graded import HELD_OUT_SHARE
from ranking.models import ModelVersion

POOLED_VERSIONS = 3
ROW_BATCH_SIZE = 5000


class Eligible(NamedTuple):
    picture: int
    sha256: str
    stack: int
    sensitive: bool
    score: float
    plain: float
    newsworthy: float
    overall: float
    relevance: float
    social: Sequence[int | None]


def may_be_held_out(sha256: str) -> bool:
    """The split, by the picture's own bytes, so that no campaign uses up the pictures that a later one tests on."""
    return int(sha256[:8], 16) < HELD_OUT_SHARE * 16**8


def sample(campaign: Campaign, stories: Sequence[Story], size: int) -> list[Item]:
    """Up to `size` unsaved items."""
    eligible = _eligible(campaign.question, stories)
    if not eligible:
        raise Refusal(
            "Those stories have no picture to ask about: each is set aside, still being analysed, "
            "or already in a campaign with this question."
        )
    random.shuffle(eligible)
    # Votes go to the story's own pictures, and to strays only if those are too few.
    eligible.sort(key=lambda row: -min(row.relevance, STRAY))
    eligible = eligible[: max(size, sum(row.relevance >= STRAY for row in eligible))]
    testable = [row for row in eligible if may_be_held_out(row.sha256)]
    trainable = [row for row in eligible if not may_be_held_out(row.sha256)]
    tests = round(size * HELD_OUT_SHARE)

    rankings = _rankings(eligible) if campaign.sampling == Sampling.POOLED else {}
    if rankings:
        drawn = testable[:tests]
        chosen = _first([*drawn, *(row for rank in zip(*rankings.values(), strict=True) for row in rank)], size)
    else:
        if campaign.sampling == Sampling.UNSURE:
            trainable.sort(key=lambda row: abs(row.newsworthy - 0.5))
        drawn = testable[: max(tests, size - len(trainable))]
        chosen = [*drawn, *trainable][:size]

    places = {name: {row.picture: place for place, row in enumerate(rows, 1)} for name, rows in rankings.items()}
    at_random = {row.picture for row in drawn}
    return [
        Item(
            picture_id=row.picture,
            social=dict(zip(SOCIAL, row.social, strict=True)),
            flagged=row.sensitive,
            held_out=row.picture in at_random,
            places={name: ranked[row.picture] for name, ranked in places.items()},
        )
        for row in chosen
    ]


def _eligible(question: str, stories: Sequence[Story]) -> list[Eligible]:
    asked = Item.objects.filter(campaign__question=question, picture__stack__isnull=False).values("picture__stack")
    entries = (
        Entry.objects.filter(story__in=stories, verdict=Verdict.KEPT, picture__erased=False)
        .exclude(stack__in=asked)
        .order_by("shares", "pk")
        .values_list(
            "picture",
            "picture__sha256",
            "stack",
            "sensitive",
            "score",
            "plain",
            "newsworthy",
            "overall",
            "relevance",
            *SOCIAL,
        )
    )
    # A stack in several of the stories comes from the one where it was shared most.
    return list({row[2]: Eligible._make((*row[:9], row[9:])) for row in entries}.values())


def _first(rows: Iterable[Eligible], count: int) -> list[Eligible]:
    return list({row.picture: row for row in rows}.values())[:count]


def _rankings(eligible: list[Eligible]) -> dict[str, list[Eligible]]:
    """The pictures, best first, under each model of the pool."""
    scores: dict[str, Any] = {
        "Live model": [row.score for row in eligible],
        "Live model, picture alone": [row.plain for row in eligible],
    }
    if any(row.relevance != 1 for row in eligible):
        scores = {"The gallery's order": [row.overall for row in eligible], **scores}
    if any(any(row.social) for row in eligible):
        from ranking.learning.social import lift

        scores["Social signals alone"] = lift([row.social for row in eligible])  # type: ignore[arg-type]
    scores |= _other_versions(eligible)
    return {
        name: [row for _, row in sorted(zip(values, eligible, strict=True), key=lambda pair: -pair[0])]
        for name, values in scores.items()
    }


def _other_versions(eligible: list[Eligible]) -> dict[str, list[float]]:
    """Scores from the starter and the newest versions, where they are not the live model."""
    from ranking.learning.model import Model
    from ranking.learning.tuned import Tuned

    usable = ModelVersion.objects.filter(live=False)
    models: dict[str, Model | Tuned] = {
        f"Version {pk}": Tuned.loads(bytes(weights))
        for pk, weights in usable.order_by("-pk").values_list("pk", "weights")[:POOLED_VERSIONS]
    }
    if predicting.live_key() != predicting.starter_key():
        models["Starter"] = Model.starter()
    scores: dict[str, list[float]] = {name: [] for name in models}
    for rows in chunked(eligible if models else [], ROW_BATCH_SIZE):
        features = predicting.features_of([row.picture for row in rows])
        known = [row for row in rows if row.picture in features]
        batch = predicting.batch_of([features[row.picture] for row in known], [row.social for row in known])
        for name, model in models.items():
            found = dict(zip((row.picture for row in known), model.predict(batch).score.tolist(), strict=True))
            scores[name] += [found.get(row.picture, 0) for row in rows]
    return scores
