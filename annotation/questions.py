"""Which campaigns teach. Answers to two questions must never be pooled, so one question does."""

import re
from dataclasses import dataclass

from annotation.models import Campaign, Item
from annotation.models.campaigns import DEFAULT_QUESTION


@dataclass(frozen=True)
class Teaching:
    question: str
    campaigns: list[Campaign]
    left_out: list[Campaign]  # set to teach, but they ask something else

    @property
    def includes_decisions(self) -> bool:
        """A pick answers the standard question, and nothing says that it answers another."""
        return _words(self.question) == _words(DEFAULT_QUESTION)

    @property
    def caveat(self) -> str:
        """What does not teach that an admin might expect to, and how to change that."""
        unused = [f"the campaign “{campaign.name}”" for campaign in self.left_out]
        unused += [] if self.includes_decisions else ["editors' picks"]
        if not unused:
            return ""
        return (
            f"Only answers to “{self.question}” teach, which leaves out {', '.join(unused)}. To change that, untick "
            f"“Use its votes for retraining” in each campaign that asks it."
        )


def teaching() -> Teaching:
    """The standard question if any campaign that is set to teach asks it, or else that of the oldest with grades."""
    willing = list(Campaign.objects.filter(teaches=True).order_by("pk"))
    question = DEFAULT_QUESTION
    if not any(_words(campaign.question) == _words(question) for campaign in willing):
        graded = (campaign for campaign in willing if Item.objects.filter(campaign=campaign).graded().exists())
        question = next((campaign.question for campaign in graded), question)
    asking = [campaign for campaign in willing if _words(campaign.question) == _words(question)]
    return Teaching(question, asking, [campaign for campaign in willing if campaign not in asking])


def _words(question: str) -> list[str]:
    return re.findall(r"[^\s?.!]+", question.casefold())
