"""Bluesky's stream: one connection, matched against every story."""

import time
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from newsroom.core.fetcher import TransientError
from newsroom.intake.post_filter import PostFilter
from newsroom.listening import bookmarks, hiding, recording
from newsroom.listening.networks import access_to
from newsroom.models import Attachment, Post
from newsroom.models.sources import Kind, Source, Watch
from newsroom.sources import bluesky, jetstream, keywords
from newsroom.sources.fields import Json
from newsroom.sources.records import PostRecord
from newsroom.sources.service import Page
from ranking.errors import Refusal
from ranking.models.jobs import in_seconds

# Posts are filled in by batch. A longer wait would make fewer requests, and keep an editor waiting.
BATCH_SECONDS = 0.3
MAX_BATCH = 200
REFRESH_SECONDS = 2  # between two readings of the stories, and two savings of the cursor
# A lookup sooner than this after a deletion could still find the post in a cache, and bring it back.
CONFIRM_SECONDS = 600
CLOCK_SLACK = timedelta(days=1)
GAP = "The listener was away for longer than Bluesky keeps its stream, so some posts were missed."


@dataclass
class Batch:
    """What has been heard and not yet stored."""

    posts: dict[str, PostRecord] = field(default_factory=dict)
    written_at: dict[str, datetime | None] = field(default_factory=dict)
    keys_by_source: dict[Source, set[str]] = field(default_factory=dict)
    deleted_posts: list[str] = field(default_factory=list)
    deleted_authors: dict[str, jetstream.Event] = field(default_factory=dict)
    returned_authors: list[str] = field(default_factory=list)

    @property
    def size(self) -> int:
        return len(self.posts) + len(self.deleted_posts) + len(self.deleted_authors) + len(self.returned_authors)


def sources() -> QuerySet[Source]:
    return Source.switched_on().filter(kind=Kind.BLUESKY)


def listen() -> None:
    """Follow the stream until it fails, nobody wants it, or a new source needs it from an earlier point."""
    try:
        with recording.unexpected_as_transient():
            try:
                _follow()
            except jetstream.UnknownSequence:
                bookmarks.forget_numbers(sources())
                _follow()
    except Refusal as fault:
        # No editor can mend the stream, so it is never given up on.
        transient = fault if isinstance(fault, TransientError) else TransientError(str(fault))
        for source in sources():
            recording.record_fault(source, transient)


def _follow() -> None:
    filters = {source: PostFilter.of(source.story) for source in sources()}
    if not filters:
        return
    place = min((bookmarks.Bookmark.of(source) for source in filters), key=lambda bookmark: bookmark.at)
    batch, stored_at = Batch(), 0.0
    refreshed_at = time.monotonic()
    with closing(jetstream.events(place.start)) as events:
        for event in events:
            bookmarks.note(event)
            if event.gap or place.precedes(event):
                place.advance(event)
                _receive(event, filters, batch)
            now = time.monotonic()
            refresh = now - refreshed_at > REFRESH_SECONDS
            if refresh or batch.size >= MAX_BATCH or (batch.size and now - stored_at > BATCH_SECONDS):
                _store(batch, place.cursor)
                batch, stored_at = Batch(), now
            if refresh:
                current = {source: PostFilter.of(source.story) for source in sources()}
                heard = sources().filter(pk__in=[source.pk for source in filters])
                heard.filter(cursor__at__lt=place.at).update(cursor=place.cursor)
                heard.update(**recording.success())
                if not current or current.keys() - filters.keys():
                    return
                filters, refreshed_at = current, time.monotonic()


def _receive(event: jetstream.Event, filters: dict[Source, PostFilter], batch: Batch) -> None:
    if post := event.post:
        words = keywords.searchable(post)
        for source, post_filter in filters.items():
            # The connection may have gone back for another story's sake.
            if post_filter.wants(words) and bookmarks.Bookmark.of(source).precedes(event):
                batch.posts[post.key], batch.written_at[post.key] = post, event.written_at
                batch.keys_by_source.setdefault(source, set()).add(post.key)
    elif event.deleted_post:
        batch.deleted_posts.append(event.deleted_post)
        batch.posts.pop(event.deleted_post, None)
    elif event.deleted_author:
        batch.deleted_authors[event.deleted_author] = event
        batch.posts = {key: post for key, post in batch.posts.items() if post.author_key != event.deleted_author}
    elif event.returned_author:
        batch.deleted_authors.pop(event.returned_author, None)
        batch.returned_authors.append(event.returned_author)
    elif event.gap:
        sources().update(last_error=GAP, last_error_at=timezone.now())


def _store(batch: Batch, cursor: Json) -> None:
    """Deletions come first, since storing posts moves the cursor past them."""
    _hide(batch)
    if not batch.posts:
        return
    posts = bluesky.fill_in(list(batch.posts.values()), access_to(Kind.BLUESKY))
    for source, keys in batch.keys_by_source.items():
        own = [post for post in posts if post.key in keys and not _is_history(post, batch.written_at[post.key], source)]
        recording.store(source, Page(own, cursor))


def _is_history(post: PostRecord, written_at: datetime | None, source: Source) -> bool:
    """An account's old posts come as new ones when it is resynced, or imports an archive."""
    if not written_at:
        return False
    return min(written_at, post.created_at or written_at) < min(source.since, source.story.created_at - CLOCK_SLACK)


def _hide(batch: Batch) -> None:
    """The stream can be replayed, so it only hides. Lookups then confirm it, or bring the posts back."""
    ours = Post.objects.filter(network=Kind.BLUESKY)
    gone = list(ours.filter(key__in=batch.deleted_posts).values_list("pk", flat=True))
    written = ours.filter(author_key__in=batch.deleted_authors).values_list("pk", "author_key", "created_at")
    # An account that has posted since is alive.
    left = {pk: batch.deleted_authors[did] for pk, did, at in written if _posted_before(at, batch.deleted_authors[did])}
    # A post that was missing already has not gone with its account.
    dormant = [pk for pk, event in left.items() if event.dormant and pk not in gone]
    gone += left
    if gone:
        Watch.objects.filter(post__in=gone).exclude(post__in=dormant).update(dormant=False)
        Watch.objects.filter(post__in=dormant, post__attachments__hidden_at=None).update(dormant=True)
        hiding.hide(Attachment.objects.filter(post__in=gone), in_seconds(CONFIRM_SECONDS))
    if batch.returned_authors:
        returned = Watch.objects.filter(post__in=ours.filter(author_key__in=batch.returned_authors))
        # A lookup may not find them at once, which must not erase them for the time that they were dormant.
        Attachment.objects.filter(post__in=returned.filter(dormant=True).values("post")).update(missing_seconds=0)
        returned.update(due_at=timezone.now(), dormant=False)


def _posted_before(posted_at: datetime | None, event: jetstream.Event) -> bool:
    return not posted_at or jetstream.microseconds(posted_at) <= event.at
