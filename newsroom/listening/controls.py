"""What an editor can do to a story's listening. Pages and the API both call these."""

import re
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from newsroom.core import fetcher
from newsroom.intake.post_filter import PostFilter
from newsroom.intake.posts import stored_key
from newsroom.listening import recording
from newsroom.listening.networks import CLIENTS, access_to
from newsroom.models import Post, Story
from newsroom.models.secrets import Lost
from newsroom.models.sources import Kind, Source, Watch
from newsroom.sources import jetstream, mastodon
from ranking.errors import Refusal

MAX_SOURCES = 50  # in one story
# Where the stream starts for a new or resumed source. Every story waits while the one connection catches up.
STREAM_REACH = timedelta(minutes=10)


class NotAPost(Refusal):
    def __init__(self) -> None:
        super().__init__("That is not a link to a post on Bluesky, Mastodon or X.")


@transaction.atomic
def add_source(story: Story, kind: str, address: str = "", token: str = "", **options: Any) -> Source:
    _must_be_open(Story.lock(story.pk))
    address = _address(kind, address)
    if kind in (Kind.X, Kind.BLUESKY_SEARCH) and not access_to(kind).token:
        raise Refusal(
            f"An admin must first give Photodesk an account on {'X' if kind == Kind.X else 'Bluesky'}, under Services."
        )
    if (kind != Kind.FEED or options.get("filtered")) and not PostFilter.of(story).keywords:
        raise Refusal("Give the story some keywords first.")
    _must_be_new(story.sources.filter(kind=kind), address)
    if story.sources.count() >= MAX_SOURCES:
        raise Refusal(f"A story can have {MAX_SOURCES} sources.")
    # The other kinds are searched by keyword already.
    options["filtered"] = kind == Kind.FEED and options.get("filtered", False)
    source = Source.objects.create(story=story, kind=kind, address=address, token=token, **options)
    if kind == Kind.BLUESKY:
        _catch_up(source)
        if access_to(kind).token and source.reach_back:
            story.sources.get_or_create(kind=Kind.BLUESKY_SEARCH, defaults={"reach_back": source.reach_back})
    return source


def _must_be_new(others: QuerySet[Source], address: str) -> None:
    if address in others.values_list("address", flat=True):
        raise Refusal("The story has this source already.")


def _address(kind: str, typed: str) -> str:
    """A feed's URL, or a Mastodon server's origin from its name, a handle on it or any of its pages."""
    if kind not in (Kind.MASTODON, Kind.FEED):
        return ""
    typed = typed.strip()
    if not typed:
        raise Refusal("Give the feed's address." if kind == Kind.FEED else "Give the Mastodon server's name.")
    address = fetcher.parse(_with_scheme(re.sub(r"^feed:(//)?", "", typed)))
    return address.url if kind == Kind.FEED else f"{address.scheme}://{address.netloc}"


def _with_scheme(typed: str) -> str:
    return typed if "://" in typed else f"https://{typed}"


@transaction.atomic
def change_source(source: Source, values: dict[str, Any]) -> Source:
    """Pause or resume a source, or change its cap, token or lost address. Any change gives a failed one another try."""
    story = Story.lock(source.story_id)
    if "address" in values:
        values = values | {"address": _address(source.kind, values["address"])}
        if values["address"] != source.address and not isinstance(source.address, Lost):
            raise Refusal("A source keeps its address. Add another source.")
        _must_be_new(story.sources.filter(kind=source.kind).exclude(pk=source.pk), values["address"])
    if source.paused:
        _catch_up(source)
    row = Source.objects.filter(pk=source.pk)
    row.update(**values)
    revive(row)
    wake(source.watches.filter(source__paused=False))
    return row.get()


@transaction.atomic
def remove_source(source: Source) -> None:
    """Its posts stay and are still watched, except on X, where no cap would be left to limit the bill."""
    Story.lock(source.story_id)
    source.watches.filter(network=Kind.X).delete()
    source.delete()


def revive(sources: QuerySet[Source]) -> None:
    sources.update(failed=False, faults=0, due_at=timezone.now())


def wake(watches: QuerySet[Watch]) -> None:
    """Take up the paid lookups that a restore put off."""
    watches.filter(network=Kind.X, due_at=None, post__story__closed_at=None).update(due_at=timezone.now())


def _catch_up(source: Source) -> None:
    earliest = jetstream.microseconds(timezone.now() - STREAM_REACH)
    if source.kind == Kind.BLUESKY and source.cursor.get("at", 0) < earliest:
        source.cursor = {"at": earliest}
        source.save(update_fields=["cursor"])


@transaction.atomic
def set_closed(story: Story, closed: bool) -> Story:
    """A closed story takes no more posts from its sources. Its gallery stays."""
    if closed == bool(story.closed_at):
        return story
    story = Story.lock(story.pk)
    story.closed_at = timezone.now() if closed else None
    story.save(update_fields=["closed_at"])
    if not closed:
        for source in story.sources.all():
            _catch_up(source)
        revive(story.sources.all())
        Watch.objects.filter(post__story=story).update(due_at=timezone.now())
    return story


def add_link(story: Story, link: str) -> Post:
    """Add the one post that a link leads to, whatever the story's keywords."""
    _must_be_open(story)
    found = ((name, ref) for name, network in CLIENTS.items() if (ref := network.ref_from_link(link)))
    name, ref = next(found, ("", ""))
    if not name:
        raise NotAPost
    server = ref.rpartition(" ")[0]
    source = next((source for source in story.sources.filter(kind=name) if source.address == server), None)
    if name == Kind.MASTODON and not source and not mastodon.is_server(server):
        raise NotAPost
    lookup = CLIENTS[name].look_up([ref], access_to(name, source.token if source else ""))
    records = [record for record in lookup.records if record.images]
    if not records:
        raise Refusal("That post has no photograph or video, is not public, or has been deleted.")
    # On X it is kept apart from the source, whose cap it would not have been counted against.
    recording.keep(story, records, None if name == Kind.X else source)
    post = story.posts.filter(key=stored_key(records[0].key), network=name, deleted_at=None).first()
    if not post:
        raise Refusal("That post was deleted by its author, and cannot be added again.")
    return post


def _must_be_open(story: Story) -> None:
    if story.closed_at:
        raise Refusal("The story is closed. Reopen it first.")
