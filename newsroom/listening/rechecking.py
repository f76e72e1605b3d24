"""Looking posts up again: counts grow, moderators add labels, and most networks announce no deletion."""

import logging
from collections import defaultdict
from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from newsroom.core.text import clean_text
from newsroom.intake.posts import add_posts, stored_key
from newsroom.listening import deletion, recording
from newsroom.listening.networks import CLIENTS, access_to
from newsroom.models import Post, Story
from newsroom.models.sources import Kind, Source, Watch
from newsroom.sources.service import Lookup
from ranking.errors import Refusal
from ranking.models.jobs import in_seconds

log = logging.getLogger(__name__)

BATCH_SIZE = 500
SOONEST, LATEST = timedelta(minutes=1), timedelta(hours=6)
# After a story is closed, its posts are still checked daily for this long, where that is free.
AFTER_CLOSING = timedelta(days=30)
# Bluesky's index can run well behind its stream when news breaks.
TIME_TO_BE_INDEXED = timedelta(hours=1)
FAULT_WAIT_SECONDS = 300


def due(network: str) -> QuerySet[Watch]:
    return Watch.objects.filter(network=network, due_at__lte=timezone.now())


def recheck(network: str) -> None:
    groups: dict[tuple[Source | None, str], list[Watch]] = defaultdict(list)
    for watch in due(network).select_related("post__story", "source").order_by("due_at")[:BATCH_SIZE]:
        closed_at = watch.post.story.closed_at
        if closed_at and (network == Kind.X or timezone.now() - closed_at > AFTER_CLOSING):
            Watch.objects.filter(pk=watch.pk).update(due_at=None)
        else:
            server = watch.ref.rpartition(" ")[0]  # only Mastodon's refs have one
            groups[watch.source, server].append(watch)
    size = CLIENTS[network].BATCH
    for (source, _), watches in groups.items():
        try:
            with recording.unexpected_as_transient():
                while watches:
                    _check(network, source, watches[:size])
                    del watches[:size]
        except Refusal as fault:
            _retry_later(watches, source, fault)


def _check(network: str, source: Source | None, watches: list[Watch]) -> None:
    now = timezone.now()
    # X bills a post once in each UTC day.
    cost = sum(watch.checked_at.date() < now.date() for watch in watches) if network == Kind.X else 0
    payer = Source.objects.filter(pk=source.pk if source else 0)
    if cost and payer.filter(billed__gt=F("cap") - cost).exists():
        raise Refusal("The cap on posts read from X is reached.")
    refs = list(dict.fromkeys(watch.ref for watch in watches))
    found = CLIENTS[network].look_up(refs, access_to(network, source.token if source else ""))
    payer.update(billed=F("billed") + cost)

    deletion.withdraw(Post.objects.filter(pk__in=[watch.pk for watch in watches if _is_gone(watch, found)]))
    records = {stored_key(record.key): record for record in found.records}
    by_story: dict[Story, list[Watch]] = defaultdict(list)
    for watch in watches:
        by_story[watch.post.story].append(watch)
    for story, own in by_story.items():
        with transaction.atomic():
            add_posts(story, [records[watch.post.key] for watch in own if watch.post.key in records])
            for watch in own:
                missed = watch.ref in found.missing
                wait = timedelta(days=1) if story.closed_at else min(max((now - watch.created_at) / 4, SOONEST), LATEST)
                due_at = now + (SOONEST if missed else wait)
                Watch.objects.filter(pk=watch.pk).update(checked_at=now, missed=missed, due_at=due_at)


def _is_gone(watch: Watch, found: Lookup) -> bool:
    """Removal cannot be undone, so a post must be missed twice in a row."""
    indexed = watch.post.reposts is not None or timezone.now() - watch.created_at > TIME_TO_BE_INDEXED
    return watch.ref in found.barred or (watch.ref in found.missing and watch.missed and indexed)


def _retry_later(watches: list[Watch], source: Source | None, fault: Refusal) -> None:
    wait = getattr(fault, "retry_after", None) or FAULT_WAIT_SECONDS
    Watch.objects.filter(pk__in=[watch.pk for watch in watches]).update(due_at=in_seconds(wait))
    words = clean_text(f"Counts and deletions could not be checked. {fault}")
    log.warning("%s", words)
    if source:
        # A fault that stops new posts matters more, and stays on show.
        Source.objects.filter(pk=source.pk, faults=0).update(last_error=words, last_error_at=timezone.now())
