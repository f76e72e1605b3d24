"""Writing down what a source brought, and how it fared."""

import logging
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from django.db import Error, transaction
from django.db.models import F
from django.utils import timezone

from newsroom.core.fetcher import TransientError
from newsroom.core.text import clean_text
from newsroom.intake.post_filter import PostFilter
from newsroom.intake.posts import add_posts, stored_key
from newsroom.listening.networks import CLIENTS
from newsroom.models import Post, Story
from newsroom.models.sources import Kind, Source, Watch
from newsroom.sources.keywords import searchable
from newsroom.sources.records import PostRecord
from newsroom.sources.service import Page
from ranking.errors import Refusal
from ranking.models.jobs import in_seconds

log = logging.getLogger(__name__)

FIRST_CHECK_SECONDS = 30  # moderators' labels come within moments
MAX_WAIT_SECONDS = 300


@transaction.atomic
def keep(story: Story, records: Sequence[PostRecord], source: Source | None = None) -> int:
    """Store posts from a network and watch them from now on. Returns how many were new."""
    new = add_posts(story, records, source_id=source.pk if source else None)
    watched = {stored_key(record.key): record for record in records if record.network in CLIENTS}
    stored = Post.objects.filter(key__in=watched, story=story, deleted_at=None).values_list("pk", "key", "network")
    due_at = in_seconds(FIRST_CHECK_SECONDS)
    Watch.objects.bulk_create(
        [
            Watch(post_id=pk, source=source, network=network, ref=watched[key].ref or key, due_at=due_at)
            for pk, key, network in stored
            if network == watched[key].network
        ],
        ignore_conflicts=True,
    )
    follow_edits(records)
    return new


def follow_edits(records: Sequence[PostRecord]) -> None:
    """On X an edit has an id of its own, which is the one to look up from now on."""
    for record in records:
        if record.network == Kind.X and record.version:
            watches = Watch.objects.filter(network=Kind.X, post__key=record.key, post__version__lte=record.version)
            watches.update(ref=record.ref)


@transaction.atomic
def store(source: Source, page: Page) -> bool:
    """Store a page's posts and its cursor together. False if the source has been switched off, and should stop."""
    if not Story.objects.select_for_update(no_key=True).filter(pk=source.story_id):
        return False
    Source.objects.filter(pk=source.pk).update(billed=F("billed") + page.billed)
    row = Source.switched_on().filter(pk=source.pk)
    if not row.exists():
        return False
    post_filter = PostFilter.of(source.story)
    wanted = [record for record in page.records if not source.filtered or post_filter.wants(searchable(record))]
    kept = [record for record in wanted if not post_filter.excludes(record)]
    excluded_count = 0 if page.again else len(wanted) - len(kept)
    row.update(
        cursor=page.cursor,
        posts=F("posts") + keep(source.story, kept, source),
        # A feed shows the same entries each time, so they cannot be added up.
        left_out=excluded_count if source.kind == Kind.FEED else F("left_out") + excluded_count,
        **success(),
    )
    return True


def success(next_in: float = 0) -> dict[str, object]:
    """The values that record a success, for `update`."""
    return {"faults": 0, "last_success_at": timezone.now(), "due_at": in_seconds(next_in)}


def record_fault(source: Source, fault: Refusal, shortest_wait: float = 1) -> None:
    """Wait twice as long after each transient error in a row, or as long as the service asks. Stop at any other."""
    row = Source.objects.filter(pk=source.pk)
    faults = row.values_list("faults", flat=True).first() or 0
    wait = min(shortest_wait * 2 ** min(faults, 10), MAX_WAIT_SECONDS)
    row.update(
        faults=faults + 1,
        failed=not isinstance(fault, TransientError),
        due_at=in_seconds(max(wait, getattr(fault, "retry_after", None) or 0)),
        last_error=clean_text(str(fault)),
        last_error_at=timezone.now(),
    )
    log.warning("%s, in %s: %s", source.name, source.story, fault)


@contextmanager
def unexpected_as_transient() -> Iterator[None]:
    """A reply that nobody foresaw should cost one try, and show on the page."""
    try:
        yield
    except (Refusal, Error):
        raise
    except Exception as error:
        # Without its message, in which a client library may quote a token.
        log.error("%s while listening\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
        raise TransientError(f"The service's reply could not be processed ({type(error).__name__}).") from None
