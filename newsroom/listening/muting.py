"""Changing a story's words and muted authors, which also applies to the posts that it holds already."""

from collections import defaultdict
from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from newsroom.core.queue import enqueue
from newsroom.core.rows import update_rows
from newsroom.intake.post_filter import PostFilter, plain_name
from newsroom.intake.posts import copies_behind
from newsroom.listening import authors, controls
from newsroom.models import Attachment, Post, Story
from newsroom.models.sources import Brief, Kind, Mute
from newsroom.pipeline import enqueueing, relevance, silencing, tallies
from newsroom.sources import keywords
from newsroom.sources.records import ImageRecord, PostRecord
from ranking import prepared
from ranking.errors import Refusal

MAX_KEYWORDS = 100
# One transaction changes at most this many posts. A worker's reads several times as many, since few change.
POST_BATCH_SIZE, READ_A_CHANGE = 500, 5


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


def mute(story: Story, author: str, network: str = "") -> Mute:
    """`author` is a handle, the start of one, or a link to a profile or a post."""
    name, network, key = authors.find(story, author, network)
    with transaction.atomic():
        Story.lock(story.pk)
        muted, _ = Mute.objects.get_or_create(story=story, author=name, network=network, defaults={"author_key": key})
        _apply(story)
    return muted


def posts_silenced(muted: Mute) -> int:
    """Whether or not the workers have come to them yet."""
    only = PostFilter((), (), frozenset((muted.network, name) for name in (muted.author, muted.author_key) if name))
    posts = Post.objects.filter(story=muted.story_id)
    # Until then, a post's own flag does not say.
    posts = posts if due().filter(story=muted.story_id).exists() else posts.filter(muted=True)
    names = {muted.author, muted.author_key}
    rows = posts.values_list("network", "author", "author_key")
    return sum(only.mutes(*row) for row in rows.iterator() if row[2] in names or plain_name(row[1]) in names)


@transaction.atomic
def unmute(muted: Mute) -> None:
    story = Story.lock(muted.story_id)
    muted.delete()
    _apply(story)


def due() -> QuerySet[Brief]:
    return Brief.objects.exclude(sifted_to=None)


def sift_next() -> int:
    """Take a step for each story that is due, and return how many they were."""
    stories = list(due().values_list("story", flat=True))
    for pk in stories:
        with transaction.atomic():
            if story := Story.locking(pk):
                _sift(story, READ_A_CHANGE * POST_BATCH_SIZE)
    return len(stories)


def _apply(story: Story) -> None:
    """A small story is done at once, and the workers see to the rest of a large one."""
    Brief.objects.update_or_create(story=story, defaults={"sifted_to": 0})
    if _sift(story, POST_BATCH_SIZE):
        transaction.on_commit(lambda: enqueue("newsroom.tasks.update_muted"))


def _sift(story: Story, size: int) -> bool:
    """The next posts, under the story's lock. Returns whether any are left."""
    sifting = Brief.objects.filter(story=story)
    if (reached := sifting.values_list("sifted_to", flat=True).first()) is None:
        return False
    columns = "pk", "muted", "network", "text", "author", "author_key", "warning"
    posts = list(story.posts.filter(pk__gt=reached).order_by("pk").values_list(*columns)[:size])
    ids, described = [post[0] for post in posts], defaultdict(list)
    for pk, alt in prepared.fetch(
        lambda: Attachment.objects.filter(post__in=ids).exclude(alt="").values_list("post", "alt")
    ):
        described[pk].append(ImageRecord("", alt))
    post_filter, changed = PostFilter.of(story), []
    for pk, muted, network, text, author, author_key, warning in posts:
        images = tuple(described.get(pk, ()))
        if post_filter.excludes(PostRecord(network, "", images, text, author, author_key, warning=warning)) != muted:
            changed.append((not muted, pk))
        reached = pk
        if len(changed) == POST_BATCH_SIZE:
            break
    if changed:
        with tallies.following(story.pk, [pk for _, pk in changed]):
            update_rows(Post, ["muted"], changed)
        muting, lifting = (_arrivals([pk for now, pk in changed if now == way]) for way in (True, False))
        enqueueing.mark_dirty(copies_behind(story, lifting))
        silencing.follow_mutes(story, copies_behind(story, muting))
    more = len(posts) == size or len(changed) == POST_BATCH_SIZE
    sifting.update(sifted_to=reached if more else None)
    return more


def _arrivals(posts: list[int]) -> set[int]:
    return set(Attachment.objects.filter(post__in=posts).values_list("arrival", flat=True))
