"""What retraining learns from and is tested on: votes, editors' choices, and their spam corrections."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from annotation import choices, questions, tally
from annotation.models import Annotator, Answer, Campaign, Item, Vote
from annotation.sampling import may_be_held_out
from newsroom.models import Copy, Override
from ranking import predicting
from ranking.errors import Refusal
from ranking.learning.batch import SOCIAL, Batch
from ranking.learning.consensus import estimate
from ranking.learning.retraining.graded import VOTED, Corrections, Graded, check
from ranking.models import State
from ranking.vision import schema

MAX_CORRECTIONS = 3000
UNCORRECTED_SAMPLE = 3000
IMPORTED_GRADE_VOTES = 5
# With fewer votes than this, nobody can be outvoted, and so nobody shown to be careless.
MIN_CROWD = 3


@dataclass(frozen=True)
class Example:
    picture: int
    sha256: str
    stack: int | None
    social: dict[str, int | None]
    votes: dict[int, bool]  # by annotator; empty for an imported grade, and for an editor's choice
    share: float
    label: bool | None
    weight: float  # in votes
    group: int = VOTED  # or the story in which an editor chose


@dataclass(frozen=True)
class Split:
    training: list[Example]
    test: list[Example]
    dropped: int  # from the test side, for sharing a stack with another picture
    teaching: questions.Teaching

    def check(self) -> None:
        try:
            check(labels(self.training), sum(example.group != VOTED for example in self.training))
        except Refusal as refusal:
            raise Refusal(f"{refusal} {self.teaching.caveat}".strip()) from None

    def record(self) -> dict[str, Any]:
        """What a version was trained and tested on, in terms that outlive later votes."""

        def rows(examples: list[Example]) -> list[dict[str, Any]]:
            return [
                {"item": e.sha256, "votes": len(e.votes), "share": round(e.share, 4), "label": e.label}
                | ({} if e.group == VOTED else {"story": e.group})
                for e in examples
            ]

        def named(campaigns: list[Campaign]) -> list[dict[str, Any]]:
            return [{"id": each.pk, "name": each.name, "question": each.question} for each in campaigns]

        return {
            "campaigns": named(self.teaching.campaigns),
            "campaigns_left_out": named(self.teaching.left_out),
            "excluded_annotators": list(Annotator.objects.filter(excluded=True).values_list("name", flat=True)),
            "training": rows(self.training),
            "held_out": rows(self.test),
            "dropped_from_held_out": self.dropped,
        }


def split() -> Split:
    """Every example, on the side that it was given when it was sampled, or else on that of its hash."""
    teaching = questions.teaching()
    if waiting := Item.objects.filter(campaign__in=teaching.campaigns, picture__state=State.WAITING).graded().count():
        raise Refusal(
            f"Graded pictures are being analysed again for this release ({waiting:,} left). Retrain after that."
        )
    voted = _examples(teaching.campaigns)
    chosen = _choices(besides=voted) if teaching.includes_decisions else []
    # Campaigns that no longer teach count too, since the live model may have learnt from them.
    trained: set[tuple[int, int | None]] = set(
        Item.objects.filter(held_out=False).values_list("picture", "picture__stack")
    )
    reserved = set(Item.objects.filter(held_out=True).values_list("picture__stack", flat=True))
    trained |= {(e.picture, e.stack) for e in chosen if not may_be_held_out(e.sha256) and e.stack not in reserved}
    trained_pictures, trained_stacks = {picture for picture, _ in trained}, {stack for _, stack in trained if stack}
    held_out = [example for example in (*voted, *chosen) if example.picture not in trained_pictures]
    test = {e.stack or e.sha256: e for e in held_out if e.stack not in trained_stacks}
    training = _weighted([example for example in (*voted, *chosen) if example.picture in trained_pictures])
    return Split(training, list(test.values()), len(held_out) - len(test), teaching)


def _choices(besides: list[Example]) -> list[Example]:
    voted = {example.stack for example in besides}
    return [
        Example(c.picture, c.sha256, c.stack, c.social, {}, float(c.wanted), c.wanted, c.weight, c.story)
        for c in sorted(choices.choices(), key=lambda choice: choice.sha256)
        if c.stack not in voted
    ]


def _examples(campaigns: list[Campaign]) -> list[Example]:
    items = Item.objects.filter(campaign__in=campaigns, picture__analysis__version=schema.VERSION).graded()
    by_item: dict[int, dict[int, bool]] = defaultdict(dict)
    counted = Vote.objects.filter(item__campaign__in=campaigns).counted()
    for pk, annotator, answer in counted.values_list("item", "annotator", "answer"):
        by_item[pk][annotator] = answer == Answer.YES

    examples: dict[int, Example] = {}
    for item in items.select_related("campaign", "picture").defer("picture__metadata", "places").order_by("pk"):
        picture = item.picture
        # A picture in several campaigns has one vote from each person, their latest.
        votes = examples[picture.pk].votes if picture.pk in examples else {}
        votes = votes | by_item[item.pk] if item.has_enough_votes else votes
        yes = sum(votes.values())
        if (share := tally.Tally(yes, len(votes) - yes).share(1, item.given_grade)) is not None:
            weight = len(votes) or IMPORTED_GRADE_VOTES
            examples[picture.pk] = Example(
                picture.pk, picture.sha256, picture.stack_id, item.social, votes, share, tally.label(share), weight
            )
    # In an order of their own, so that the same votes always give the same model.
    return sorted(examples.values(), key=lambda example: example.sha256)


def _weighted(examples: list[Example]) -> list[Example]:
    """With each vote counted by its annotator's reliability, as estimated on these pictures alone."""
    found = estimate((e.picture, annotator, yes) for e in examples for annotator, yes in e.votes.items())
    return [
        replace(
            e,
            share=found.share.get(e.picture, e.share),
            label=tally.label(e.share, found.probability[e.picture] if len(e.votes) >= MIN_CROWD else None),
        )
        for e in examples
    ]


def labels(examples: Sequence[Example]) -> np.ndarray:
    return np.array([example.label for example in examples], float)


def graded(examples: Sequence[Example]) -> Graded:
    social = [[example.social.get(name) for name in SOCIAL] for example in examples]
    batch = batch_of([example.picture for example in examples], social)
    share, weight, group = np.array([(e.share, e.weight, e.group) for e in examples]).reshape(-1, 3).T
    return Graded(batch, share, labels(examples), weight, group)


def corrections(test: Sequence[Example] = ()) -> tuple[Corrections, dict[str, bool]]:
    """Editors' spam verdicts, and the same by each picture's hash. Nothing of a held-out stack is among them."""
    held_out = Item.objects.filter(held_out=True, picture__stack__isnull=False).values("picture__stack")
    copies = Copy.objects.filter(picture__analysis__version=schema.VERSION).exclude(picture__stack__in=held_out)
    copies = copies.exclude(picture__stack__in=[example.stack for example in test if example.group != VOTED])
    verdicts = defaultdict(set)
    corrected = copies.exclude(override="").order_by("-pk").values_list("picture", "picture__sha256", "override")
    for picture, sha256, override in corrected[:MAX_CORRECTIONS]:
        verdicts[picture, sha256].add(override == Override.SPAM)
    # Where editors of two stories disagree, neither is taken.
    agreed = {key: found.pop() for key, found in verdicts.items() if len(found) == 1}
    # The order of hashes is a random sample that is the same each time.
    untouched = copies.filter(override="").order_by("picture__sha256").values_list("picture", flat=True)
    sample = set(untouched[:UNCORRECTED_SAMPLE] if agreed else []) - {picture for picture, _ in verdicts}
    found = Corrections(
        batch_of([picture for picture, _ in agreed]), np.array([*agreed.values()], bool), batch_of(sorted(sample))
    )
    return found, {sha256: spam for (_, sha256), spam in agreed.items()}


def batch_of(pictures: list[int], social: Sequence[predicting.Social] | None = None) -> Batch:
    features = predicting.features_of(pictures)
    return predicting.batch_of([features[picture] for picture in pictures], social)
