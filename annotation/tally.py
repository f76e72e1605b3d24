"""The paper's rules for reading one picture's votes."""

from dataclasses import dataclass

TOP_GRADE = 7
CLEAR_AGREEMENT = 0.71  # five of seven


@dataclass(frozen=True)
class Tally:
    yes: int
    no: int

    @property
    def votes(self) -> int:
        return self.yes + self.no

    def suffices(self, min_votes: int) -> bool:
        return self.votes >= min_votes

    def share(self, min_votes: int, given_grade: float | None = None) -> float | None:
        """The share of yes votes once there are enough, and until then that which an imported grade stands for."""
        if self.suffices(min_votes):
            return self.yes / self.votes
        return None if given_grade is None else given_grade / TOP_GRADE

    def missing(self, fewest: int, most: int) -> int:
        """How many more votes are sure to be needed: up to `fewest`, then up to `most` while the votes are split."""
        if self.votes < fewest:
            return fewest - self.votes
        more = 0
        while self.votes + more < most and (max(self.yes, self.no) + more) / (self.votes + more) < CLEAR_AGREEMENT:
            more += 1
        return more


def agreement(share: float) -> float:
    return max(share, 1 - share)


def label(share: float, probability: float | None = None) -> bool | None:
    """The classifier's yes or no, which exists only where agreement is clear.

    A majority that is owed to careless annotators gives none: `probability`, which allows for them, must agree.
    """
    if agreement(share) < CLEAR_AGREEMENT or (probability is not None and (probability > 0.5) != (share > 0.5)):
        return None
    return share > 0.5
