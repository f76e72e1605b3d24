"""The stage that stacks analysed pictures and brings the gallery up to date. One process runs it at a time."""

import logging
from datetime import timedelta
from importlib import import_module

from django.db import Error, transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from more_itertools import chunked

from newsroom.models import Copy, Story, Upload
from newsroom.pipeline import entries
from newsroom.pipeline.faults import fails
from newsroom.storage import erasing
from ranking import predicting, prepared
from ranking.faults import SHORT_OF_MEMORY, is_lack_of_memory
from ranking.locks import exclusive
from ranking.models import DeepAnalysis, Picture, State

log = logging.getLogger(__name__)

BATCH = 64
STACKS_A_TURN = 64
RETRY_AFTER = timedelta(minutes=1)


def place_next(wait: bool = True) -> int:
    """Place the most urgent pictures, and return how many they were."""
    if not has_work():
        return 0
    with exclusive("stacking", wait) as held:
        if not held:
            return 0
        pictures = prepared.fetch(lambda: _unstacked().order_by("priority", "pk").defer("metadata"), BATCH)
        changed, most = _stack(pictures), entries.STACK_BATCH_SIZE
        # Newest first, so that a live post is not kept waiting by the refresh of a whole story.
        dirty = prepared.fetch(lambda: _dirty().order_by("-pk").values_list("picture__stack", flat=True), most)
        deepened = dict(prepared.fetch(lambda: DeepAnalysis.unapplied().values_list("pk", "picture__stack"), most))
        for stacks in chunked(sorted({*changed, *dirty, *filter(None, deepened.values())}), STACKS_A_TURN):
            _refresh(stacks)
        erasing.drop_empty_stacks(changed)
        # Last, so that a crash anywhere above has it all done again.
        Picture.objects.filter(pk__in=[picture.pk for picture in pictures]).update(stacked=True)
        if deepened:
            DeepAnalysis.mark_applied(deepened)
    return len(pictures) + len(dirty) + len(deepened)


def load() -> None:
    """Do now what would slow the first batch."""
    import_module("ranking.stacking")
    predicting.load(predicting.live_key())


def has_work() -> bool:
    return any(map(prepared.exists, (_unstacked, _dirty, lambda: DeepAnalysis.unapplied())))


def _unstacked() -> QuerySet[Picture]:
    return Picture.objects.filter(state=State.DONE, stacked=False)


def _dirty() -> QuerySet[Copy]:
    now = prepared.now()
    dirty = Copy.objects.filter(dirty=True).exclude(failed_at__range=(prepared.now(-RETRY_AFTER), now))
    # A post file outdates the same entries again and again, so they wait for its end. A ZIP may take too long.
    importing = Upload.waiting().filter(due_at__gt=now).exclude(holder="").exclude(name__iendswith=".zip")
    dirty = dirty.exclude(story__in=importing.values("story"), entry__isnull=False)
    return dirty.filter(Exists(Picture.objects.filter(pk=OuterRef("picture"), stack__isnull=False)))


def _refresh(stacks: list[int]) -> None:
    """Everything waits behind this stage, so an entry that cannot be derived is found, and put off."""
    if not fails(entries.refresh, stacks):
        return
    if half := len(stacks) // 2:
        _refresh(stacks[:half])
        _refresh(stacks[half:])
        return
    copies = Copy.in_stacks(stacks)
    for story in Story.objects.filter(pk__in=copies.values("story")):
        predicting.load(story.scored_with or predicting.live_key())  # a model that will not load is no entry's fault
        if fails(_refresh_in, story, stacks):
            copies.filter(story=story).update(dirty=True, failed_at=timezone.now())


@transaction.atomic
def _refresh_in(story: Story, stacks: list[int]) -> None:
    if locked := Story.locking(story.pk):
        entries.refresh_story(locked, stacks)


def _stack(pictures: list[Picture]) -> set[int]:
    from ranking import stacking

    try:
        return stacking.assign(pictures) | {picture.stack_id for picture in pictures if picture.stack_id}
    except (OSError, Error):
        raise
    except Exception as error:
        # Everything waits behind this stage, so a picture that breaks it is found and put aside.
        if len(pictures) > 1:
            return set().union(*(_stack([picture]) for picture in pictures))
        log.exception("%r could not be stacked", pictures)
        reason = f"It could not be compared with other pictures ({type(error).__name__})."
        reason = SHORT_OF_MEMORY if is_lack_of_memory(error) else reason
        Picture.objects.filter(pk__in=[picture.pk for picture in pictures]).update(state=State.REFUSED, reason=reason)
        return set()
