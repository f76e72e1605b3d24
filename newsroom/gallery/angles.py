"""A story's best pictures by what they show, and a varied set of them."""

from dataclasses import dataclass

import numpy as np
from django.db.models import Q

from newsroom.models import Clearance, Entry, Status, Story, Verdict
from newsroom.models.entries import STRAY
from newsroom.trust.warnings import DOUBTED
from ranking import deep
from ranking.learning import variety
from ranking.models import DeepAnalysis

BEST = 120
SUGGESTED = 8
# Above this, no picture is so much better than another that a set should do without variety.
STRONG = 0.9


@dataclass(frozen=True)
class Angle:
    labels: list[str]
    entries: list[int]  # best first

    @property
    def name(self) -> str:
        name = " and ".join(self.labels)
        return name[:1].upper() + name[1:]


def angles_of(story: Story) -> list[Angle]:
    """In the order of their best pictures. One that has no deep analysis yet is in none."""
    best = _best(story, Q())
    labels = dict(DeepAnalysis.objects.filter(pk__in=best.values()).values_list("pk", "labels"))
    ids = [pk for pk, picture in best.items() if labels.get(picture)]
    groups = variety.groups(deep.embeddings_of([best[pk] for pk in ids]))
    names = variety.names(groups, [labels[best[pk]] for pk in ids])
    return [Angle(name, [ids[row] for row in rows]) for name, rows in zip(names, groups, strict=True)]


def suggest(story: Story) -> list[int]:
    """The picks that raise no doubt, filled up with strong pictures unlike them and unlike each other."""
    fit = ~DOUBTED & ~Q(permission=Clearance.REFUSED)
    picks = dict(list(_best(story, fit & Q(status=Status.PICKED), strays=True).items())[:SUGGESTED])
    best = picks | _best(story, fit & Q(sensitive=False))
    overall = dict(Entry.objects.filter(pk__in=best).values_list("pk", "overall"))
    scores = np.clip([overall.get(pk, 0) for pk in best], 1e-9, STRONG)
    rows = variety.varied(deep.embeddings_of(best.values()), np.log(scores / (1 - scores)), len(picks), SUGGESTED)
    return [list(best)[row] for row in rows]


def _best(story: Story, condition: Q, strays: bool = False) -> dict[int, int]:
    """Pictures by entry."""
    kept = Entry.objects.filter(condition, story=story, verdict=Verdict.KEPT).exclude(status=Status.REJECTED)
    rows = list(kept.order_by("-overall", "pk").values_list("pk", "picture", "relevance")[:BEST])
    own = [row for row in rows if row[2] >= STRAY]
    return {pk: picture for pk, picture, _ in (rows if strays or not own else own)}
