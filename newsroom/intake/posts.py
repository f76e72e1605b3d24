"""Storing posts, from any source. Storing one again only updates it."""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from newsroom.core.text import clean_text
from newsroom.intake.post_filter import PostFilter
from newsroom.models import Arrival, Attachment, Copy, Post, Story
from newsroom.pipeline import enqueueing, signals
from newsroom.sources.records import PostRecord
from ranking.models import Priority

HASHTAG = re.compile(r"(?<![\w&/])#\w")
MENTION = re.compile(r"(?<![\w/])@\w")
LINK = re.compile(r"https?://", re.IGNORECASE)
MAX_COUNT = 10**12
CLOCK_SLACK = timedelta(minutes=10)
COUNTS = ("reposts", "followers", "hashtags", "mentions", "links")
CHANGING = ("text", "author", "created_at", "sensitive", "warning", "muted", *COUNTS)
EDITED = ("version", "text", "warning", "url")

Identity = tuple[str, str]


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
    known = list(Post.objects.filter(key__in=[key for _, key in latest]))
    for post in known:
        identity = post.network, post.key
        outdated = post.story_id == story.pk and identity in latest and latest[identity].version < post.version
        if post.deleted_at or outdated:
            latest.pop(identity, None)
    stored = {(post.network, post.key): post for post in known if post.story_id == story.pk}
    post_filter = PostFilter.of(story)
    posts = {i: _post(story, i, record, post_filter.excludes(record), source_id) for i, record in latest.items()}

    edited = {stored[i].pk for i, post in posts.items() if i in stored and post.version > stored[i].version}
    changed = [stored[i] for i, post in posts.items() if i in stored and _update(stored[i], post)]
    Post.objects.bulk_update(changed, sorted({*CHANGING, *EDITED, "doubt"}), batch_size=50)
    new = Post.objects.bulk_create(post for identity, post in posts.items() if identity not in stored)

    arrivals = _arrivals(story, {i.location for record in latest.values() for i in record.images}, priority, files)
    attached = Attachment.objects.filter(post__in=[post.pk for post in stored.values()])
    present = set(attached.values_list("post", "arrival"))
    attachments = {
        ((stored.get(identity) or posts[identity]).pk, arrivals[image.location]): image.alt
        for identity, record in latest.items()
        for image in record.images
    }
    added = Attachment.objects.bulk_create(
        Attachment(post_id=post, arrival_id=arrival, alt=clean_text(alt))
        for (post, arrival), alt in attachments.items()
        if (post, arrival) not in present
    )
    for post_id, arrival in present & attachments.keys():
        if post_id in edited:
            attached.filter(post=post_id, arrival=arrival).update(alt=clean_text(attachments[post_id, arrival]))
    changed_ids = {post.pk for post in changed}
    affected = {a.arrival_id for a in added} | {arrival for post, arrival in present if post in changed_ids}
    enqueueing.mark_dirty(copies_behind(story, affected))
    return len(new)


def copies_behind(story: Story, arrival_ids: Collection[int]) -> QuerySet[Copy]:
    return Copy.objects.filter(story=story, picture__in=Arrival.pictures_of(arrival_ids))


def stored_key(key: str) -> str:
    return key if len(key) <= 300 and key.isprintable() else Arrival.key_of(key)


def _post(story: Story, identity: Identity, record: PostRecord, muted: bool, source_id: int | None) -> Post:
    text = clean_text(record.text)
    return Post(
        story_id=story.pk,
        network=identity[0],
        key=identity[1],
        text=text,
        author=clean_text(record.author),
        author_key=clean_text(record.author_key),
        # It becomes a link on a page, where "javascript:" would run.
        url=clean_text(record.url) if LINK.match(record.url) else "",
        created_at=_believable(record.created_at),
        reposts=_count(record.reposts),
        followers=_count(record.followers),
        hashtags=len(HASHTAG.findall(text)) if record.hashtags is None else record.hashtags,
        mentions=len(MENTION.findall(text)) if record.mentions is None else record.mentions,
        links=len(LINK.findall(text)) if record.links is None else record.links,
        sensitive=record.sensitive or any(map(signals.warns, (text, *(image.alt for image in record.images)))),
        warning=clean_text(record.warning),
        is_repost=record.is_repost,
        muted=muted,
        doubt=record.doubt,
        version=record.version,
        source_id=source_id,
    )


def _believable(moment: datetime | None) -> datetime | None:
    """A date is a claim, and one in the future is no date at all."""
    return None if moment and moment > timezone.now() + CLOCK_SLACK else moment


def _count(count: int | None) -> int | None:
    return None if count is None or count < 0 else min(count, MAX_COUNT)


def _update(stored: Post, newer: Post) -> bool:
    """A source that does not know a value leaves it alone, and none can take a sensitive flag back."""
    newer.sensitive |= stored.sensitive
    # Only Bluesky's date is the network's own. Any other could be moved back to claim the picture.
    if stored.created_at and stored.network != "bluesky":
        newer.created_at = None
    changes = [name for name in CHANGING if getattr(newer, name) not in (None, "", getattr(stored, name))]
    # An edit can empty a field, and moderators can withdraw a label.
    changes += EDITED if newer.version > stored.version else ()
    changes += ["doubt"] if newer.doubt != stored.doubt else []
    for name in changes:
        setattr(stored, name, getattr(newer, name))
    return bool(changes)


def _arrivals(story: Story, locations: set[str], priority: int, files: Mapping[str, str] | None) -> dict[str, int]:
    keys = {location: (files or {}).get(location) or Arrival.key_of(location) for location in sorted(locations)}
    ids = dict(Arrival.objects.filter(key__in=keys.values(), story=story).values_list("key", "pk"))
    created = Arrival.objects.bulk_create(
        Arrival(story_id=story.pk, key=key, name=clean_text(location), priority=priority)
        for location, key in keys.items()
        if key not in ids
    )
    if created:
        enqueueing.wake()
    ids.update((arrival.key, arrival.pk) for arrival in created)
    return {location: ids[key] for location, key in keys.items()}
