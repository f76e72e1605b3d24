"""How far a story's intake has come."""

from dataclasses import dataclass
from typing import Any

from django.db.models import F, Q, QuerySet
from django.template.defaultfilters import pluralize

from newsroom.models import Arrival, Copy, Story, Upload, Video
from ranking import prepared
from ranking.models import Picture, State

UNREADABLE = Q(picture__in=Picture.objects.filter(state=State.REFUSED).values("pk"))
FAILED = "A fault in Photodesk keeps {count:,} picture{s} from being ranked. It tries again each minute; see the log."


@dataclass(frozen=True)
class Progress:
    unpacking: int
    fetching: int
    analysing: int
    ranked: int
    refused: int
    provisional: int
    notes: list[str]  # how the latest post files were read, and what has failed

    @property
    def waiting(self) -> int:
        return self.unpacking + self.fetching + self.analysing


def refusals(story: Story) -> QuerySet[Arrival]:
    """Inputs that gave no picture. The cause is the arrival's `reason`, or else its picture's or its video's."""
    own = Arrival.objects.filter(story=story, state=State.REFUSED).values("pk")
    through_picture = Arrival.objects.filter(UNREADABLE).values("pk")
    through_video = Video.objects.filter(state=State.REFUSED).values("arrival")
    refused = Arrival.objects.filter(pk__in=own.union(through_picture, through_video))
    return refused.filter(story=story).exclude(state=State.WAITING).select_related("picture")


def unfetched(story: Story) -> QuerySet[Arrival]:
    """The refusals that fetching again may cure: what came damaged too, and not only what did not come."""
    return refusals(story).filter(name__iregex="^https?://", remark=False, still_of=None)


def waiting_in(story: Story) -> int:
    """`Progress.waiting` alone, which costs nothing in a story that is at rest."""
    return sum(_waiting(story.pk))


def progress_of(story: Story) -> Progress:
    dirty = Copy.objects.filter(dirty=True, story=story)
    read = Upload.objects.filter(story=story, state=State.DONE).exclude(reason="").order_by("-pk")[:5]
    notes = [f"{upload.name}: {upload.reason}" for upload in read]
    if failed := dirty.exclude(failed_at=None).count():
        notes.append(FAILED.format(count=failed, s=pluralize(failed)))
    return Progress(
        *_waiting(story.pk),
        ranked=Copy.objects.filter(story=story).count() - dirty.count(),
        refused=refusals(story).count() + Upload.objects.filter(story=story, state=State.REFUSED).count(),
        provisional=story.entries.filter(provisional=True).count(),
        notes=notes,
    )


def _waiting(story: int) -> tuple[int, int, int]:
    """To be unpacked, fetched and analysed. A filter or a model that has yet to reach every entry counts as one."""
    return (
        prepared.count(lambda: _within(Upload.waiting(), "story", story)),
        prepared.count(lambda: _within(Arrival.waiting(), "story", story)),
        prepared.count(lambda: _within(Video.waiting(), "arrival__story", story))
        + prepared.count(lambda: Copy.objects.filter(dirty=True, story=story, failed_at=None).exclude(UNREADABLE))
        + prepared.count(lambda: Story.objects.filter(pk=story, unsettled=True)),
    )


def _within(jobs: QuerySet[Any], column: str, story: int) -> QuerySet[Any]:
    """The sum keeps the planner to the jobs that wait, where it would read all that the story ever took in."""
    return jobs.alias(owner=F(column) + 0).filter(owner=story)
