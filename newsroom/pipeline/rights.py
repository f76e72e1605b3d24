"""What editors' checks amount to for one copy. Approvals hold for a file, and warnings for its whole stack."""

from dataclasses import dataclass, field

from newsroom.models import Clearance, Copy, Permission, Status, Verification
from newsroom.models.witnesses import Answer


@dataclass
class Rights:
    """One stack's decisions in one story."""

    copies: list[Copy] = field(default_factory=list)  # hidden ones too
    # Oldest first.
    steps: list[Permission] = field(default_factory=list)
    answers: list[Answer] = field(default_factory=list)
    # For each attached original, the id of the copy that it was attached to.
    originals: dict[int, int | None] = field(default_factory=dict)

    def lineage(self, copy: Copy) -> list[Copy]:
        """The copy and, if it is an attached original, the copy whose checks hold for it too."""
        if copy.pk not in self.originals:
            return [copy]
        by_id, found = {other.pk: other for other in self.copies}, [copy]
        while (base := by_id.get(self.originals.get(found[-1].pk) or 0)) and base not in found:
            found.append(base)
        return found

    def status(self, copy: Copy) -> str:
        rejected = any(other.status == Status.REJECTED for other in self.copies)
        return Status.REJECTED if rejected and copy.status != Status.PICKED else copy.status

    def verification(self, copy: Copy) -> str:
        if copy.picture.manipulated:
            return Verification.MANIPULATED
        if any(other.verification == Verification.MISCAPTIONED for other in self.copies):
            return Verification.MISCAPTIONED
        verified = any(own.verification == Verification.VERIFIED for own in self.lineage(copy))
        return Verification.VERIFIED if verified else Verification.UNCHECKED

    def own_step(self, copy: Copy) -> Permission | None:
        own = {member.pk for member in self.lineage(copy)} if self.steps else set()
        return next((step for step in reversed(self.steps) if step.copy_id in own), None)

    def refusals(self) -> list[Permission]:
        """Those that are the last word on their own copy, oldest first."""
        latest = {step.copy_id: step for step in self.steps}
        return [step for step in self.steps if step.state == Clearance.REFUSED and latest[step.copy_id] is step]

    def step(self, copy: Copy) -> Permission | None:
        """The copy's latest step, unless any copy has a refusal that the editor who took that step had not seen."""
        own = self.own_step(copy)
        standing = [step for step in self.refusals() if not (own and step.pk in own.overrules)]
        return standing[-1] if standing else own

    def is_anonymous(self, copy: Copy) -> bool:
        """A wish not to be named covers every copy, and outlasts the grant that came with it."""
        wishes = [step for step in self.steps if step.anonymous or step.state == Clearance.GRANTED]
        own = self.own_step(copy)
        return bool(wishes and wishes[-1].anonymous) or bool(own and own.anonymous) or self._wished_anonymous(copy)

    def _wished_anonymous(self, copy: Copy) -> bool:
        """The wish holds before an editor confirms it. A reader, who may be anyone, speaks for their own file alone."""
        grants = [step.at for step in self.steps if step.state == Clearance.GRANTED]
        wishes = [answer for answer in self.answers if answer.anonymous]
        if any(not (w.submitted or w.dismissed) and all(w.at > at for at in grants) for w in wishes):
            return True
        own = {member.pk for member in self.lineage(copy)} if wishes else set()
        granted = any(step.state == Clearance.GRANTED and step.copy_id in own for step in self.steps)
        return not granted and any(wish.submitted and wish.copy_id in own for wish in wishes)

    def conflict(self, copy: Copy) -> str:
        """What a merge has left for an editor to settle."""
        if len(self.copies) == 1:
            return ""
        step, own, verification = self.step(copy), self.own_step(copy), self.verification(copy)
        others = [other for other in self.copies if not other.hidden and other not in self.lineage(copy)]
        pinned = [other for other in others if other.chosen and not other.picture.manipulated]
        granted = any(found and found.state == Clearance.GRANTED for found in (own, *map(self.own_step, pinned)))
        verified = any(other.verification == Verification.VERIFIED for other in self.copies)
        refused = step is not None and step.state == Clearance.REFUSED
        statuses = {other.status for other in others} if copy.status == Status.PICKED else set()
        conflicts = {
            "One copy was cleared and another refused. The refusal stands.": refused and granted,
            "One copy was verified and another found miscaptioned.": verified
            and verification == Verification.MISCAPTIONED,
            "Two copies were picked, and only this one goes out.": Status.PICKED in statuses,
            "One copy was picked and another rejected.": Status.REJECTED in statuses,
            "Another copy was checked, and that does not hold for this one.": bool(pinned) and not refused,
        }
        return " ".join(text for text, holds in conflicts.items() if holds)
