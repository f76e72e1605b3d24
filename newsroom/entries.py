"""Deriving entries from copies, posts and stored numbers. Whatever changes one of those calls `refresh`."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef

from newsroom import verdicts
from newsroom.gallery import words
from newsroom.holdings import Holding, holdings_of
from newsroom.interest.estimates import estimate_entries
from newsroom.listening.labelling import labels_of
from newsroom.models import Attachment, Copy, Entry, Status, Story, Verdict, Verification
from newsroom.opinions import Opinion, opinions_of
from newsroom.rows import update_rows
from newsroom.trust import signals
from ranking import judging
from ranking.models import Analysis, Picture, Stack

STACKS_AT_ONCE = 200  # keeps each transaction short
DERIVED = [
    field.name
    for field in Entry._meta.fields
    if field.name not in ("id", "story", "stack", "created_at") and not field.generated
]


def refresh(stack_ids: Iterable[int]) -> None:
    """Bring these stacks' entries up to date in every story. Safe to repeat, and inside a transaction."""
    ids = sorted(set(stack_ids))
    for start in range(0, len(ids), STACKS_AT_ONCE):
        stacks = set(ids[start : start + STACKS_AT_ONCE])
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
            judging.load(story.scored_with or judging.live_key())  # slow the first time, so not under the lock
            with transaction.atomic():
                for locked in Story.locking(story.pk):
                    refresh_story(locked, stacks)
        if len(stories) > 1:
            _share_first_sightings(stacks)


def drop_empty(stack_ids: Collection[int]) -> None:
    """Delete the stacks that merging emptied. Call it after `refresh`, under the stacking lock."""
    used = Exists(Picture.objects.filter(stack=OuterRef("pk"))) | Exists(Entry.objects.filter(stack=OuterRef("pk")))
    Stack.objects.filter(pk__in=stack_ids).exclude(used).delete()


def refresh_story(story: Story, stack_ids: Collection[int]) -> None:
    """The work of `refresh` in one story, which the caller has locked."""
    if not story.scored_with:
        story.scored_with = judging.live_key()
        story.save(update_fields=["scored_with"])
    holdings = holdings_of(story, stack_ids)
    existing = {entry.stack_id: entry for entry in Entry.objects.filter(story=story, stack__in=stack_ids)}
    opinions = opinions_of(story, holdings, existing)
    scenes = dict(Stack.objects.filter(pk__in=holdings).values_list("pk", "scene"))
    flagged = _flagged(holdings)
    entries = {
        stack: _derive(story, holding, opinions, stack_id=stack, scene=scenes[stack], **flagged[stack])
        for stack, holding in holdings.items()
    }
    estimate_entries(story, entries.values())
    Entry.objects.bulk_create(
        entries.values(), update_conflicts=True, unique_fields=["story", "stack"], update_fields=DERIVED
    )
    _index_words(entries, holdings)
    placed = [(copy, entries[stack].pk) for stack, holding in holdings.items() for copy in holding.copies]
    update_rows(Copy, ["entry", "dirty"], [(pk, False, c.pk) for c, pk in placed if c.dirty or c.entry_id != pk])
    if emptied := [entry.pk for stack, entry in existing.items() if stack not in holdings]:
        Entry.objects.filter(pk__in=emptied).delete()


def candidates(holding: Holding, opinions: dict[int, Opinion]) -> list[verdicts.Candidate]:
    muted = bool(holding.posts) and all(post.muted for post in holding.posts)
    return [
        verdicts.Candidate(
            copy.picture_id,
            min(copy.picture.width, copy.picture.height),
            copy.picture.merit,
            "muted" if muted else opinions[copy.picture_id].kind,
            copy.override,
            copy.chosen,
        )
        for copy in holding.copies
    ]


def _index_words(entries: dict[int, Entry], holdings: dict[int, Holding]) -> None:
    shown = [entry.picture_id for entry in entries.values()]
    labels = defaultdict(list, labels_of(shown))
    for picture, found in Analysis.objects.filter(pk__in=shown).values_list("pk", "labels"):
        labels[picture] += [label for label, _ in found]
    words.index({entry.pk: [*labels[entry.picture_id], *holdings[stack].texts] for stack, entry in entries.items()})


def _flagged(holdings: dict[int, Holding]) -> dict[int, dict[str, bool]]:
    """Editors' marks and platforms' flags hold for the whole stack, whichever story the marked copy is in."""
    flags: dict[int, dict[str, bool]] = defaultdict(lambda: {"sensitive": False, "manipulated": False})
    marked = Picture.objects.filter(stack__in=holdings).exclude(sensitive=False, manipulated=False)
    for stack, sensitive, manipulated in marked.values_list("stack", "sensitive", "manipulated"):
        flags[stack]["sensitive"] |= sensitive
        flags[stack]["manipulated"] |= manipulated
    warned = Attachment.objects.filter(arrival__picture__stack__in=holdings, post__sensitive=True)
    for stack in warned.values_list("arrival__picture__stack", flat=True):
        flags[stack]["sensitive"] = True
    return flags


def _derive(
    story: Story, holding: Holding, opinions: dict[int, Opinion], sensitive: bool, manipulated: bool, **values: Any
) -> Entry:
    copies, posts = holding.copies, holding.posts
    marked = verdicts.breaks_post_rule(story, posts)
    shown, kind = verdicts.choose(story, candidates(holding, opinions), marked)
    verdict = Verdict.SPAM if kind else Verdict.KEPT
    verification = max((copy.verification for copy in copies), key=Verification.values.index)
    verification = Verification.MANIPULATED if manipulated else verification
    if verification in (Verification.MISCAPTIONED, Verification.MANIPULATED):
        verdict, kind = Verdict.DISCREDITED, verification
    picture = next(copy.picture for copy in copies if copy.picture_id == shown)
    opinion = opinions[shown]
    reposts, followers, own_posts, copy_posts = holding.social(shown)
    doubts = signals.assess(posts, [copy.picture.metadata for copy in copies])
    return Entry(
        story=story,
        picture=picture,
        verdict=verdict,
        kind=kind,
        marked=marked,
        score=opinion.score,
        plain=opinion.plain,
        newsworthy=opinion.newsworthy,
        news=opinion.news,
        faces=opinion.faces,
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
        posted_at=holding.posted_at,
        first_seen_at=holding.posted_at,
        status=max((copy.status for copy in copies), key=Status.values.index),
        verification=verification,
        permission=holding.permission,
        sensitive=sensitive,
        disputed=doubts.disputed,
        repost=doubts.repost,
        agency=doubts.agency,
        ai_generated=doubts.ai_generated,
        taken_at=doubts.taken_at,
        **values,
    )


def _share_first_sightings(stack_ids: Collection[int]) -> None:
    """An old photograph passed off as new shows by when any story first saw it."""
    rows = list(Entry.objects.filter(stack__in=stack_ids).values_list("pk", "stack", "posted_at", "first_seen_at"))
    earliest: dict[int, datetime] = {}
    for _, stack, posted_at, _ in rows:
        earliest[stack] = min(posted_at, earliest.get(stack, posted_at))
    for pk, stack, _, seen in rows:
        if seen != earliest[stack]:
            Entry.objects.filter(pk=pk).update(first_seen_at=earliest[stack])
