"""Looking posts up again: counts grow, moderators add labels, and most networks announce no deletion."""

import logging
from collections import defaultdict
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils import timezone

from newsroom.core.text import clean_text
from newsroom.intake.posts import add_posts, stored_key
from newsroom.listening import deletion, hiding, recording
from newsroom.listening.networks import CLIENTS, access_to
from newsroom.models import Arrival, Attachment, Story
from newsroom.models.sources import Kind, Source, Watch
from newsroom.sources.records import PostRecord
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
# A hidden picture is erased once proper answers, with no fault between them, have lacked it for this long in all.
GRACE = timedelta(hours=12)
LATEST_WHILE_HIDDEN = timedelta(hours=1)


def due(network: str) -> QuerySet[Watch]:
    return Watch.objects.filter(network=network, due_at__lte=timezone.now())


def recheck(network: str) -> None:
    groups: dict[tuple[Source | None, str], list[Watch]] = defaultdict(list)
    hidden = Exists(Attachment.objects.filter(post=OuterRef("post")).exclude(hidden_at=None))
    first = due(network).annotate(hidden=hidden).select_related("post__story", "source").order_by("due_at")
    for watch in first[:BATCH_SIZE]:
        closed_at = None if watch.hidden else watch.post.story.closed_at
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

    records = {stored_key(record.key): record for record in found.records}
    by_story: dict[Story, list[Watch]] = defaultdict(list)
    for watch in watches:
        by_story[watch.post.story].append(watch)
    for story, own in by_story.items():
        add_posts(story, [records[watch.post.key] for watch in own if watch.post.key in records])
    absent = _follow(watches, records, {watch.ref for watch in watches if _is_gone(watch, found)}, now)
    with transaction.atomic():
        for watch in watches:
            if since := absent.get(watch.pk):
                wait = min(max((now - since) / 4, SOONEST), LATEST_WHILE_HIDDEN)
            elif watch.ref in found.missing:
                wait = SOONEST
            elif watch.post.story.closed_at:
                wait = timedelta(days=1)
            else:
                wait = min(max((now - watch.created_at) / 4, SOONEST), LATEST)
            Watch.objects.filter(pk=watch.pk).update(checked_at=now, missed=watch.pk in absent, due_at=now + wait)


def _is_gone(watch: Watch, found: Lookup) -> bool:
    young = watch.post.reposts is None and timezone.now() - watch.created_at < TIME_TO_BE_INDEXED
    return watch.ref in found.barred or (watch.ref in found.missing and not (young and watch.network == Kind.BLUESKY))


def _follow(watches: list[Watch], records: dict[str, PostRecord], gone: set[str], now: datetime) -> dict[int, datetime]:
    """Hide, bring back and erase by one proper answer. Returns, for each post that lacks a picture, since when."""
    by_post: dict[int, list[Attachment]] = defaultdict(list)
    rows = Attachment.objects.filter(post__in=[watch.pk for watch in watches])
    for attachment in rows.annotate(key=F("arrival__key"), stack=F("arrival__picture__stack")):
        by_post[attachment.post_id].append(attachment)
    present, absent, since = [], [], {}
    for watch in watches:
        own, record = by_post[watch.pk], records.get(watch.post.key)
        lacking = _removed(own, record) if record else own if watch.ref in gone else []
        present += [attachment.pk for attachment in own if record and attachment not in lacking]
        absent += [attachment.pk for attachment in lacking]
        if lacking:
            since[watch.pk] = max(attachment.hidden_at or now for attachment in lacking)
        if lacking and watch.missed:
            # A listener that was stopped saw nothing meanwhile.
            watched = min(now - watch.checked_at, 2 * LATEST_WHILE_HIDDEN).total_seconds()
            hidden = rows.filter(pk__in=[attachment.pk for attachment in lacking if attachment.hidden_at])
            hidden.update(missing_seconds=F("missing_seconds") + watched)
    hiding.bring_back(rows.filter(pk__in=present))
    hiding.hide(rows.filter(pk__in=absent, hidden_at=None), now + SOONEST)
    deletion.erase(rows.filter(pk__in=absent, missing_seconds__gte=GRACE.total_seconds()))
    return since


def _removed(attachments: list[Any], record: PostRecord) -> list[Attachment]:
    """Those that an edit took out. A server may give the same picture a new address, which is no removal."""
    keys = {Arrival.key_of(image.location) for image in record.images}
    current = [attachment for attachment in attachments if attachment.key in keys]

    def may_have_moved(old: Any) -> bool:
        return any(new.pk > old.pk and (new.stack is None or new.stack == old.stack) for new in current)

    return [attachment for attachment in attachments if attachment not in current and not may_have_moved(attachment)]


def _retry_later(watches: list[Watch], source: Source | None, fault: Refusal) -> None:
    wait = getattr(fault, "retry_after", None) or FAULT_WAIT_SECONDS
    Watch.objects.filter(pk__in=[watch.pk for watch in watches]).update(due_at=in_seconds(wait), missed=False)
    words = clean_text(f"Counts and deletions could not be checked. {fault}")
    log.warning("%s", words)
    if source:
        # A fault that stops new posts matters more, and stays on show.
        Source.objects.filter(pk=source.pk, faults=0).update(last_error=words, last_error_at=timezone.now())
