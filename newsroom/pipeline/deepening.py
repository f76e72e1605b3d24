"""Which pictures get a deep analysis, and in what order."""

from collections import defaultdict
from collections.abc import Collection

from django.db.models import F, Value
from django.db.models.functions import Least

from newsroom.models import Entry, Story
from ranking import analysis, deep, prepared
from ranking.models import DeepAnalysis, Picture, Priority, State


def request(entries: Collection[Entry]) -> None:
    """Queue the pictures of those about to be saved as provisional. One whose analysis failed keeps its quick score."""
    waiting = {entry.picture_id: entry for entry in entries if entry.provisional}
    for (picture,) in prepared.fetch(
        lambda: DeepAnalysis.objects.filter(pk__in=waiting, state=State.REFUSED).values_list("pk")
    ):
        waiting.pop(picture).provisional = False
    urgencies: dict[int, dict[int, float]] = defaultdict(dict)
    for picture, entry in waiting.items():
        urgencies[entry.picture.priority][picture] = entry.score
    for priority, own in sorted(urgencies.items()):
        deep.request(own, priority)


def hurry(story: Story) -> None:
    """Someone waits for this story, so it goes before whatever other imports have left. Scores are below 1."""
    jobs = DeepAnalysis.waiting().filter(pk__in=story.entries.filter(provisional=True).values("picture"))
    jobs.filter(urgency__lt=1).update(urgency=F("urgency") + 1, priority=Least("priority", Value(Priority.BULK)))


def batches_due(most: int, deeply: bool = True) -> int:
    """Of either analysis."""
    due = analysis.batches_due(most)
    return min(most, due + deep.batches_due(most)) if due < most and deeply else due


def analyse_next(deeply: bool = True) -> int:
    """The quick analysis fills the gallery, and so goes first among pictures of one priority."""
    if deeply:
        quick = prepared.first(lambda: Picture.due().values_list("priority", flat=True))
        ahead = quick is None or prepared.exists(lambda: DeepAnalysis.due().filter(priority__lt=quick))
        if ahead and (done := deep.analyse_next()):
            return done
    return analysis.analyse_next()
