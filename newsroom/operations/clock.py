"""Mending what a clock that was set back leaves in the future, where it would stall work until that time came again.

Each row is judged by itself: a time is wrong if it is further off than any wait that could have set it. So nothing has
to notice the change, and machines whose clocks differ a little do not undo each other's waits.
"""

import logging
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import Count, F, QuerySet, Value
from django.utils import timezone

from newsroom.models.operations import Process
from newsroom.models.people import Guess
from newsroom.models.sending import Alert, Destination
from newsroom.models.services import NEVER, Services
from newsroom.models.sources import Source, Watch
from newsroom.models.stories import Topic
from newsroom.operations import failures
from newsroom.pipeline.relevance import ENTRIES_A_SECOND
from ranking import prepared
from ranking.models.jobs import PUT_OFF_SECONDS, in_seconds

log = logging.getLogger(__name__)

SLACK_SECONDS = 10
MINUTE, HOUR = 60, 3600


def mend() -> int:
    """Return how many rows were put right."""
    count = _mend_topics()
    # Read first, since an update takes SQLite's one lock even where it finds nothing.
    if prepared.fetch(_all_wrong, 1):
        count += sum(rows.update(**values) for rows, values in _wrong() if rows.exists())
    if count:
        log.warning("The clock has been set back, or another machine's is ahead. Rows put right: %d.", count)
    return count


def ahead(rows: Any, column: str, seconds: float = 0) -> QuerySet[Any]:
    return rows.filter(**{f"{column}__gt": prepared.now(timedelta(seconds=seconds + SLACK_SECONDS))})


def _mend_topics() -> int:
    """A topic rests for longer the larger its story is."""
    resting = prepared.fetch(
        lambda: ahead(Topic.objects, "due_at").values_list("pk", "due_at").annotate(size=Count("story__entries"))
    )
    wrong = [pk for pk, due_at, size in resting if due_at > in_seconds(SLACK_SECONDS + size / ENTRIES_A_SECOND)]
    return Topic.objects.filter(pk__in=wrong).update(due_at=timezone.now()) if wrong else 0


def _all_wrong() -> QuerySet[Any]:
    first, *rest = (rows.order_by().values_list(Value(1)) for rows, _ in _wrong())
    return first.union(*rest, all=True)


def _wrong() -> Iterator[tuple[QuerySet[Any], dict[str, Any]]]:
    now = timezone.now()
    for job in failures.kinds().values():
        free, held = job.waiting().filter(holder=""), job.waiting().exclude(holder="")
        yield ahead(free.filter(attempts=0), "due_at", PUT_OFF_SECONDS), {"due_at": now}
        yield ahead(free, "due_at", job.LONGEST_WAIT), {"due_at": now}
        # Its holder may be alive.
        yield ahead(held, "due_at", settings.LEASE_SECONDS), {"due_at": in_seconds(settings.LEASE_SECONDS)}

    # A service may ask for a wait of any length, which is kept, and counted from now.
    for rows, began in ((Source.objects.exclude(faults=0), "last_error_at"), (Watch.objects, "checked_at")):
        yield ahead(rows, began), {"due_at": now + (F("due_at") - F(began)), began: now}
    yield ahead(Watch.objects, "due_at", 48 * HOUR), {"due_at": now}
    sound = Source.objects.filter(faults=0)
    yield ahead(sound, "last_success_at"), {"due_at": now, "last_success_at": now}
    yield ahead(sound.filter(last_success_at=None), "due_at"), {"due_at": now}
    yield ahead(sound, "due_at", HOUR), {"due_at": now}

    yield ahead(Destination.objects.filter(error=""), "due_at", MINUTE), {"due_at": now}
    yield ahead(Destination.objects, "due_at", HOUR), {"due_at": now}
    yield ahead(Services.objects.exclude(vision_due_at=NEVER), "vision_due_at", 5 * MINUTE), {"vision_due_at": now}

    # Pauses and silences are counted from these.
    for model, column in ((Alert, "at"), (Destination, "created_at"), (Guess, "at"), (Process, "seen_at")):
        yield ahead(model._default_manager, column), {column: now}
