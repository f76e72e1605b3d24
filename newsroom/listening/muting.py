"""Changing a story's words and muted authors, which also applies to the posts that it holds already."""

from collections import defaultdict
from typing import Any

from django.db import transaction

from newsroom.core.rows import update_rows
from newsroom.intake.post_filter import PostFilter
from newsroom.intake.posts import copies_behind
from newsroom.listening import authors, controls
from newsroom.models import Attachment, Post, Story
from newsroom.models.sources import Brief, Kind, Mute
from newsroom.pipeline import enqueueing, relevance
from newsroom.sources import keywords
from newsroom.sources.records import ImageRecord, PostRecord
from ranking.errors import Refusal

MAX_KEYWORDS = 100


@transaction.atomic
def set_words(story: Story, values: dict[str, str]) -> Brief:
    """`values` has "keywords", "excluded" or both."""
    if any(len(keywords.parse(typed)) > MAX_KEYWORDS for typed in values.values()):
        raise Refusal(f"A story can have {MAX_KEYWORDS} keywords, and as many excluded words.")
    Story.lock(story.pk)
    before = PostFilter.of(story)
    brief, _ = Brief.objects.update_or_create(story=story, defaults=values)
    relevance.outdate(story)
    controls.revive(story.sources.all())
    if keywords.parse(brief.excluded) != before.excluded:
        _apply(story)
    return brief


@transaction.atomic
def start(story: Story, words: dict[str, str], where: dict[str, Any]) -> None:
    """Set the words, and listen where a `StartForm` says."""
    set_words(story, words)
    if where.get("bluesky"):
        controls.add_source(story, Kind.BLUESKY)
    if where.get("mastodon"):
        controls.add_source(story, Kind.MASTODON, where["mastodon"])


@transaction.atomic
def mute(story: Story, author: str, network: str = "") -> Mute:
    """`author` is a handle, the start of one, or a link to a profile or a post."""
    Story.lock(story.pk)
    name, network, key = authors.find(story, author, network)
    muted, _ = Mute.objects.get_or_create(story=story, author=name, network=network, defaults={"author_key": key})
    _apply(story)
    return muted


def posts_silenced(muted: Mute) -> int:
    only = PostFilter((), (), frozenset((muted.network, name) for name in (muted.author, muted.author_key) if name))
    posts = Post.objects.filter(story=muted.story_id, muted=True).values_list("network", "author", "author_key")
    return sum(only.mutes(*post) for post in posts)


@transaction.atomic
def unmute(muted: Mute) -> None:
    story = Story.lock(muted.story_id)
    muted.delete()
    _apply(story)


def _apply(story: Story) -> None:
    post_filter = PostFilter.of(story)
    attached = defaultdict(list)
    for pk, arrival, alt in Attachment.objects.filter(post__story=story).values_list("post", "arrival", "alt"):
        attached[pk].append((arrival, alt))
    changed = []
    for post in story.posts.iterator():
        images = tuple(ImageRecord("", alt) for _, alt in attached[post.pk])
        record = PostRecord(
            post.network, post.key, images, post.text, post.author, post.author_key, warning=post.warning
        )
        if post_filter.excludes(record) != post.muted:
            changed.append((not post.muted, post.pk))
    update_rows(Post, ["muted"], changed)
    for start in range(0, len(changed), 1000):
        arrivals = {arrival for _, pk in changed[start : start + 1000] for arrival, _ in attached[pk]}
        enqueueing.mark_dirty(copies_behind(story, arrivals))
