"""Storing posts, from any source. Storing one again only updates it."""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from newsroom.core.columns import update_columns
from newsroom.core.text import clean_text
from newsroom.intake.post_filter import PostFilter
from newsroom.models import Arrival, Attachment, Copy, Post, Story
from newsroom.pipeline import enqueueing, signals, tallies
from newsroom.sources.records import PostRecord
from ranking import prepared
from ranking.models import Priority

# The sign comes first, so that the search skips to it.
HASHTAG = re.compile(r"#(?<![\w&/]#)\w")
MENTION = re.compile(r"@(?<![\w/]@)\w")
LINK = re.compile(r"https?://", re.IGNORECASE)
MAX_COUNT = 10**12
CLOCK_SLACK = timedelta(minutes=10)
COUNTS = ("reposts", "followers", "hashtags", "mentions", "links")
CHANGING = ("text", "author", "created_at", "sensitive", "warning", "muted", *COUNTS)
EDITED = ("version", "text", "warning", "url")
COMPARED = tuple({"id", "story", "network", "key", "deleted_at", "doubt", *CHANGING, *EDITED})

Identity = tuple[str, str]
Values = dict[str, Any]  # of a post's columns, which are several times as quick to handle as a model


@transaction.atomic
def add_posts(
    story: Story,
    records: Sequence[PostRecord],
    priority: int = Priority.LIVE,
    files: Mapping[str, str] | None = None,
    source_id: int | None = None,
) -> int:
    """Store up to a few thousand posts, queue their pictures, and return how many were new.

    `files` has the arrival's key for each location that is a file. Every other location is a URL to fetch.
    """
    Story.lock(story.pk)
    latest: dict[Identity, PostRecord] = {}
    for record in records:
        identity = record.network, stored_key(record.key)
        if record.images and record.version >= latest.get(identity, record).version:
            latest[identity] = record
    keys = [key for _, key in latest]
    stored: dict[Identity, Values] = {}
    for post in prepared.fetch(lambda: Post.objects.filter(key__in=keys).values(*COMPARED)):
        identity, own = (post["network"], post["key"]), post["story"] == story.pk
        if post["deleted_at"] or (own and identity in latest and latest[identity].version < post["version"]):
            latest.pop(identity, None)
        elif own:
            stored[identity] = post
    stored = {identity: post for identity, post in stored.items() if identity in latest}
    present = _alts([post["id"] for post in stored.values()])
    arrivals = _arrivals(story, {i.location for record in latest.values() for i in record.images}, priority, files)

    post_filter, horizon, new, changes = PostFilter.of(story), timezone.now() + CLOCK_SLACK, {}, {}
    for identity, record in latest.items():
        values: Values = _values(record, horizon) | {"muted": post_filter.excludes(record)}
        if before := stored.get(identity):
            # What is stored has been read for warnings already.
            unread = [i.alt for i in record.images if present.get((before["id"], arrivals[i.location])) != i.alt]
            unread += [values["text"]] if values["text"] != before["text"] else []
            values["sensitive"] |= _warns(*unread)
            changes[before["id"]] = _changes(before, values)
        else:
            values["sensitive"] |= _warns(values["text"], *(image.alt for image in record.images))
            new[identity] = Post(story_id=story.pk, network=identity[0], key=identity[1], source_id=source_id, **values)

    Post.objects.bulk_create(new.values())
    ids = {identity: stored[identity]["id"] if identity in stored else new[identity].pk for identity in latest}
    alts_of = {(ids[i], arrivals[image.location]): image.alt for i, record in latest.items() for image in record.images}
    added = [pair for pair in alts_of if pair not in present]
    changed = {pk for pk, own in changes.items() if own}
    with tallies.following(
        story.pk, changed | {post for post, _ in added if post in changes}, gaining=False
    ) as followed:
        followed.update(post for post, _ in added)
        update_columns(Post, changes)
        Attachment.objects.bulk_create(
            Attachment(post_id=post, arrival_id=arrival, alt=clean_text(alts_of[post, arrival]))
            for post, arrival in added
        )
        for post_id, arrival in present.keys() & alts_of.keys():
            if "version" in changes[post_id]:
                alt = clean_text(alts_of[post_id, arrival])
                Attachment.objects.filter(post=post_id, arrival=arrival).update(alt=alt)
    affected = {arrival for _, arrival in added} | {arrival for post, arrival in present if post in changed}
    clean = prepared.fetch(
        lambda: copies_behind(story, affected).exclude(dirty=True, failed_at=None).values_list("pk", flat=True)
    )
    enqueueing.mark_dirty(Copy.objects.filter(pk__in=clean))
    return len(new)


def copies_behind(story: Story, arrival_ids: Collection[int]) -> QuerySet[Copy]:
    return Copy.objects.filter(story=story, picture__in=Arrival.pictures_of(arrival_ids))


def stored_key(key: str) -> str:
    return key if len(key) <= 300 and key.isprintable() else Arrival.key_of(key)


def _alts(posts: Collection[int]) -> dict[tuple[int, int], str]:
    """By post and arrival."""
    rows = prepared.fetch(lambda: Attachment.objects.filter(post__in=posts).values_list("post", "arrival", "alt"))
    return {(post, arrival): alt for post, arrival, alt in rows}


def _values(record: PostRecord, horizon: datetime) -> Values:
    text = clean_text(record.text)
    return {
        "text": text,
        "author": clean_text(record.author),
        "author_key": clean_text(record.author_key),
        # It becomes a link on a page, where "javascript:" would run.
        "url": clean_text(record.url) if LINK.match(record.url) else "",
        # A date is a claim, and one in the future is no date at all.
        "created_at": None if record.created_at and record.created_at > horizon else record.created_at,
        "reposts": _count(record.reposts),
        "followers": _count(record.followers),
        "hashtags": len(HASHTAG.findall(text)) if record.hashtags is None else record.hashtags,
        "mentions": len(MENTION.findall(text)) if record.mentions is None else record.mentions,
        "links": len(LINK.findall(text) if "://" in text else ()) if record.links is None else record.links,
        "sensitive": record.sensitive,
        "warning": clean_text(record.warning),
        "is_repost": record.is_repost,
        "doubt": record.doubt,
        "version": record.version,
    }


def _warns(*texts: str) -> bool:
    return any(map(signals.warns, filter(None, texts)))


def _count(count: int | None) -> int | None:
    return None if count is None or count < 0 else min(count, MAX_COUNT)


def _changes(stored: Values, newer: Values) -> Values:
    """A source that does not know a value leaves it alone, and none can take a sensitive flag back."""
    newer["sensitive"] |= stored["sensitive"]
    # Only Bluesky's date is the network's own. Any other could be moved back to claim the picture.
    if stored["created_at"] and stored["network"] != "bluesky":
        newer["created_at"] = None
    names = [name for name in CHANGING if newer[name] not in (None, "", stored[name])]
    # An edit can empty a field, and moderators can withdraw a label.
    names += EDITED if newer["version"] > stored["version"] else ()
    names += ["doubt"] if newer["doubt"] != stored["doubt"] else []
    return {name: newer[name] for name in names}


def _arrivals(story: Story, locations: set[str], priority: int, files: Mapping[str, str] | None) -> dict[str, int]:
    keys = {location: (files or {}).get(location) or Arrival.key_of(location) for location in sorted(locations)}
    wanted = keys.values()
    ids = dict(prepared.fetch(lambda: Arrival.objects.filter(key__in=wanted, story=story).values_list("key", "pk")))
    created = Arrival.objects.bulk_create(
        Arrival(story_id=story.pk, key=key, name=clean_text(location), priority=priority)
        for location, key in keys.items()
        if key not in ids
    )
    if created:
        enqueueing.wake()
    ids.update((arrival.key, arrival.pk) for arrival in created)
    return {location: ids[key] for location, key in keys.items()}
