"""Work that was refused, of every kind of job in every app, and trying it again."""

from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.db import IntegrityError, transaction
from django.db.models import Count, Max, QuerySet

from newsroom.models import Arrival, Illustration, Upload, Video
from newsroom.models.sending import Send
from newsroom.pipeline import enqueueing
from ranking.errors import Refusal
from ranking.models import DeepAnalysis, Job, Picture

MAX_REASONS = 15  # of each kind
NAMES = {
    "upload": "Uploads to unpack",
    "arrival": "Pictures to fetch",
    "video": "Videos to take stills from",
    "picture": "Pictures to analyse",
    "deepanalysis": "Pictures to analyse deeply",
    "illustration": "Articles' pictures to fetch",
    "send": "Pictures to send",
    "training": "Retraining",
}


@dataclass(frozen=True)
class Failure:
    """All the jobs of one kind that were refused for one reason."""

    kind: str
    name: str
    reason: str
    count: int
    latest: int
    example: str


def kinds() -> dict[str, type[Job]]:
    found = {str(model._meta.model_name): model for model in apps.get_models() if issubclass(model, Job)}
    return {kind: found[kind] for kind in dict.fromkeys([*NAMES, *found])}


def name_of(kind: str) -> str:
    return NAMES.get(kind, kind.capitalize())


def failures() -> list[Failure]:
    found = []
    for kind, model in kinds().items():
        groups = model.retryable().values_list("reason").annotate(count=Count("pk"), latest=Max("pk"))
        for reason, count, latest in groups.order_by("-count", "-latest")[:MAX_REASONS]:
            found.append(Failure(kind, name_of(kind), reason, count, latest, _example(model, latest)))
    return found


def retry(kind: str | None = None, like: int | None = None) -> int:
    """Queue again the jobs refused for the same reason as the one numbered `like`, or all of a kind, or all."""
    retried = 0
    for model in [kinds()[kind]] if kind else kinds().values():
        rows = model.retryable()
        if like is not None:
            rows = rows.filter(reason=rows.filter(pk=like).values_list("reason", flat=True).first())
        if model in (Picture, Video):
            # The download may have been at fault, and not what was made of it.
            fetched = Arrival.objects.filter(name__iregex="^https?://", still_of=None)
            enqueueing.retry(fetched.filter(**{f"{model._meta.model_name}__in": rows}))
        retried += _queue(rows) or _queue(rows.filter(pk__in=rows.order_by("-pk").values("pk")[:1]))
    if not retried:
        raise Refusal("There is nothing of that kind to try again.")
    return retried


def retry_blameless() -> int:
    """Not sends or retraining, which nobody should find begun again by themselves."""
    found = (model.blameless() for model in (Upload, Arrival, Video, Picture, DeepAnalysis, Illustration))
    return sum(_queue(rows) for rows in found if rows.exists())


def _queue(rows: QuerySet[Any]) -> int:
    try:
        with transaction.atomic():
            return enqueueing.retry(rows)
    except IntegrityError:  # Of some kinds, such as retraining, only one may wait.
        return 0


def _example(model: type[Job], pk: int) -> str:
    names: dict[type[Job], str] = {Upload: "name", Arrival: "name", Illustration: "location", Picture: "arrivals__name"}
    names |= {DeepAnalysis: "picture__arrivals__name", Send: "name", Video: "arrival__name"}
    if model not in names:
        return ""
    return model._default_manager.filter(pk=pk).values_list(names[model], flat=True).first() or ""
