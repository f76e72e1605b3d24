"""Deriving entries from copies, posts and stored features. Whatever changes one of those calls `refresh`."""

from collections import Counter
from collections.abc import Collection, Iterable
from datetime import datetime

from django.db import transaction
from django.db.models import Q
from more_itertools import chunked

from newsroom.core.columns import update_columns
from newsroom.core.rows import update_rows
from newsroom.models import Clearance, Copy, Entry, Status, Story
from newsroom.models.visibility import is_sensitive
from newsroom.pipeline import changes, deepening, handouts, relevance, search_index, signals, tallies, verdicts
from newsroom.pipeline.estimates import estimate_entries
from newsroom.pipeline.providers import labels_of
from newsroom.pipeline.scoring import ScoredStack, score_leading
from newsroom.pipeline.stack_data import StackData, load_with_hidden
from ranking import predicting, prepared
from ranking.models import Picture, Stack

STACK_BATCH_SIZE = 200  # keeps each transaction short
MARKS = ("manipulated", "sensitive", "unscreened")
MARKED = Q(manipulated=True) | Q(sensitive=True) | Q(unscreened=True)
DERIVED = [
    field
    for field in Entry._meta.fields
    if field.name not in ("id", "story", "stack", "created_at", "relevance") and not field.generated
]


def refresh(stack_ids: Iterable[int]) -> None:
    """Bring these stacks' entries up to date in every story. Safe to repeat, and inside a transaction."""
    for batch in chunked(sorted(set(stack_ids)), STACK_BATCH_SIZE):
        _refresh_batch(set(batch))


def _refresh_batch(stacks: set[int]) -> None:
    copies = prepared.fetch(
        lambda: Copy.in_stacks(stacks).values_list("story", "entry__stack", "picture__stack", "picture")
    )
    # A copy that has moved leaves its old stack's entry out of date too.
    stacks.update(stack for _, stack, _, _ in copies if stack)
    stories = {story for story, *_ in copies}
    stories.update(prepared.fetch(lambda: Entry.objects.filter(stack__in=stacks).values_list("story", flat=True)))
    for story in prepared.fetch(lambda: Story.objects.filter(pk__in=stories).order_by("pk")):
        predicting.load(story.scored_with or predicting.live_key())  # slow the first time, so not under the lock
        held: dict[int, list[int]] = {stack: [] for stack in stacks}
        for owner, _, stack, picture in copies:
            if owner == story.pk:
                held.setdefault(stack or 0, []).append(picture)
        # The stacks that copies have left or joined change together, or a gallery would show a picture twice.
        moved = {stack for owner, *pair, _ in copies if pair[0] and pair[0] != pair[1] for stack in pair if stack}
        for batch in tallies.batches(story.pk, held):
            with transaction.atomic():
                if locked := Story.locking(story.pk):
                    refresh_story(locked, {*batch, *moved} if moved.intersection(batch) else batch)
    if len(stories) > 1:  # those that came first have not seen what the later ones hold now
        _share_first_sightings(stacks)


def refresh_story(story: Story, stack_ids: Collection[int]) -> None:
    """The work of `refresh` in one story, which the caller has locked."""
    if not story.scored_with:
        story.scored_with = predicting.live_key()
        story.save(update_fields=["scored_with"])
    loaded = load_with_hidden(story, stack_ids)
    stacks = {stack: stack_data for stack, stack_data in loaded.items() if stack_data.copies}
    before = {
        entry.stack_id: entry
        for entry in prepared.fetch(lambda: Entry.objects.filter(story=story, stack__in=stack_ids))
    }
    scored = score_leading(story, stacks, {entry.picture_id for entry in before.values()})
    tallies.keep(story.pk, [stack_data.summary for stack_data in loaded.values()])
    # Marks on a file hold in every story, whichever of its stack's copies each has.
    scenes = dict(prepared.fetch(lambda: Stack.objects.filter(pk__in=stacks).values_list("pk", "scene")))
    marks = prepared.fetch(lambda: Picture.objects.filter(MARKED, stack__in=stacks).values_list("stack", *MARKS))
    fakes = Counter(stack for stack, manipulated, *_ in marks if manipulated)
    sensitive = {stack for stack, _, *veils in marks if any(veils)} | _flagged(story, stacks)
    entries = {stack: _derive(stack_data, scored[stack], fakes[stack]) for stack, stack_data in stacks.items()}
    sent = handouts.review(story, stack_ids, loaded)
    for stack, entry in entries.items():
        entry.stack_id, entry.sensitive = stack, stack in sensitive
        entry.scene = min((still.scene for still in stacks[stack].stills.values()), default=scenes[stack])
        entry.sent = entry.picture_id in sent
    deepening.request(entries.values())
    estimate_entries(story, entries.values())
    _save(before, entries)
    _index_words(entries, stacks, scored)
    relevance.follow(story, [entry.pk for entry in entries.values()])
    _settle_copies(loaded, entries)
    changes.record(story, before, entries)
    if gone := [entry.pk for stack, entry in before.items() if stack not in entries]:
        Entry.objects.filter(pk__in=gone).delete()
    _share_first_sightings(stacks, only=story)


def _flagged(story: Story, stacks: dict[int, StackData]) -> set[int]:
    """The stacks that a post flags as sensitive. This story's posts have been counted, so only others' are read."""
    flagged = {stack for stack, stack_data in stacks.items() if stack_data.summary.totals["sensitive"]}
    others = stacks.keys() - flagged
    shared = prepared.fetch(
        lambda: Copy.in_stacks(others).exclude(story=story).values_list("picture__stack", "picture")
    )
    if one_each := dict(shared).values():
        flagged.update(
            filter(None, Picture.objects.filter(is_sensitive(), pk__in=one_each).values_list("stack", flat=True))
        )
    return flagged


def _save(before: dict[int, Entry], entries: dict[int, Entry]) -> None:
    Entry.objects.bulk_create(entry for stack, entry in entries.items() if stack not in before)
    changed = {}
    for stack in entries.keys() & before.keys():
        entries[stack].pk, new, old = before[stack].pk, vars(entries[stack]), vars(before[stack])
        changed[old["id"]] = {f.name: new[f.attname] for f in DERIVED if new[f.attname] != old[f.attname]}
    update_columns(Entry, changed)


def _index_words(entries: dict[int, Entry], stacks: dict[int, StackData], scored: dict[int, ScoredStack]) -> None:
    bought, texts = labels_of([entry.picture_id for entry in entries.values()]), {}
    for stack, entry in entries.items():
        typed = filter(None, (caption.caption, caption.place)) if (caption := stacks[stack].caption) else ()
        texts[entry.pk] = [*bought.get(entry.picture_id, []), *scored[stack].labels, *typed]
    search_index.index(texts, {entry.pk: stacks[stack].summary.read().vocabulary for stack, entry in entries.items()})


def _settle_copies(stacks: dict[int, StackData], entries: dict[int, Entry]) -> None:
    rows = []
    for stack, stack_data in stacks.items():
        entry = entries[stack].pk if stack in entries else None
        stale = (copy for copy in stack_data.rights.copies if copy.dirty or copy.entry_id != entry)
        rows += [(entry, copy.hidden, False, copy.pk) for copy in stale]
    update_rows(Copy, ["entry", "hidden", "dirty"], rows)


def _derive(stack_data: StackData, scored: ScoredStack, manipulated: int) -> Entry:
    copies, rights = stack_data.copies, stack_data.rights
    summary, earliest = stack_data.summary.read(), stack_data.earliest
    shown, kind = scored.shown, scored.kind
    verdict = verdicts.verdict_of(kind)
    copy, best = (next(copy for copy in copies if copy.picture_id == picture) for picture in (shown, scored.best))
    picture, step = copy.picture, rights.step(copy)
    prediction = scored.predictions[shown]
    reposts, followers, own_posts, copy_posts = stack_data.social(shown)
    doubts = signals.assess([earliest] if earliest else [], [each.picture.metadata for each in copies])
    return Entry(
        story=stack_data.story,
        picture=picture,
        verdict=verdict,
        kind=kind,
        marked=stack_data.marked,
        provisional=scored.provisional,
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
        shares=stack_data.post_count + (reposts or 0),
        network=stack_data.network,
        author=earliest.author if earliest else "",
        file_name=summary.uploads.get(shown, ""),
        timecode=stack_data.stills[shown].timecode if shown in stack_data.stills else "",
        posted_at=stack_data.posted_at,
        first_seen_at=stack_data.posted_at,
        status=rights.status(copy),
        verification=rights.verification(copy),
        permission=step.clearance if step else Clearance.NOT_ASKED,
        permission_step=step.pk if step else 0,
        anonymous=rights.is_anonymous(copy),
        caption_step=stack_data.caption.pk if stack_data.caption else 0,
        crop=copy.crop,
        pinned=copy.chosen or copy.status == Status.PICKED,
        better_copy=best.pk > copy.pk and not scored.objections[scored.best] and copy.pk not in rights.originals,
        manipulated_copies=max(0, manipulated - picture.manipulated),
        conflict=rights.conflict(copy),
        disputed=summary.totals["disputed"],
        repost=doubts.repost,
        agency=doubts.agency or next(iter(summary.first("agencies")), ""),
        ai_generated=doubts.ai_generated,
        taken_at=doubts.taken_at,
    )


def _share_first_sightings(stack_ids: Collection[int], only: Story | None = None) -> None:
    """An old photograph passed off as new shows by when any story first saw it."""
    rows = prepared.fetch(
        lambda: Entry.objects.filter(stack__in=stack_ids).values_list(
            "pk", "story", "stack", "posted_at", "first_seen_at"
        )
    )
    earliest: dict[int, datetime] = {}
    for _, _, stack, posted_at, _ in rows:
        earliest[stack] = min(posted_at, earliest.get(stack, posted_at))
    for pk, story, stack, _, seen in rows:
        if seen != earliest[stack] and (only is None or story == only.pk):
            Entry.objects.filter(pk=pk).update(first_seen_at=earliest[stack])
