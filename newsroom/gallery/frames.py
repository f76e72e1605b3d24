"""Stepping from a video's still to a frame near it."""

from django.db import transaction

from newsroom.gallery import decisions
from newsroom.intake import videos
from newsroom.models import Copy, Entry, Story, User, Video
from newsroom.models.gallery import Action, Decision
from newsroom.pipeline import entries, seen
from newsroom.pipeline.stack_data import Still, stills_among
from newsroom.storage import erasing
from ranking import pictures
from ranking.errors import Refusal
from ranking.locks import exclusive
from ranking.models import Picture, Priority, State
from ranking.vision.video import decoder

MAX_STEP = 30
GONE = "The video has been removed."


def step(entry: Entry, by: User, frames: int, saw: str = "") -> Decision:
    """Choose the frame so many later, or earlier. It is a new file, and joins the entry's stack as a copy would."""
    from ranking.vision import backbone

    seen.check(entry, seen.read(filter(None, [saw])).get(entry.pk), status=True)
    if not (still := stills_among(entry.story, [entry.picture_id]).get(entry.picture_id)):
        raise Refusal("This picture is not a still from a video.")
    with videos.opened(still.video) as file:
        frame = decoder.neighbour(file, still.microseconds, frames)
    backbone.load()  # slow the first time, so not under the lock
    with exclusive("stacking"):
        picture = pictures.store(frame.jpeg, Priority.LIVE)
        try:
            copy = _add(entry, still, frame.microseconds, picture)
        except Refusal as refusal:
            with transaction.atomic():
                erasing.release([picture.pk], str(refusal))
            raise
    # A frame that is a still already has an entry of its own.
    saws = filter(None, [saw] if copy.entry_id == entry.pk else [])
    return decisions.decide(entry.story, by, Action.CHOOSE, [copy.entry_id or 0], picture=picture.pk, saw=saws)


def _add(entry: Entry, still: Still, microseconds: int, picture: Picture) -> Copy:
    from ranking import analysis, stacking

    if picture.state == State.WAITING:
        analysis.analyse([picture])
        picture.refresh_from_db()
    if picture.state != State.DONE:
        raise Refusal(picture.reason or "The frame could not be analysed. Try again.")
    with transaction.atomic():
        Story.lock(entry.story_id)
        if not (video := Video.objects.filter(pk=still.video.pk).first()):
            raise Refusal(GONE)
        if picture.stack_id is None:
            stacking.attach(picture, Picture.objects.get(pk=entry.picture_id))
        videos.add_still(video, microseconds, picture.pk)
    entries.refresh([picture.stack_id or 0])
    return Copy.objects.get(story=entry.story, picture=picture)
