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
from newsroom.listening import deletion, hiding, recording, spending
from newsroom.listening.networks import CLIENTS, access_to
from newsroom.models import Arrival, Attachment, Story
from newsroom.models.sources import Kind, Source, Watch
from newsroom.sources import mastodon, x
from newsroom.sources.records import PostRecord
from newsroom.sources.service import Lookup
from ranking import prepared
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
GRACE, DORMANT_GRACE = timedelta(hours=12), timedelta(days=30)
LATEST_WHILE_HIDDEN = timedelta(hours=1)


def due(network: str) -> QuerySet[Watch]:
    return Watch.objects.filter(network=network, due_at__lte=prepared.now())


def is_due(network: str) -> bool:
    return prepared.exists(lambda: due(network))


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
    for (source, server), watches in groups.items():
        # Those that cost nothing go first, since a spent cap stops the rest.
        watches.sort(key=_is_billed)
        try:
            with recording.unexpected_as_transient():
                while watches:
                    if wait := server and mastodon.lookup_wait(server):
                        _put_off(watches, wait)
                        break
                    batch = _affordable(source, watches[:size])
                    _check(network, source, batch)
                    del watches[: len(batch)]
        except Refusal as fault:
            _retry_later(watches, source, fault)


def _put_off(watches: list[Watch], seconds: float) -> None:
    """All of a server's that are due, each by as much, so that they keep their order and none waits for ever."""
    server = watches[0].ref.rpartition(" ")[0]
    delay = in_seconds(seconds) - (watches[0].due_at or timezone.now())
    due(Kind.MASTODON).filter(ref__startswith=f"{server} ").update(due_at=F("due_at") + delay)


def _is_billed(watch: Watch) -> bool:
    """X bills a post once in each UTC day."""
    return watch.network == Kind.X and watch.checked_at.date() < timezone.now().date()


def _affordable(source: Source | None, watches: list[Watch]) -> list[Watch]:
    if not source or not _is_billed(watches[-1]):
        return watches
    if most := sum(not _is_billed(watch) for watch in watches) + spending.for_lookups(source):
        return watches[:most]
    raise Refusal("The cap on posts read from X is reached.")


def _look_up(network: str, source: Source | None, watches: list[Watch]) -> Lookup:
    refs = list(dict.fromkeys(watch.ref for watch in watches))
    access = access_to(network, source.token if source else "")
    if network != Kind.X or not source:
        return CLIENTS[network].look_up(refs, access)
    cost = sum(map(_is_billed, watches))
    found = x.look_up(refs, access, most_edits=max(spending.for_lookups(source) - cost, 0))
    Source.objects.filter(pk=source.pk).update(billed=F("billed") + cost + found.edits)
    return found


def _check(network: str, source: Source | None, watches: list[Watch]) -> None:
    now = timezone.now()
    found = _look_up(network, source, watches)
    records = {stored_key(record.key): record for record in found.records}
    by_story: dict[Story, list[Watch]] = defaultdict(list)
    for watch in watches:
        by_story[watch.post.story].append(watch)
    for story, own in by_story.items():
        add_posts(story, [records[watch.post.key] for watch in own if watch.post.key in records])
    recording.follow_edits(found.records)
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
        if record and record.version < watch.post.version:  # a server that has not heard of the edit
            continue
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
    overdue = rows.filter(pk__in=absent, missing_seconds__gte=GRACE.total_seconds())
    dormant = [watch.pk for watch in watches if watch.dormant]
    deletion.erase(overdue.exclude(post__in=dormant, missing_seconds__lt=DORMANT_GRACE.total_seconds()))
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
