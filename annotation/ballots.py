"""Who votes on what. Every change happens under the campaign's lock, so the counts are exact for any crowd."""

from collections import Counter
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.models import Annotator, Answer, Campaign, Hold, Item, Vote
from ranking import prepared
from ranking.errors import Refusal

HAND = 5  # the picture on screen, and those preloaded behind it
HOLD = timedelta(minutes=5)
GOLD_EVERY = 10


@transaction.atomic
def deal(campaign: Campaign, annotator: Annotator) -> list[Item]:
    """Renew the annotator's holds and fill their hand. Each item tells whether it is `sensitive`."""
    campaign.lock()
    now, skips = timezone.now(), annotator.skips_sensitive
    holds = _holds(campaign.pk)
    live = [hold for hold in holds if hold.expires_at > now]
    mine = {hold.item: hold.pk for hold in live if hold.annotator == annotator.pk}
    others = [hold for hold in live if hold.annotator != annotator.pk]
    hand, fresh = [], []
    if campaign.is_open and not annotator.excluded:
        # Given the campaign too, SQLite would read all its items.
        held = prepared.in_bulk(lambda: _unseen(annotator, skips, pk__in=mine))
        hand = [item for pk in mine if (item := held.get(pk)) and (item.missing or item.gold is not None)]
        taken = Counter(hold.item for hold in others)
        full = {hold.item for hold in others if taken[hold.item] >= hold.item__missing}
        fresh = _pick(campaign, annotator, hand, set(mine), full)
    renewed = [mine[item.pk] for item in hand]
    if ended := {hold.pk for hold in holds} - {hold.pk for hold in others} - set(renewed):
        Hold.objects.filter(pk__in=ended).delete()
    Hold.objects.filter(pk__in=renewed).update(expires_at=now + HOLD)
    Hold.objects.bulk_create(Hold(item=item, annotator=annotator, expires_at=now + HOLD) for item in fresh)
    return hand + fresh


def left(campaign: Campaign, annotator: Annotator) -> int:
    """How many pictures still want this annotator's vote."""
    unseen = _unseen(annotator, annotator.skips_sensitive, campaign=campaign, missing__gt=0)
    return 0 if annotator.excluded else unseen.count()


def _holds(campaign: int) -> list[Any]:
    # The sum keeps SQLite's planner from starting with the campaign, and reading all its items.
    return prepared.fetch(
        lambda: (
            Hold.objects.alias(owner=F("item__campaign") + 0)
            .filter(owner=campaign)
            .order_by("pk")
            .values_list("pk", "item", "annotator", "expires_at", "item__missing", named=True)
        )
    )


def _unseen(annotator: Annotator, skips_sensitive: bool, **among: Any) -> QuerySet[Item]:
    answered = Vote.objects.filter(item=OuterRef("pk"), annotator=annotator)
    items = Item.objects.filter(**among).showable().with_sensitivity().exclude(Exists(answered))
    return items.filter(Q(sensitive=False)) if skips_sensitive else items


def _pick(campaign: Campaign, annotator: Annotator, hand: list[Item], held: set[int], full: set[int]) -> list[Item]:
    """Nearest completion first. The annotator has `held` some, and others hold all the votes that the `full` miss."""
    room, skips, taken = HAND - len(hand), annotator.skips_sensitive, held | full
    if room <= 0:
        return []
    fresh = prepared.fetch(
        lambda: (
            _unseen(annotator, skips, campaign=campaign, missing__gt=0)
            .exclude(pk__in=taken)
            .order_by("missing", "token")
        ),
        room,
    )

    # Gold pictures go to everyone who has work, however many votes they have.
    if not (fresh and prepared.exists(lambda: Item.objects.filter(campaign=campaign, gold__isnull=False))):
        return fresh
    gold = prepared.first(
        lambda: _unseen(annotator, skips, campaign=campaign, gold__isnull=False).exclude(pk__in=held).order_by("token")
    )
    if gold and gold not in fresh and all(item.gold is None for item in hand):
        votes = annotator.votes.filter(item__campaign=campaign)
        if votes.filter(item__gold__isnull=False).count() * GOLD_EVERY <= votes.count():
            fresh = sorted([gold, *fresh[: room - 1]], key=lambda item: item.token)
    return fresh


def was_dealt(item: Item, annotator: Annotator) -> bool:
    held = prepared.exists(lambda: Hold.objects.filter(item=item, annotator=annotator))
    return held or prepared.exists(lambda: Vote.objects.filter(item=item, annotator=annotator))


def release(campaign: Campaign, annotator: Annotator) -> None:
    annotator.holds.filter(item__campaign=campaign).delete()


@transaction.atomic
def cast(item: Item, annotator: Annotator, answer: str, seconds: float | None = None) -> None:
    """Record an answer. Sending it again changes nothing, and another answer replaces it."""
    _lock(item)
    earlier = prepared.first(lambda: Vote.objects.filter(item=item, annotator=annotator))
    if earlier and earlier.answer == answer and not earlier.source_id:
        return
    if not item.campaign.is_open:
        raise Refusal("This campaign has been closed.")
    has_place = earlier is not None and earlier.answer != Answer.SKIP
    if answer != Answer.SKIP and not has_place and not _has_room(item, annotator):
        raise Refusal("The picture went to someone else while you were away, and has enough votes.")
    vote = earlier or Vote(item=item, annotator=annotator)
    vote.answer, vote.seconds, vote.source = answer, seconds, None
    vote.save()
    item.holds.filter(annotator=annotator).delete()
    recount(item.campaign, item)


@transaction.atomic
def undo(item: Item, annotator: Annotator) -> None:
    """Take an answer back, and keep its place for the annotator."""
    _lock(item)
    vote = item.votes.filter(annotator=annotator).first()
    if vote is None:
        return
    if not item.campaign.is_open:
        raise Refusal("This campaign has been closed.")
    vote.delete()
    recount(item.campaign, item)
    if vote.answer != Answer.SKIP or _has_room(item, annotator):
        item.holds.update_or_create(annotator=annotator, defaults={"expires_at": timezone.now() + HOLD})


def _lock(item: Item) -> None:
    item.campaign.lock()
    item.refresh_from_db(fields=["yes", "no", "missing", "gold"])


def _has_room(item: Item, annotator: Annotator) -> bool:
    if item.gold is not None:
        return True
    holders = prepared.fetch(
        lambda: Hold.objects.filter(item=item, expires_at__gt=prepared.now()).values_list("annotator", flat=True)
    )
    if annotator.pk in holders:
        # A hold is a promise, even if someone's undo has settled the picture since.
        return item.tally.votes < item.campaign.max_votes
    return item.missing > len(holders)


@transaction.atomic
def recount(campaign: Campaign, only: Item | None = None) -> None:
    """Derive the items' counts, and the votes they still miss, from the votes themselves."""
    if only is None:
        campaign.lock()
    votes = only.votes.all() if only else Vote.objects.filter(item__campaign=campaign)
    counts = Counter(votes.counted().values_list("item", "answer"))
    changed: dict[tuple[int, int, int], list[int]] = {}
    for item in [only] if only else campaign.items.defer("places"):
        before = (item.yes, item.no, item.missing)
        item.yes, item.no = counts[item.pk, Answer.YES], counts[item.pk, Answer.NO]
        item.missing = item.tally.missing(campaign.min_votes, campaign.max_votes) if item.given_grade is None else 0
        if (after := (item.yes, item.no, item.missing)) != before:
            changed.setdefault(after, []).append(item.pk)
    for (yes, no, missing), pks in changed.items():
        Item.objects.filter(pk__in=pks).update(yes=yes, no=no, missing=missing)


@transaction.atomic
def set_excluded(annotator: Annotator, excluded: bool) -> None:
    """Stop or resume counting someone's votes. Pictures that fall short go back in the queue."""
    annotator.excluded = excluded
    annotator.save(update_fields=["excluded"])
    annotator.holds.all().delete()
    for campaign in Campaign.objects.filter(pk__in=annotator.votes.values("item__campaign")).order_by("pk"):
        recount(campaign)
