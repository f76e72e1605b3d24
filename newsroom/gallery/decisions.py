"""Making and undoing an editor's decisions. They are written on copies and pictures, and entries follow."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import QuerySet

from newsroom.core.text import clean_text
from newsroom.models import Copy, Entry, Override, Status, Story, User, Verdict
from newsroom.models.gallery import Action, Decision
from newsroom.pipeline.changing import changing
from ranking.errors import Refusal
from ranking.models import Picture

MAX_ENTRIES = 1000
MAX_NOTE = 2000
RESTACKING = (Action.SPLIT, Action.MERGE)
STATUSES = {Action.PICK: Status.PICKED, Action.REJECT: Status.REJECTED, Action.CLEAR: Status.UNDECIDED}
TABLES: dict[str, Any] = {"copy": Copy, "picture": Picture}


def decide(
    story: Story, by: User, action: str, entry_ids: Collection[int], text: str = "", picture: int | None = None
) -> Decision:
    """`text` is a note's. `picture` is the copy to choose or to split off."""
    with _deciding(story, by, action) as (decision, stacks):
        chosen = list(Entry.objects.filter(pk__in=entry_ids))
        if len(chosen) < len(set(entry_ids)) or any(entry.story_id != story.pk for entry in chosen):
            raise Refusal("A picture is no longer in this story, or has joined another stack. Reload the page.")
        stacks.update(entry.stack_id for entry in chosen)
        copies = Copy.objects.filter(entry__in=chosen)
        shown = copies.filter(picture__in=[entry.picture_id for entry in chosen])

        if action in STATUSES:
            _set_status(decision, copies, shown, STATUSES[Action(action)])
        elif action == Action.NOTE:
            decision.text = clean_text(text).strip()
            if not decision.text:
                raise Refusal("The note is empty.")
        elif action == Action.SPAM:
            _set(decision, copies, override=Override.SPAM, chosen=False, status=Status.UNDECIDED)
        elif action == Action.RESTORE:
            _restore(decision, chosen, copies, shown)
        elif action in (Action.VEIL, Action.UNVEIL):
            _veil(decision, stacks, action == Action.VEIL)
        elif action == Action.MERGE:
            _merge(decision, stacks)
        else:
            if len(chosen) > 1 or not (copy := copies.filter(picture=picture).first()):
                raise Refusal("Name one entry, and one of its copies.")
            if action == Action.CHOOSE:
                _set(decision, copies.exclude(pk=copy.pk), chosen=False)
                _set(decision, copies.filter(pk=copy.pk), chosen=True)
                _set(decision, copies.filter(pk=copy.pk, override=Override.SPAM), override="")
            else:
                # The status stays with the copy that the editor sees, whichever was on show when it was given.
                _set_status(decision, copies, shown, chosen[0].status)
                stacks.update(_split(decision, copy.picture))
            decision.copies.add(copy)
        decision.copies.add(*shown)
    return decision


def undo(earlier: Decision, by: User) -> Decision:
    if earlier.action == Action.UNDO:
        raise Refusal("An undo cannot be undone. Make the decision again.")
    if earlier.by_id != by.pk:
        raise Refusal(f"Only {earlier.by.username} can undo their decision.")
    with _deciding(earlier.story, by, Action.UNDO, restacks=earlier.action in RESTACKING) as (decision, stacks):
        if Decision.objects.filter(undoes=earlier).exists():
            raise Refusal("That has been undone already.")
        decision.undoes = earlier
        decision.copies.set(earlier.copies.all())
        stacks.update(earlier.copies.values_list("picture__stack", flat=True))
        for table, field, before, after, ids in reversed(earlier.changes):
            rows = TABLES[table].objects.filter(pk__in=ids)
            if rows.exclude(**{field: after}).exists():
                raise Refusal("A later decision has changed this picture, so nothing was undone.")
            rows.update(**{field: before})
        if earlier.groups:
            stacks.update(_regroup(earlier))
    return decision


def entries_of(decision: Decision) -> list[int]:
    """The entries that it concerns, as they are now."""
    return sorted({copy.entry_id for copy in decision.copies.all() if copy.entry_id})


def standing() -> QuerySet[Decision]:
    """Those that have not been undone, latest first."""
    return Decision.objects.filter(undone=None, undoes=None).select_related("by").order_by("-pk")


@contextmanager
def _deciding(story: Story, by: User, action: str, restacks: bool = False) -> Iterator[tuple[Decision, set[int]]]:
    """Yields the decision, and a set for the stacks that it touches. Their entries are then derived again."""
    with changing(story.pk, restacks or action in RESTACKING) as stacks:
        decision = Decision.objects.create(story=story, by=by, action=action)
        yield decision, stacks
        decision.save()


def _set(decision: Decision, rows: QuerySet[Any], **values: Any) -> None:
    for field, after in values.items():
        by_value: dict[Any, list[int]] = {}
        for pk, before in rows.exclude(**{field: after}).values_list("pk", field):
            by_value.setdefault(before, []).append(pk)
        for before, ids in by_value.items():
            rows.model.objects.filter(pk__in=ids).update(**{field: after})
            decision.changes.append([rows.model._meta.model_name, field, before, after, ids])


def _set_status(decision: Decision, copies: QuerySet[Copy], shown: QuerySet[Copy], status: str) -> None:
    _set(decision, copies.exclude(pk__in=shown), status=Status.UNDECIDED)
    _set(decision, shown, status=status)
    if status == Status.PICKED:
        # So that no later model or stricter filter takes a pick off the shortlist.
        _set(decision, shown, override=Override.KEEP)


def _restore(decision: Decision, chosen: list[Entry], copies: QuerySet[Copy], shown: QuerySet[Copy]) -> None:
    if doubted := next((entry for entry in chosen if entry.verdict == Verdict.DISCREDITED), None):
        raise Refusal(f"An editor found a picture {doubted.kind}. Open it, and change its verification.")
    _set(decision, shown, override=Override.KEEP)
    _set(decision, copies.filter(override=Override.SPAM), override="")


def _veil(decision: Decision, stacks: set[int], sensitive: bool) -> None:
    _set(decision, Picture.objects.filter(stack__in=stacks), sensitive=sensitive)
    if not sensitive and not decision.changes:
        raise Refusal("No editor has marked it. A picture that its platform flagged stays blurred until asked for.")


def _merge(decision: Decision, stacks: set[int]) -> None:
    from ranking import stacking

    if len(stacks) < 2:
        raise Refusal("Select at least two pictures to merge.")
    groups: dict[int, list[int]] = {stack: [] for stack in sorted(stacks)}
    for stack, picture in Picture.objects.filter(stack__in=stacks).values_list("stack", "pk"):
        groups[stack].append(picture)
    decision.groups = list(groups.values())
    stacking.merge(stacks)


def _split(decision: Decision, picture: Picture) -> set[int]:
    from ranking import stacking

    others = list(Picture.objects.filter(stack=picture.stack_id).exclude(pk=picture.pk).values_list("pk", flat=True))
    if not others:
        raise Refusal("It is the only copy in its stack.")
    decision.groups = [others, [picture.pk]]
    return stacking.split(picture)


def _regroup(earlier: Decision) -> set[int]:
    from ranking import stacking

    groups = [list(Picture.objects.filter(pk__in=ids, stack__isnull=False).order_by("pk")) for ids in earlier.groups]
    if earlier.action == Action.SPLIT:
        return stacking.merge({group[0].stack_id or 0 for group in groups if group})
    changed: set[int] = set()
    for group in filter(None, groups[1:]):
        changed |= stacking.split(*(picture for picture in group if picture.stack_id == group[0].stack_id))
    return changed
