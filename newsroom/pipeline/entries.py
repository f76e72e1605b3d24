"""Deriving entries from copies, posts and stored features. Whatever changes one of those calls `refresh`."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any

from django.db import transaction

from newsroom.core.rows import update_rows
from newsroom.models import Copy, Entry, Status, Story, Verdict, Verification
from newsroom.models.sensitivity import is_sensitive
from newsroom.pipeline import search_index, signals
from newsroom.pipeline.estimates import estimate_entries
from newsroom.pipeline.providers import labels_of
from newsroom.pipeline.scoring import ScoredStack, score_stacks
from newsroom.pipeline.stack_data import StackData, load_stacks
from ranking import predicting
from ranking.models import Analysis, Picture, Stack

STACK_BATCH_SIZE = 200  # keeps each transaction short
DERIVED = [
    field.name
    for field in Entry._meta.fields
    if field.name not in ("id", "story", "stack", "created_at") and not field.generated
]


def refresh(stack_ids: Iterable[int]) -> None:
    """Bring these stacks' entries up to date in every story. Safe to repeat, and inside a transaction."""
    ids = sorted(set(stack_ids))
    for start in range(0, len(ids), STACK_BATCH_SIZE):
        stacks = set(ids[start : start + STACK_BATCH_SIZE])
        copies = list(
            Copy.objects.filter(picture__in=Picture.objects.filter(stack__in=stacks).values("pk")).values_list(
                "story", "entry__stack"
            )
        )
        # A copy that has moved leaves its old stack's entry out of date too.
        stacks.update(stack for _, stack in copies if stack)
        stories = {story for story, _ in copies} | set(
            Entry.objects.filter(stack__in=stacks).values_list("story", flat=True)
        )
        for story in Story.objects.filter(pk__in=stories).order_by("pk"):
            predicting.load(story.scored_with or predicting.live_key())  # slow the first time, so not under the lock
            with transaction.atomic():
                for locked in Story.locking(story.pk):
                    refresh_story(locked, stacks)
        if len(stories) > 1:  # those that came first have not seen what the later ones hold now
            _share_first_sightings(stacks)


def refresh_story(story: Story, stack_ids: Collection[int]) -> None:
    """The work of `refresh` in one story, which the caller has locked."""
    if not story.scored_with:
        story.scored_with = predicting.live_key()
        story.save(update_fields=["scored_with"])
    stacks = load_stacks(story, stack_ids)
    scored = score_stacks(story, stacks)
    scenes = dict(Stack.objects.filter(pk__in=stacks).values_list("pk", "scene"))
    flagged = _flagged(stacks)
    entries = {
        stack: _derive(story, stack_data, scored[stack], stack_id=stack, scene=scenes[stack], **flagged[stack])
        for stack, stack_data in stacks.items()
    }
    estimate_entries(story, entries.values())
    Entry.objects.bulk_create(
        entries.values(), update_conflicts=True, unique_fields=["story", "stack"], update_fields=DERIVED
    )
    _index_words(entries, stacks)
    placed = [(copy, entries[stack].pk) for stack, stack_data in stacks.items() for copy in stack_data.copies]
    update_rows(Copy, ["entry", "dirty"], [(pk, False, c.pk) for c, pk in placed if c.dirty or c.entry_id != pk])
    Entry.objects.filter(story=story, stack__in=set(stack_ids) - stacks.keys()).delete()
    _share_first_sightings(stacks, only=story)


def _index_words(entries: dict[int, Entry], stacks: dict[int, StackData]) -> None:
    shown = [entry.picture_id for entry in entries.values()]
    labels = defaultdict(list, labels_of(shown))
    for picture, found in Analysis.objects.filter(pk__in=shown).values_list("pk", "labels"):
        labels[picture] += [label for label, _ in found]
    search_index.index(
        {entry.pk: [*labels[entry.picture_id], *stacks[stack].texts] for stack, entry in entries.items()}
    )


def _flagged(stacks: dict[int, StackData]) -> dict[int, dict[str, bool]]:
    """Editors' marks and platforms' flags hold for the whole stack, whichever story the marked copy is in."""
    flags: dict[int, dict[str, bool]] = defaultdict(lambda: {"sensitive": False, "manipulated": False})
    pictures = Picture.objects.filter(stack__in=stacks)
    for stack in pictures.filter(manipulated=True).values_list("stack", flat=True):
        flags[stack]["manipulated"] = True
    # Any one picture answers for its stack.
    firsts = [stack_data.copies[0].picture_id for stack_data in stacks.values()]
    for stack in Picture.objects.filter(is_sensitive(), pk__in=firsts).values_list("stack", flat=True):
        flags[stack]["sensitive"] = True
    return flags


def _derive(
    story: Story, stack_data: StackData, scored: ScoredStack, sensitive: bool, manipulated: bool, **values: Any
) -> Entry:
    copies, posts = stack_data.copies, stack_data.posts
    shown, kind = scored.shown, scored.kind
    verdict = Verdict.SPAM if kind else Verdict.KEPT
    verification = max((copy.verification for copy in copies), key=Verification.values.index)
    verification = Verification.MANIPULATED if manipulated else verification
    if verification in (Verification.MISCAPTIONED, Verification.MANIPULATED):
        verdict, kind = Verdict.DISCREDITED, verification
    picture = next(copy.picture for copy in copies if copy.picture_id == shown)
    prediction = scored.predictions[shown]
    reposts, followers, own_posts, copy_posts = stack_data.social(shown)
    doubts = signals.assess(posts, [copy.picture.metadata for copy in copies])
    return Entry(
        story=story,
        picture=picture,
        verdict=verdict,
        kind=kind,
        marked=stack_data.marked,
        score=prediction.score,
        plain=prediction.plain,
        newsworthy=prediction.newsworthy,
        news=prediction.news,
        faces=prediction.faces,
        copy_count=len(copies),
        width=picture.width,
        height=picture.height,
        reposts=reposts,
        followers=followers,
        posts=own_posts,
        copy_posts=copy_posts,
        shares=len(posts) + (reposts or 0),
        network=posts[0].network if posts else "upload",
        author=posts[0].author if posts else "",
        posted_at=stack_data.posted_at,
        first_seen_at=stack_data.posted_at,
        status=max((copy.status for copy in copies), key=Status.values.index),
        verification=verification,
        permission=stack_data.permission,
        sensitive=sensitive,
        disputed=doubts.disputed,
        repost=doubts.repost,
        agency=doubts.agency,
        ai_generated=doubts.ai_generated,
        taken_at=doubts.taken_at,
        **values,
    )


def _share_first_sightings(stack_ids: Collection[int], only: Story | None = None) -> None:
    """An old photograph passed off as new shows by when any story first saw it."""
    rows = list(
        Entry.objects.filter(stack__in=stack_ids).values_list("pk", "story", "stack", "posted_at", "first_seen_at")
    )
    earliest: dict[int, datetime] = {}
    for _, _, stack, posted_at, _ in rows:
        earliest[stack] = min(posted_at, earliest.get(stack, posted_at))
    for pk, story, stack, _, seen in rows:
        if seen != earliest[stack] and (only is None or story == only.pk):
            Entry.objects.filter(pk=pk).update(first_seen_at=earliest[stack])
