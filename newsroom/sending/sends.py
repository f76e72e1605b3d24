"""Asking for pictures to be sent, and what has become of them."""

import uuid
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from newsroom.export import delivery, responses
from newsroom.export.notice import version_of
from newsroom.models import Story, User
from newsroom.models.gallery import Action, Decision
from newsroom.models.sending import Destination, Send
from newsroom.pipeline import changes, enqueueing, shortlist
from newsroom.trust.dossier import Dossier
from ranking.errors import Refusal
from ranking.models import State


@dataclass(frozen=True)
class Outcome:
    entry: int
    send: Send | None = None
    queued: bool = False  # by this request, and not by an earlier one
    problem: str = ""


def request(story: Story, by: User, asked: Mapping[str, Any]) -> list[Outcome]:
    """Queue what a download with the same choices would hold, less what has gone there already."""
    entries = responses.selected(story, asked)
    destination = asked.get("destination") or usual_destination(by)
    if destination is None:
        raise Refusal("There is nowhere to send to. An admin can add a place under Destinations.")
    delivery.check(story, entries, asked["confirm"], asked["seen"])
    # Each is delivered only if it is then still as it is here, so nothing need be locked yet.
    found = [(dossier, version_of(dossier)) for dossier in delivery.in_batches(story, entries)]
    numbers = {entry: number for number, entry in enumerate(shortlist.entries(story), 1)}
    with transaction.atomic():
        Story.lock(story.pk)
        decision = Decision.objects.create(story=story, by=by, action=Action.SEND, text=destination.name)
        outcomes = [_queue(decision, destination, *each, numbers.get(each[0].entry.pk), asked) for each in found]
        if all(outcome.problem for outcome in outcomes):
            raise Refusal(" ".join(["Nothing was sent.", *dict.fromkeys(outcome.problem for outcome in outcomes)]))
        queued = [outcome for outcome in outcomes if outcome.queued]
        if queued:
            decision.copies.set(outcome.send.copy_id for outcome in queued if outcome.send)
            changes.touch(story, [outcome.entry for outcome in queued])
            enqueueing.wake()
        else:
            decision.delete()
    return outcomes


def _queue(
    decision: Decision,
    destination: Destination,
    dossier: Dossier,
    version: str,
    number: int | None,
    asked: Mapping[str, Any],
) -> Outcome:
    entry = dossier.entry.pk
    try:
        delivery.check_released(dossier, asked["release"])
    except Refusal as refusal:
        return Outcome(entry, problem=str(refusal))
    earlier = list(
        Send.objects.filter(copy__in=dossier.stack_data.rights.copies, destination=destination).order_by("pk")
    )
    last = earlier[-1] if earlier and earlier[-1].version == version else None
    if last and last.state == State.REFUSED:
        # The same row, since it knows how far the file got.
        Send.objects.filter(pk=last.pk).update(decision=decision, dismissed=False, **Send.fresh())
        last.refresh_from_db()
        return Outcome(entry, last, queued=True)
    if last and not (last.sent_at and last.pk in asked["again"]):
        return Outcome(entry, last)
    edition = 1 + sum(send.state != State.REFUSED for send in earlier)
    send = Send.objects.create(
        decision=decision,
        destination=destination,
        copy=dossier.copy,
        post=dossier.source,
        trouble=dossier.trouble,
        version=version,
        key=uuid.uuid4().hex,
        name=delivery.stem(dossier, number) + (f"-v{edition}" if edition > 1 else ""),
    )
    return Outcome(entry, send, queued=True)


def summary(outcomes: Sequence[Outcome]) -> str:
    sends = [outcome for outcome in outcomes if outcome.send]
    queued, where = sum(outcome.queued for outcome in sends), sends[0].send and sends[0].send.decision.text
    parts = {
        f"Sending {queued} picture{'s' * (queued > 1)} to {where}.": queued,
        f"Sent there already, unchanged: {len(sends) - queued}.": len(sends) - queued,
        f"Held back: {len(outcomes) - len(sends)}.": len(outcomes) - len(sends),
    }
    return " ".join(words for words, count in parts.items() if count)


def usual_destination(user: User) -> Destination | None:
    """The one that they last sent to, or else the first."""
    own = Send.objects.filter(decision__by=user, destination__isnull=False).select_related("destination")
    return last.destination if (last := own.order_by("pk").last()) else Destination.for_pictures().first()


def listed() -> QuerySet[Send]:
    return Send.objects.select_related("decision__by", "copy").order_by("-pk")


def of_entries(entry_ids: Collection[int]) -> dict[int, list[Send]]:
    """Latest first."""
    found: dict[int, list[Send]] = {}
    for send in listed().filter(copy__entry__in=entry_ids):
        found.setdefault(send.copy.entry_id or 0, []).append(send)
    return found
