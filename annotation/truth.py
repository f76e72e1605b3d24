"""From a campaign's votes to graded ground truth, and what the votes say about the voters."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import mean, median
from typing import TYPE_CHECKING, Any

from annotation import campaigns, tally
from annotation.models import Annotator, Answer, Campaign, Item, Vote
from ranking.learning.agreement import krippendorff_alpha

if TYPE_CHECKING:
    from ranking.learning.consensus import Consensus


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
        self.items = {item.pk: item for item in campaign.items.select_related("picture").defer("picture__metadata")}
        votes = Vote.objects.filter(item__campaign=campaign)
        self.annotators = Annotator.objects.filter(pk__in=votes.values("annotator")).in_bulk()
        self.votes: list[Any] = [
            vote
            for vote in votes.values_list("item", "annotator", "answer", "seconds", named=True)
            # Voting goes on while this is read.
            if vote.item in self.items and vote.annotator in self.annotators
        ]
        self.consensus = self._consensus()

    def _consensus(self) -> "Consensus":
        from ranking.learning.consensus import estimate

        return estimate(
            (vote.item, vote.annotator, vote.answer == Answer.YES)
            for vote in self.votes
            if vote.answer != Answer.SKIP and not self.annotators[vote.annotator].excluded
        )

    def results(self) -> dict[str, Any]:
        return {
            "standing": campaigns.standing(self.campaign),
            "alpha": self.alpha(),
            "agreement": self.agreement_table(),
            "annotators": self.performances(),
            "pool": campaigns.pool_results(self.campaign),
        }

    def grades(self) -> list[Grade]:
        grades = []
        for item in self.items.values():
            if (share := item.share) is not None:
                probability = self.consensus.probability.get(item.pk) if item.has_enough_votes else None
                grades.append(Grade(item, tally.label(share, probability), probability))
        return grades

    def alpha(self) -> float | None:
        return krippendorff_alpha((item.yes, item.no) for item in self.items.values())

    def agreement_table(self) -> list[AgreementRow]:
        """A row for each level of agreement, then one for all pictures at their mean agreement."""
        shares = [share for item in self.items.values() if (share := item.share) is not None]
        levels = defaultdict(list)
        for share in shares:
            levels[round(100 * tally.agreement(share))].append(share)
        return [_agreement_row(group) for group in [*(levels[level] for level in sorted(levels)), shares] if group]

    def performances(self) -> list[Performance]:
        by_annotator = defaultdict(list)
        for vote in self.votes:
            by_annotator[vote.annotator].append(vote)
        found = [self._performance(self.annotators[pk], votes) for pk, votes in by_annotator.items()]
        return sorted(found, key=lambda row: (-row.votes, row.annotator.name))

    def _performance(self, annotator: Annotator, votes: list) -> Performance:
        given = [(self.items[vote.item], vote.answer == Answer.YES) for vote in votes if vote.answer != Answer.SKIP]
        own = 0 if annotator.excluded else 1
        leads = [(item.yes - item.no - (own if yes else -own), yes) for item, yes in given]
        matches = [(lead > 0) == yes for lead, yes in leads if lead]
        gold = [item.gold == yes for item, yes in given if item.gold is not None]
        times = [vote.seconds for vote in votes if vote.seconds is not None]
        reliability = self.consensus.reliability.get(annotator.pk) if matches else None
        return Performance(
            annotator=annotator,
            votes=len(given),
            skips=len(votes) - len(given),
            seconds=median(times) if times else None,
            agreement=mean(matches) if matches else None,
            gold_right=sum(gold),
            gold_seen=len(gold),
            reliability=reliability.skill if reliability else None,
            careless=bool(reliability and reliability.careless),
        )


def _agreement_row(shares: list[float]) -> AgreementRow:
    high = sum(share > 0.5 for share in shares)
    agreement = round(100 * mean(map(tally.agreement, shares)))
    return AgreementRow(agreement, len(shares), high, (len(shares) - high) / high if high else None)
