"""What an editor decides in the gallery."""

from collections.abc import Collection, Iterable
from itertools import accumulate

from django.db.models import QuerySet

from newsroom.core.text import clean_text
from newsroom.gallery import attention, mentions
from newsroom.models import Copy, Entry, Original, Override, Status, Story, User, Verdict
from newsroom.models.gallery import Action, Decision
from newsroom.pipeline import seen, shortlist
from newsroom.pipeline.deciding import Edit, deciding
from ranking.errors import Refusal
from ranking.models import Picture

MAX_ENTRIES = 1000
MAX_NOTE = 2000
STATUSES = {Action.PICK: Status.PICKED, Action.REJECT: Status.REJECTED, Action.CLEAR: Status.UNDECIDED}
STATUSES[Action.OFF_TOPIC] = Status.REJECTED
ACTIONS = [*STATUSES, Action.NOTE, Action.MOVE, Action.SPAM, Action.RESTORE, Action.VEIL, Action.UNVEIL]
ACTIONS += [Action.CHOOSE, Action.SPLIT, Action.MERGE]


def decide(
    story: Story,
    by: User,
    action: str,
    entry_ids: Collection[int],
    text: str = "",
    picture: int | None = None,
    saw: Iterable[str] = (),
    before: int | None = None,
) -> Decision:
    """`text` is a note's. `picture` is the copy to choose or to split off. `saw` has the entries' `seen`.

    A move on the shortlist goes `before` that entry, or else to the end.
    """
    passed_over = attention.passed_over(story, entry_ids) if action == Action.PICK else []  # needs no lock
    with deciding(story, by, action) as edit:
        edit.decision.passed_over = passed_over
        shown = edit.on_screen(entry_ids, seen.read(saw), status=True)
        copies = Copy.objects.filter(entry__in=entry_ids)
        if action in STATUSES:
            edit.set_status(entry_ids, shown.values(), STATUSES[Action(action)], action == Action.OFF_TOPIC)
        elif action == Action.NOTE:
            edit.decision.text = clean_text(text).strip()
            if not edit.decision.text:
                raise Refusal("The note is empty.")
            mentions.tell(edit)
        elif action == Action.MOVE:
            _move(edit, [entry.pk for entry in shown], before)
        elif action == Action.SPAM:
            edit.update(copies, override=Override.SPAM, status=Status.UNDECIDED)
        elif action == Action.RESTORE:
            _restore(edit, shown, copies)
        elif action in (Action.VEIL, Action.UNVEIL):
            _veil(edit, action == Action.VEIL)
        elif action == Action.MERGE:
            _merge(edit)
        else:
            if len(shown) > 1 or not (copy := copies.filter(picture=picture, hidden=False).first()):
                raise Refusal("Name one entry, and one of its copies.")
            (_choose if action == Action.CHOOSE else _split)(edit, next(iter(shown)), copy)
            edit.decision.copies.add(copy)
    return edit.decision


def entries_of(decision: Decision) -> list[int]:
    """The entries that it concerns, as they are now."""
    return sorted({copy.entry_id for copy in decision.copies.all() if copy.entry_id})


def standing() -> QuerySet[Decision]:
    """Those that have not been undone, latest first."""
    return Decision.objects.filter(undone=None, undoes=None).select_related("by").order_by("-pk")


def _move(edit: Edit, moving: list[int], before: int | None) -> None:
    rows = shortlist.picks(edit.decision.story).values_list("entry__pk", "pk", "position")
    held = {entry: (copy, position or 0) for entry, copy, position in rows}
    rest = [entry for entry in held if entry not in moving]
    if len(rest) + len(moving) != len(held) or before not in (None, *rest):
        raise seen.Stale("A picture is no longer on the shortlist. Look again.")
    at = rest.index(before) if before else len(rest)
    order = [held[entry] for entry in (*rest[:at], *moving, *rest[at:])]
    places = list(accumulate((position for _, position in held.values()), lambda last, own: max(last + 1, own)))
    edit.update_each(Copy, "position", {copy: (old, new) for (copy, old), new in zip(order, places, strict=True)})


def _restore(edit: Edit, shown: dict[Entry, Copy], copies: QuerySet[Copy]) -> None:
    if doubted := next((entry for entry in shown if entry.verdict == Verdict.DISCREDITED), None):
        raise Refusal(f"An editor found a picture {doubted.kind}. Open it, and change its verification.")
    edit.update(copies.filter(pk__in=[copy.pk for copy in shown.values()]), override=Override.KEEP)
    edit.update(copies.filter(override=Override.SPAM), override="")


def _veil(edit: Edit, sensitive: bool) -> None:
    edit.update(Picture.objects.filter(stack__in=edit.stacks), sensitive=sensitive, unscreened=False)
    if not sensitive and not edit.decision.changes:
        raise Refusal("No editor has marked it. A picture whose post warns of it stays blurred until asked for.")


def _choose(edit: Edit, entry: Entry, copy: Copy) -> None:
    """The pick moves with the editor's choice. Verification and permission stay with the file that they are about."""
    if copy.picture.manipulated:
        raise Refusal("That copy is marked as manipulated. Lift the mark first, or split it off.")
    edit.pin(entry, copy)
    edit.set_status([entry.pk], [copy], entry.status)
    if entry.kind == "editor" or copy.override == Override.SPAM:
        edit.update(entry.copies.filter(pk=copy.pk), override=Override.KEEP)


def _merge(edit: Edit) -> None:
    from ranking import stacking

    if len(edit.stacks) < 2:
        raise Refusal("Select at least two pictures to merge.")
    groups: dict[int, list[int]] = {stack: [] for stack in sorted(edit.stacks)}
    for stack, picture in Picture.objects.filter(stack__in=edit.stacks).values_list("stack", "pk"):
        groups[stack].append(picture)
    edit.decision.groups = list(groups.values())
    stacking.merge(edit.stacks)


def _split(edit: Edit, entry: Entry, copy: Copy) -> None:
    """Each decision stays with its own file."""
    from ranking import stacking

    picture = copy.picture
    others = list(Picture.objects.filter(stack=picture.stack_id).exclude(pk=picture.pk).values_list("pk", flat=True))
    if not others:
        raise Refusal("It is the only copy in its stack.")
    if base := entry.copies.filter(pk__in=Original.objects.filter(copy=copy).values("of")).first():
        # An original that was attached by mistake gives back what it took over.
        edit.set_status([entry.pk], [base], entry.status)
        edit.pin(entry, base)
    elif entry.status == Status.REJECTED:
        edit.update(entry.copies.filter(picture=entry.picture_id), status=Status.REJECTED)
    edit.decision.groups = [others, [picture.pk]]
    edit.stacks |= stacking.split(picture)
