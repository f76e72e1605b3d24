"""Starting and changing campaigns, and telling how they stand."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from django.db import transaction
from django.db.models import Count, Exists, F, OuterRef, Q, Sum

from annotation.ballots import recount
from annotation.models import Annotator, Campaign, Item, Vote
from annotation.models.campaigns import GRADED, TEAM_VOTES, Sampling
from annotation.sampling import sample
from newsroom.models import Story
from newsroom.storage import leftovers
from ranking.errors import Refusal
from ranking.learning.retraining.measures import RANKING_MEASURES, ranking_measures
from ranking.locks import exclusive

MAX_SIZE = 20_000
MAX_VOTES = 25
# What may change after the pictures have been drawn.
SETTINGS = ["name", "question", "min_votes", "max_votes", "is_open", "teaches"]


@dataclass(frozen=True)
class Standing:
    pictures: int
    graded: int
    held_out: int
    votes: int
    votes_missing: int
    voters: int
    obstacles: list[str]  # why pictures cannot complete


def create(stories: Sequence[Story], size: int, **values: Any) -> Campaign:
    """A campaign of up to `size` pictures."""
    campaign = Campaign(**_with_votes(values))
    _check(campaign)
    # One at a time, so that two campaigns cannot both take a picture.
    with exclusive("sampling"):
        items = sample(campaign, stories, size)
        with transaction.atomic():
            campaign.save()
            campaign.stories.set(stories)
            add_items(campaign, items)
    return campaign


def add_items(campaign: Campaign, items: Sequence[Item]) -> None:
    # A picture that was asked about before, with another question, stays on the side that it had.
    sides = dict(
        Item.objects.filter(picture__in=[item.picture_id for item in items]).values_list("picture", "held_out")
    )
    for item in items:
        item.campaign, item.missing = campaign, campaign.min_votes
        item.held_out = sides.get(item.picture_id, item.held_out)
    Item.objects.bulk_create(items, batch_size=1000)


@transaction.atomic
def change(campaign: Campaign, values: dict[str, Any]) -> Campaign:
    campaign.lock()
    if values.get("question", campaign.question) != campaign.question and _has_answers(campaign):
        raise Refusal("The question cannot change once it has been answered. Start another campaign.")
    for name, value in _with_votes(values).items():
        setattr(campaign, name, value)
    _check(campaign)
    campaign.save()
    recount(campaign)
    return campaign


def delete(campaign: Campaign) -> None:
    with transaction.atomic():
        campaign.lock()
        if _has_answers(campaign):
            raise Refusal("A campaign with votes or grades is kept. Close it, or stop using it for retraining.")
        held = {pk for rows in (campaign.items, campaign.references) for pk in rows.values_list("picture", flat=True)}
        campaign.delete()
    leftovers.release(held)


def set_gold(item: Item, answer: bool | None) -> Item:
    item.gold = answer
    item.save(update_fields=["gold"])
    return item


def _with_votes(values: dict[str, Any]) -> dict[str, Any]:
    """A `team` stands for the numbers of votes that are not given."""
    given = {name: value for name, value in values.items() if value is not None}
    if team := given.pop("team", None):
        return dict(zip(("min_votes", "max_votes"), TEAM_VOTES[team], strict=True)) | given
    return given


def _has_answers(campaign: Campaign) -> bool:
    voted = Vote.objects.filter(item__campaign=campaign).given().exists()
    return voted or campaign.items.filter(given_grade__isnull=False).exists()


def _check(campaign: Campaign) -> None:
    if not 1 <= campaign.min_votes <= campaign.max_votes <= MAX_VOTES:
        raise Refusal(f"A picture needs 1 to {MAX_VOTES} votes, and the most cannot be below the usual number.")


class Waiting(NamedTuple):
    """Of a picture that misses votes."""

    missing: int
    graded: bool
    seen_by_all: bool


def _voters(campaign: Campaign) -> list[Annotator]:
    votes = Vote.objects.filter(item__campaign=campaign, annotator=OuterRef("pk"))
    return list(Annotator.objects.filter(Exists(votes), excluded=False))


def standing(campaign: Campaign) -> Standing:
    items, team = Item.objects.filter(campaign=campaign), _voters(campaign)
    totals = items.aggregate(
        graded=Count("pk", filter=GRADED),
        held_out=Count("pk", filter=Q(held_out=True)),
        votes=Sum(F("yes") + F("no"), default=0),
    )
    answers = Count("votes", filter=Q(votes__annotator__excluded=False))
    rows = items.showable().filter(missing__gt=0).values_list("pk", "missing", F("yes") + F("no"))
    waiting = [
        Waiting(missing, votes >= campaign.min_votes, seen >= len(team))
        for _, missing, votes, seen in rows.annotate(answers=answers)
    ]
    return Standing(
        pictures=totals["graded"] + sum(not each.graded for each in waiting),
        votes_missing=sum(each.missing for each in waiting),
        voters=len(team),
        obstacles=_obstacles(campaign, team, waiting) if campaign.is_open and waiting else [],
        **totals,
    )


def _too_few_voters(campaign: Campaign, team: Sequence[Annotator]) -> str:
    if len(team) >= campaign.min_votes or campaign.min_votes == 1:
        return ""
    so_far = {0: "nobody has", 1: "only one has"}.get(len(team), f"only {len(team)} have")
    needed = f"votes from {campaign.min_votes} different people"
    return f"No picture can complete yet: each needs {needed}, and {so_far} voted."


def _obstacles(campaign: Campaign, team: Sequence[Annotator], waiting: Sequence[Waiting]) -> list[str]:
    if few := _too_few_voters(campaign, team):
        return [f"{few} Invite more annotators, or lower the number of votes."]
    if not team:
        return []
    exhausted = Counter(each.graded for each in waiting if each.seen_by_all)
    sensitive = 0
    if sum(not annotator.skips_sensitive for annotator in team) < campaign.min_votes:
        items = Item.objects.filter(campaign=campaign, missing__gt=0).showable()
        sensitive = items.with_sensitivity().filter(Q(sensitive=True)).count()
    counts = {
        "Split pictures that are graded, but that everyone has seen": exhausted[True],
        "Pictures that too many people skipped": exhausted[False],
        "Sensitive pictures that too many people opted out of": sensitive,
    }
    return [f"{what}: {count}. They wait for another annotator." for what, count in counts.items() if count]


def pool_results(campaign: Campaign) -> list[dict[str, Any]]:
    """The paper's Table 5: how each pooled model ranks the pictures that have been graded."""
    if campaign.sampling != Sampling.POOLED:
        return []
    items = [item for item in campaign.items.exclude(places={}) if item.share is not None]
    share = np.array([item.share for item in items])
    results = []
    for name in sorted(items[0].places) if items else []:
        found = ranking_measures(share, -np.array([item.places[name] for item in items]))
        results.append({"model": name, **dict(zip(RANKING_MEASURES, found, strict=True))})
    return results


def why_nothing_for(campaign: Campaign, annotator: Annotator) -> str:
    if not campaign.is_open:
        return "This campaign has been closed. Thank you."
    if annotator.excluded:
        return "An admin has paused your voting."
    if not Item.objects.filter(campaign=campaign, missing__gt=0).showable().exists():
        return "Every picture has its votes. Thank you."
    few = _too_few_voters(campaign, _voters(campaign))
    return f"Nothing is left for you just now. Thank you. {few or 'More may come if others leave theirs unanswered.'}"
