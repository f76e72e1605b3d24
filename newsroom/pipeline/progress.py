"""How far a story's intake has come."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, QuerySet

from newsroom.models import Arrival, Copy, Story, Upload, Video
from ranking.models import Picture, State


@dataclass(frozen=True)
class Progress:
    unpacking: int
    fetching: int
    analysing: int
    ranked: int
    refused: int
    provisional: int
    notes: list[str]  # how the latest post files were read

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


def progress_of(story: Story) -> Progress:
    refused = Exists(Picture.objects.filter(pk=OuterRef("picture"), state=State.REFUSED))
    dirty = Copy.objects.filter(dirty=True, story=story)
    read = Upload.objects.filter(story=story, state=State.DONE).exclude(reason="").order_by("-pk")[:5]
    return Progress(
        unpacking=Upload.waiting().filter(story=story).count(),
        fetching=Arrival.waiting().filter(story=story).count(),
        analysing=Video.waiting().filter(arrival__story=story).count() + dirty.exclude(refused).count(),
        ranked=Copy.objects.filter(story=story).count() - dirty.count(),
        refused=refusals(story).count() + Upload.objects.filter(story=story, state=State.REFUSED).count(),
        provisional=story.entries.filter(provisional=True).count(),
        notes=[f"{upload.name}: {upload.reason}" for upload in read],
    )
