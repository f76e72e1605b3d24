"""The deep analysis, which follows the quick one for the pictures it is asked for. Many processes may run it."""

import logging
import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
from django.conf import settings
from django.db import transaction
from django.db.models import Q, QuerySet
from more_itertools import chunked

from ranking import prepared
from ranking.errors import Refusal
from ranking.faults import loading_models
from ranking.models import DeepAnalysis, Picture, Priority, State
from ranking.pictures import FILE_MISSING
from ranking.sensitive import Sensitive
from ranking.storage import storage_threads
from ranking.vision import schema, weights

if TYPE_CHECKING:
    from ranking.vision.decode import Frame

log = logging.getLogger(__name__)

# About as long as a batch of the quick analysis, which must never wait long behind this one.
BATCH = 4
ROW_BATCH_SIZE = 5000
# Half a full preview, which JPEG decodes at a discount, and still far more than the model sees.
LONGEST_SIDE = 800


def request(urgencies: Mapping[int, float], priority: int) -> None:
    """Queue those of these pictures, by id, that are not yet. Asking again can only move a waiting one forward."""
    ids = sorted(urgencies)  # in one order, so that two transactions with the same pictures cannot deadlock
    for batch in chunked(ids, ROW_BATCH_SIZE):
        pictures = Picture.objects.filter(pk__in=batch, erased=False)
        new, raised = [], []
        columns = (f"deep_analysis__{name}" for name in ("state", "priority", "urgency"))
        for pk, state, old_priority, old_urgency in pictures.order_by("pk").values_list("pk", *columns):
            if state is None:
                new.append(DeepAnalysis(pk=pk, priority=priority, urgency=urgencies[pk]))
            elif state == State.WAITING and (priority < old_priority or urgencies[pk] > old_urgency):
                urgency = max(urgencies[pk], old_urgency)
                raised.append(DeepAnalysis(pk=pk, priority=min(priority, old_priority), urgency=urgency))
        DeepAnalysis.objects.bulk_create(new, ignore_conflicts=True)
        DeepAnalysis.objects.bulk_update(raised, ["priority", "urgency"], batch_size=200)


def is_ready() -> bool:
    return bool(settings.DEEP) and weights.DEEP.is_ready()


def can_read_text() -> bool:
    return bool(settings.DEEP) and weights.can_read_text()


def embeddings_of(picture_ids: Collection[int]) -> np.ndarray:
    """A row for each picture, in their order. It is zeros for one that has no deep analysis."""
    rows = prepared.fetch(
        lambda: DeepAnalysis.objects.filter(pk__in=picture_ids).values_list("pk", "version", "embedding")
    )
    found = {pk: embedding for pk, version, embedding in rows if version == schema.DEEP_VERSION}
    blank = bytes(2 * schema.DEEP_EMBEDDING_SIZE)
    joined = np.frombuffer(b"".join(found.get(pk, blank) for pk in picture_ids), np.float16)
    return joined.reshape(-1, schema.DEEP_EMBEDDING_SIZE).astype(np.float32)


def batches_due(most: int) -> int:
    """How many processes, up to `most`, would each find a batch to analyse."""
    return math.ceil(DeepAnalysis.count_due(BATCH * most) / BATCH) if is_ready() else 0


def load() -> bool:
    """Have the model in memory, and return whether it could be had."""
    if not is_ready():
        return False
    from ranking.labels import Labeller
    from ranking.vision import encoder

    try:
        with loading_models():
            encoder.load()
            Labeller.deep()
            Sensitive.shipped()
    except Refusal as refusal:
        log.warning("The deep model was damaged, and cannot be built again. %s", refusal)
        return False
    return True


def analyse_next() -> int:
    """Analyse the most urgent pictures that wait, and return how many they were. None, until the model is built."""
    # Before the claim, since a model that cannot be had is no picture's fault.
    if not (batches_due(1) and load()):
        return 0
    from ranking.describe import describe_deeply

    jobs = DeepAnalysis.claim(BATCH)
    pictures = Picture.objects.only("sha256", "erased").in_bulk([job.pk for job in jobs])
    # A picture that was deleted since the claim has taken its job with it.
    frames = {job: storage_threads().submit(_frame, pictures[job.pk]) for job in jobs if job.pk in pictures}
    found = {}
    for job, frame in frames.items():
        with job.attempt():
            found[job] = describe_deeply(frame.result())
    with transaction.atomic():
        for job in sorted(found, key=lambda job: job.pk):  # in the order of `request`
            embedding, labels = found[job]
            job.finish(version=schema.DEEP_VERSION, embedding=embedding.tobytes(), labels=labels, applied_at=None)
            # Only the first time, so that an editor who lifts the mark has the last word.
            if not job.version and Sensitive.shipped().guess(embedding[None])[0]:
                Picture.objects.filter(pk=job.pk).update(sensitive=True)
        Picture.objects.filter(pk__in=[job.pk for job in found], unscreened=True).update(unscreened=False)
    return len(jobs)


def _frame(picture: Picture) -> "Frame":
    """From the preview, since a camera's original can take longer to decode than the model takes to run."""
    from ranking.vision.decode import decode

    if picture.erased:
        raise Refusal("The picture has been erased.")
    with suppress(FileNotFoundError, Refusal):
        return decode(picture.read("preview"), LONGEST_SIDE)
    try:
        return decode(picture.read(), LONGEST_SIDE)
    except FileNotFoundError:
        raise Refusal(FILE_MISSING) from None


def queue_outdated() -> int:
    """Have pictures analysed again, behind all other work, if an earlier release made their deep analysis."""
    version = schema.DEEP_VERSION
    if not (ids := prepared.fetch(lambda: _analysed_otherwise(version).values_list("pk", flat=True), ROW_BATCH_SIZE)):
        return 0
    return DeepAnalysis.objects.filter(pk__in=ids).update(priority=Priority.BACKGROUND, **DeepAnalysis.fresh())


def _analysed_otherwise(version: str) -> QuerySet[DeepAnalysis]:
    # Ranges can be read from the index, where "not equal" would scan it. A job that never ended well has no version.
    other = Q(version__gt="", version__lt=version) | Q(version__gt=version)
    return DeepAnalysis.objects.filter(other, state=State.DONE, picture__erased=False)
