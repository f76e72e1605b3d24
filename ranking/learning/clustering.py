"""The rule by which a picture joins a stack, on plain ids.

A picture joins only by being a copy of the stack's anchor, so stacks cannot chain from neighbour to neighbour. The
first to arrive may be a poor anchor, such as a tight crop. So that arrival order hardly matters, an anchor gives way
to a picture that is a copy of the stack's first picture and of nearly all the others.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

CLUSTERS_TRIED = 5  # for each picture
MEMBERS_TRIED = 4  # in a cluster whose anchor it does not match
SAMPLE = 32  # members that a would-be anchor is compared with
MISSES = 0.25  # the share of them that it may fail


@dataclass(eq=False)
class Cluster:
    """A stack while pictures are being placed."""

    anchor: int
    members: list[int]  # oldest first
    scene: int
    vouched: list[int] = field(default_factory=list)  # anchors of the stacks that a person merged into this one
    stacks: list[int] = field(default_factory=list)  # the stored stacks that it is made of


class Clusters:
    def __init__(
        self,
        clusters: Iterable[Cluster],
        separations: Iterable[tuple[int, int]],
        agreement: Callable[[int, int], float],
    ) -> None:
        self.of = {member: cluster for cluster in clusters for member in cluster.members}
        self.separations = list(separations)
        self.agreement = agreement

    def shortlist(self, candidates: Sequence[int]) -> dict[Cluster, list[int]]:
        """The likeliest clusters, each with its members among the candidates."""
        nearest: dict[Cluster, list[int]] = {}
        for candidate in candidates:
            if candidate in self.of:
                nearest.setdefault(self.of[candidate], []).append(candidate)
        return dict(islice(nearest.items(), CLUSTERS_TRIED))

    def place(self, picture: int, candidates: Sequence[int], scene: int) -> Cluster:
        """Put a picture with its copies, merging clusters that it shows to be one. Candidates come likeliest first."""
        nearest = self.shortlist(candidates)
        home = self.of[picture] = Cluster(picture, [picture], scene)
        scores = {
            cluster: self._admit(picture, cluster, near)
            for cluster, near in nearest.items()
            if not self._apart(home, cluster)
        }
        matches = sorted((cluster for cluster in scores if scores[cluster]), key=lambda cluster: -scores[cluster])
        if matches:
            home = self._merge(matches[0], home, matches[0].anchor)
        for other in matches[1:]:
            if not self._apart(home, other) and (anchor := self._common_anchor(home, other, picture)) is not None:
                older, newer = sorted((home, other), key=lambda cluster: cluster.members[0])
                home = self._merge(older, newer, anchor)
        return home

    def _admit(self, picture: int, cluster: Cluster, nearest: list[int]) -> float:
        for anchor in (cluster.anchor, *cluster.vouched):
            if score := self.agreement(picture, anchor):
                return score
        for member in nearest[:MEMBERS_TRIED]:
            if (score := self.agreement(picture, member)) and self._can_anchor(member, cluster):
                cluster.anchor = member
                return score
        return 0

    def _common_anchor(self, first: Cluster, second: Cluster, newcomer: int) -> int | None:
        for picture in (first.anchor, second.anchor, newcomer):
            if self._can_anchor(picture, first) and self._can_anchor(picture, second):
                return picture
        return None

    def _can_anchor(self, picture: int, cluster: Cluster) -> bool:
        if picture == cluster.anchor:
            return True
        if not all(
            picture == other or self.agreement(picture, other) for other in (cluster.anchor, cluster.members[0])
        ):
            return False
        sample = cluster.members[:: -(-len(cluster.members) // SAMPLE)]
        return sum(other != picture and not self.agreement(picture, other) for other in sample) <= MISSES * len(sample)

    def _apart(self, first: Cluster, second: Cluster) -> bool:
        return any({self.of.get(a), self.of.get(b)} == {first, second} for a, b in self.separations)

    def _merge(self, kept: Cluster, gone: Cluster, anchor: int) -> Cluster:
        kept.anchor = anchor
        kept.members += gone.members
        kept.vouched += gone.vouched
        kept.stacks += gone.stacks
        self.of.update(dict.fromkeys(gone.members, kept))
        return kept
