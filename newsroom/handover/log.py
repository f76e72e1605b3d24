"""A story's decisions, with each run of the same deed folded into one line."""

from dataclasses import dataclass, field
from datetime import timedelta

from django.db.models import Prefetch, prefetch_related_objects

from newsroom.gallery import decisions
from newsroom.models import Copy, Story
from newsroom.models.gallery import Action, Decision
from ranking.models import State

BATCH_SIZE = 300
GAP = timedelta(minutes=30)  # a longer one ends a run
# Their words are details of one picture, which do not part a run.
FOLDED_WHATEVER_THEY_SAY = (Action.CROP,)


@dataclass
class Line:
    made: list[Decision] = field(default_factory=list)  # latest first

    @property
    def latest(self) -> Decision:
        return self.made[0]

    @property
    def copies(self) -> list[Copy]:
        """One for each picture that can still be opened."""
        found = (copy for decision in reversed(self.made) for copy in decision.copies.all() if copy.entry_id)
        return list({copy.entry_id: copy for copy in found}.values())

    @property
    def text(self) -> str:
        return self.latest.text if all(each.text == self.latest.text for each in self.made) else ""

    @property
    def unsent(self) -> dict[str, int]:
        states = [send.state for decision in self.made for send in decision.sends.all()]
        return {"failed": states.count(State.REFUSED), "waiting": states.count(State.WAITING)}

    def takes(self, earlier: Decision) -> bool:
        last = self.made[-1]
        alike = earlier.text == last.text or last.action in FOLDED_WHATEVER_THEY_SAY
        return (earlier.by_id, earlier.action) == (last.by_id, last.action) and alike and last.at - earlier.at < GAP


def lines_of(story: Story, most: int, before: int | None = None) -> tuple[list[Line], int | None]:
    """Latest first, and the `before` that gives the next page, if there is one."""
    made = decisions.standing().filter(story=story).defer("changes", "groups")
    rows = list((made.filter(pk__lt=before) if before else made)[: BATCH_SIZE + 1])
    lines: list[Line] = []
    for decision in rows[:BATCH_SIZE]:
        if lines and lines[-1].takes(decision):
            lines[-1].made.append(decision)
        elif len(lines) < most:
            lines.append(Line([decision]))
        else:
            break
    shown = [decision for line in lines for decision in line.made]
    copies = Copy.objects.select_related("picture", "entry").only("picture__sha256", "entry__sensitive")
    prefetch_related_objects(shown, Prefetch("copies", copies), "sends")
    return lines, shown[-1].pk if len(shown) < len(rows) else None
