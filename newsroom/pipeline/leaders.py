"""The head of a long list, kept right as members come and go without the rest being read."""

from bisect import insort
from dataclasses import dataclass, field

KEPT, NEEDED = 64, 32  # groups. The difference may leave before the list has to be read again.
DEPUTIES = 3  # members of a group that wait behind its first

Rank = list[int]  # lowest first. It ends with the member's id.


@dataclass(slots=True)
class Leaders:
    """The first member of each of the first groups."""

    groups: dict[str, list[Rank]] = field(default_factory=dict)
    deep: list[str] = field(default_factory=list)  # groups with later members than those listed
    bound: Rank | None = None  # from which nothing is known

    @property
    def sound(self) -> bool:
        return self.bound is None or len(self.groups) >= NEEDED

    def first(self) -> dict[str, Rank]:
        """By group, in order."""
        return {group: ranks[0] for group, ranks in sorted(self.groups.items(), key=lambda item: (item[1][0], item[0]))}

    def count(self, group: str, rank: Rank, sign: int) -> None:
        """Add a member or, with a negative sign, take it away."""
        if sign < 0:
            self._remove(group, rank)
        elif self.bound is None or rank < self.bound:
            self._add(group, rank)

    def _add(self, group: str, rank: Rank) -> None:
        ranks = self.groups.setdefault(group, [])
        if ranks and rank > ranks[-1] and group in self.deep:
            return
        insort(ranks, rank)
        if len(ranks) > 1 + DEPUTIES:
            ranks.pop()
            self.deep += [group] * (group not in self.deep)
        if len(self.groups) > 2 * KEPT:
            self._cut(sorted(own[0] for own in self.groups.values())[KEPT])

    def _remove(self, group: str, rank: Rank) -> None:
        if rank in (ranks := self.groups.get(group, [])):
            ranks.remove(rank)
            if not ranks and group in self.deep:
                self._cut(rank)  # the group's next member may be anywhere after it
            elif not ranks:
                del self.groups[group]

    def _cut(self, bound: Rank) -> None:
        self.bound = bound
        kept = {group: [rank for rank in ranks if rank < bound] for group, ranks in self.groups.items()}
        self.deep = [group for group in self.deep if kept[group] and kept[group] == self.groups[group]]
        self.groups = {group: ranks for group, ranks in kept.items() if ranks}
