"""The stage that turns stored pictures into stored features. Any number of processes may run it at once."""

import math
from collections.abc import Sequence
from itertools import product, zip_longest
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from ranking import prepared
from ranking.errors import Refusal
from ranking.models import Analysis, DeepAnalysis, Picture, Priority, State
from ranking.pictures import FILE_MISSING
from ranking.storage import storage_threads
from ranking.vision import schema
from ranking.vision.sidecar import overlaid

# Small, so that a live picture never waits long behind an import.
BATCH = 8
# So few wait at once that an upgrade hardly shows, yet enough to keep two cores busy from one sweep to the next.
STALE_BATCH = 200


def batches_due(most: int) -> int:
    """How many processes, up to `most`, would each find a batch to analyse."""
    return math.ceil(Picture.count_due(BATCH * most) / BATCH)


def analyse_next() -> int:
    """Analyse the most urgent pictures that wait, and return how many they were."""
    if not Picture.count_due(1):
        return 0
    from ranking import reading

    reading.load()  # before the claim, since a model that cannot be had is no picture's fault
    pictures = Picture.claim(BATCH)
    analyse(pictures)
    return len(pictures)


def analyse(pictures: Sequence[Picture]) -> None:
    """Analyse these waiting pictures here and now. One that cannot be read is refused on its row."""
    from ranking import reading

    reading.load()
    read, analyses = [], []
    storage = storage_threads()
    originals = [storage.submit(_original, picture) for picture in pictures[:1]]
    for picture, following in zip_longest(pictures, pictures[1:]):
        originals += [storage.submit(_original, following)] if following else []
        with picture.attempt():
            analysis, renditions = _read(picture, originals.pop(0).result())
            read.append((analysis, storage.submit(_save, picture, renditions)))
    for analysis, saved in read:
        with analysis.picture.attempt():
            saved.result()
            analyses.append(analysis)
    if not analyses:
        return
    with transaction.atomic():
        # Locked, since a sidecar may come at any moment.
        rows = Picture.objects.filter(pk__in=[analysis.pk for analysis in analyses]).select_for_update(no_key=True)
        stored = dict(rows.order_by("pk").values_list("pk", "metadata"))
        kept = [analysis for analysis in analyses if _finish(analysis.picture, stored.get(analysis.pk, {}))]
        standing, misread = _earlier(kept)
        DeepAnalysis.objects.filter(pk__in=misread, state=State.DONE).update(version="", **DeepAnalysis.fresh())
        Analysis.objects.bulk_create(
            [analysis for analysis in kept if analysis.pk not in standing],
            update_conflicts=True,
            unique_fields=["picture"],
            update_fields=[field.name for field in Analysis._meta.fields if not field.primary_key],
        )
        # A file that was erased or lost has been added again.
        DeepAnalysis.retryable().filter(pk__in=[analysis.pk for analysis in kept]).update(**DeepAnalysis.fresh())
    if late := [analysis.picture for analysis in analyses if analysis not in kept]:
        # Its post or its story was deleted while it was being read, and its renditions must not outlive it.
        wanted = set(Picture.objects.filter(pk__in=[picture.pk for picture in late], erased=False))
        for picture, kind in product(set(late) - wanted, ("thumbnail", "preview")):
            default_storage.delete(picture.path(kind))


def _original(picture: Picture) -> bytes:
    try:
        return picture.read()
    except FileNotFoundError:
        raise Refusal(FILE_MISSING) from None


def _save(picture: Picture, renditions: dict[str, bytes]) -> None:
    for kind, rendition in renditions.items():
        default_storage.save(picture.path(kind), ContentFile(rendition))


def _read(picture: Picture, data: bytes) -> tuple[Analysis, dict[str, bytes]]:
    from ranking.reading import read

    reading = read(data)
    picture.format, picture.metadata = reading.format, reading.metadata
    picture.width, picture.height = reading.width, reading.height
    analysis = Analysis(
        picture=picture,
        version=schema.VERSION,
        vocabulary=schema.VOCABULARY,
        labels=[[label, round(float(confidence), 3)] for label, confidence in reading.description.labels],
        features=reading.description.features.tobytes(),
        embedding=reading.description.embedding.tobytes(),
        phash=reading.phash,
        fingerprint=reading.fingerprint,
    )
    return analysis, reading.renditions


def _finish(picture: Picture, stored: dict[str, Any]) -> bool:
    picture.metadata = overlaid(picture.metadata, stored.get("sidecar"))
    return picture.finish(
        format=picture.format, width=picture.width, height=picture.height, metadata=picture.metadata, stacked=False
    )


def _earlier(analyses: list[Analysis]) -> tuple[set[int], set[int]]:
    """Of pictures that are read again: those whose features stand, and those that were made from the wrong pixels.

    Another processor or library gives slightly different features, which must not move a sound picture's score.
    """
    # With the version as a filter, SQLite would read its index, which holds nearly every picture.
    rows = Analysis.objects.filter(pk__in=[each.pk for each in analyses]).values_list("pk", "version", "fingerprint")
    stored = {pk: fingerprint for pk, version, fingerprint in rows if version == schema.VERSION and fingerprint}
    misread = {
        each.pk
        for each in analyses
        if each.picture.format == "RAW" or "colour" in each.picture.metadata
        if each.pk in stored and bytes(stored[each.pk]) != each.fingerprint
    }
    return stored.keys() - misread, misread


def queue_outdated() -> int:
    """Have pictures analysed again, behind all other work, if an earlier release made their features or read them."""
    version = schema.VERSION
    ids = prepared.fetch(lambda: _analysed_otherwise(version).values_list("pk", flat=True), 5000)
    if stale := prepared.fetch(
        lambda: Picture.objects.filter(stale=True).order_by("-pk").values_list("pk", flat=True), STALE_BATCH
    ):
        ids += stale[: max(0, STALE_BATCH - Picture.waiting().filter(priority=Priority.BACKGROUND).count())]
    if not ids:
        return 0
    pictures = Picture.objects.filter(pk__in=ids)
    ended = pictures.filter(erased=False).exclude(state=State.WAITING)
    count = ended.update(priority=Priority.BACKGROUND, **Picture.fresh())
    pictures.update(stale=False)
    return count


def _analysed_otherwise(version: str) -> QuerySet[Analysis]:
    ready = Picture.objects.filter(pk=OuterRef("pk"), state=State.DONE, erased=False)  # a join would read every picture
    # Two ranges can be read from the index, where "not equal" would scan it.
    return Analysis.objects.filter(Q(version__lt=version) | Q(version__gt=version), Exists(ready))
