"""From a campaign's votes to graded ground truth, and what the votes say about the voters."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import TYPE_CHECKING, Any

from django.db.models import Case, Count, F, Q, QuerySet, When
from django.db.models.lookups import GreaterThan, LessThan

from annotation import campaigns, tally
from annotation.models import Annotator, Answer, Campaign, Item, Vote
from ranking.learning.agreement import krippendorff_alpha

if TYPE_CHECKING:
    from ranking.learning.consensus import Consensus

LATEST = 500  # of an annotator's pictures, by which their pace and reliability are judged


@dataclass(frozen=True)
class Grade:
    item: Item
    label: bool | None
    probability: float | None  # of yes, with each vote counted by its annotator's reliability


@dataclass(frozen=True)
class AgreementRow:
    """A row of the paper's Table 3."""

    agreement: int  # per cent
    pictures: int
    high_quality: int
    low_to_high: float | None


@dataclass(frozen=True)
class Performance:
    annotator: Annotator
    votes: int
    skips: int
    seconds: float | None  # the median for a picture
    agreement: float | None  # with the majority of the others
    gold_right: int
    gold_seen: int
    reliability: float | None
    careless: bool


class GroundTruth:
    def __init__(self, campaign: Campaign) -> None:
        self.campaign = campaign
        self.votes = Vote.objects.filter(item__campaign=campaign)

    def results(self) -> dict[str, Any]:
        return {
            "standing": campaigns.standing(self.campaign),
            "alpha": self.alpha(),
            "agreement": self.agreement_table(),
            "annotators": self.performances(),
            "pool": campaigns.pool_results(self.campaign),
        }

    def grades(self) -> list[Grade]:
        grades, consensus = [], _consensus(self.votes)
        for item in self.campaign.items.select_related("picture").defer("picture__metadata"):
            if (share := item.share) is not None:
                probability = consensus.probability.get(item.pk) if item.has_enough_votes else None
                grades.append(Grade(item, tally.label(share, probability), probability))
        return grades

    @cached_property
    def _tallies(self) -> list[tuple[int, int, float | None, int]]:
        """Yes, no, the imported grade, and how many pictures have just those."""
        return list(self.campaign.items.order_by().values_list("yes", "no", "given_grade").annotate(count=Count("*")))

    def alpha(self) -> float | None:
        pictures: Counter[tuple[int, int]] = Counter()
        for yes, no, _, count in self._tallies:
            pictures[yes, no] += count
        return krippendorff_alpha(pictures)

    def agreement_table(self) -> list[AgreementRow]:
        """A row for each level of agreement, then one for all pictures at their mean agreement."""
        levels: dict[int, Counter[float]] = defaultdict(Counter)
        for yes, no, grade, count in self._tallies:
            if (share := tally.Tally(yes, no).share(self.campaign.min_votes, grade)) is not None:
                levels[round(100 * tally.agreement(share))][share] += count
        groups = [levels[level] for level in sorted(levels)]
        return [_agreement_row(group) for group in [*groups, sum(groups, Counter())] if group]

    def performances(self) -> list[Performance]:
        counts = _counts(self.votes)
        annotators = Annotator.objects.in_bulk(counts)
        many = [pk for pk, own in counts.items() if own["answered"] > LATEST]
        latest = [self.votes.filter(annotator=pk).order_by("-pk")[:LATEST] for pk in many]
        if len(many) < len(counts):
            latest.append(self.votes.exclude(annotator__in=many))
        rows = [row for votes in latest for row in votes.values_list("annotator", "item", "seconds")]
        times = defaultdict(list)
        for pk, _, seconds in rows:
            if seconds is not None:
                times[pk].append(seconds)
        judged = Vote.objects.filter(item__in={item for _, item, _ in rows}) if many else self.votes
        reliabilities, found = _consensus(judged).reliability, []
        for pk, annotator in annotators.items():
            own = counts[pk]
            compared = own["agreed"] + own["differed"]
            reliability = reliabilities.get(pk) if compared else None
            found.append(
                Performance(
                    annotator=annotator,
                    votes=own["answered"] - own["skips"],
                    skips=own["skips"],
                    seconds=median(times[pk]) if times[pk] else None,
                    agreement=own["agreed"] / compared if compared else None,
                    gold_right=own["gold_right"],
                    gold_seen=own["gold_seen"],
                    reliability=reliability.skill if reliability else None,
                    careless=bool(reliability and reliability.careless),
                )
            )
        return sorted(found, key=lambda row: (-row.votes, row.annotator.name))


def _consensus(votes: QuerySet[Any]) -> "Consensus":
    from ranking.learning.consensus import estimate

    rows = votes.counted().values_list("item", "annotator", "answer")  # type: ignore[attr-defined]
    return estimate((item, annotator, answer == Answer.YES) for item, annotator, answer in rows)


def _counts(votes: QuerySet[Vote]) -> dict[int, Counter[str]]:
    """By annotator."""
    # By how many votes the other people who count are for the same answer. It is null for a skip.
    lead = F("item__yes") - F("item__no")
    margin = Case(When(answer=Answer.YES, then=lead), When(answer=Answer.NO, then=-lead))
    excluded = list(Annotator.objects.filter(excluded=True).values_list("pk", flat=True))
    support = margin - Case(When(annotator__in=excluded, then=0), default=1)
    wanted = {
        "answered": Count("*"),
        "skips": Count("answer", filter=Q(answer=Answer.SKIP)),
        "agreed": Count("answer", filter=GreaterThan(support, 0)),
        "differed": Count("answer", filter=LessThan(support, 0)),
    }
    rows = votes.order_by().values_list("annotator").annotate(**wanted)
    counts = {pk: Counter(dict(zip(wanted, own, strict=True))) for pk, *own in rows}
    tests = votes.filter(item__gold__isnull=False).exclude(answer=Answer.SKIP)
    for pk, answer, gold in tests.values_list("annotator", "answer", "item__gold"):
        counts.setdefault(pk, Counter()).update(gold_seen=1, gold_right=gold == (answer == Answer.YES))
    return counts


def _agreement_row(shares: Counter[float]) -> AgreementRow:
    total, high = shares.total(), sum(count for share, count in shares.items() if share > 0.5)
    agreement = round(100 * sum(tally.agreement(share) * count for share, count in shares.items()) / total)
    return AgreementRow(agreement, total, high, (total - high) / high if high else None)
