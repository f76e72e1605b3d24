"""How far a story's intake has come."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.template.defaultfilters import pluralize

from newsroom.models import Arrival, Copy, Story, Upload, Video
from ranking.models import Picture, State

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
    unreadable = Picture.objects.filter(state=State.REFUSED).values("pk")
    own = Arrival.objects.filter(story=story, state=State.REFUSED).values("pk")
    through_picture = Arrival.objects.filter(picture__in=unreadable).values("pk")
    through_video = Video.objects.filter(state=State.REFUSED).values("arrival")
    refused = Arrival.objects.filter(pk__in=own.union(through_picture, through_video))
    return refused.filter(story=story).exclude(state=State.WAITING).select_related("picture")


def unfetched(story: Story) -> QuerySet[Arrival]:
    """The refusals that fetching again may cure: what came damaged too, and not only what did not come."""
    return refusals(story).filter(name__iregex="^https?://", remark=False, still_of=None)


def waiting_in(story: Story) -> int:
    """`Progress.waiting` alone, which costs nothing in a story that is at rest."""
    return sum(_waiting(story))


def progress_of(story: Story) -> Progress:
    dirty = Copy.objects.filter(dirty=True, story=story)
    read = Upload.objects.filter(story=story, state=State.DONE).exclude(reason="").order_by("-pk")[:5]
    notes = [f"{upload.name}: {upload.reason}" for upload in read]
    if failed := dirty.exclude(failed_at=None).count():
        notes.append(FAILED.format(count=failed, s=pluralize(failed)))
    return Progress(
        *_waiting(story),
        ranked=Copy.objects.filter(story=story).count() - dirty.count(),
        refused=refusals(story).count() + Upload.objects.filter(story=story, state=State.REFUSED).count(),
        provisional=story.entries.filter(provisional=True).count(),
        notes=notes,
    )


def _waiting(story: Story) -> tuple[int, int, int]:
    """To be unpacked, fetched and analysed. A filter or a model that has yet to reach every entry counts as one."""
    refused = Exists(Picture.objects.filter(pk=OuterRef("picture"), state=State.REFUSED))
    dirty = Copy.objects.filter(dirty=True, story=story, failed_at=None).exclude(refused)
    unsettled = Story.objects.filter(pk=story.pk, unsettled=True)
    return (
        _count_in(Upload.waiting(), "story", story),
        _count_in(Arrival.waiting(), "story", story),
        _count_in(Video.waiting(), "arrival__story", story) + dirty.count() + unsettled.count(),
    )


def _count_in(jobs: QuerySet[Any], column: str, story: Story) -> int:
    """Starting from the jobs that wait. With the story as a filter, the planner would read all that it ever took in."""
    return jobs.aggregate(count=Count("pk", filter=Q(**{column: story.pk})))["count"]
