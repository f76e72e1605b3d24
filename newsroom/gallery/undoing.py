"""Taking a decision back."""

from typing import Any

from django.db.models import Q

from newsroom.gallery.decisions import standing
from newsroom.models import Caption, Copy, Finding, Original, Permission, Proof, User
from newsroom.models.deletions import Notice
from newsroom.models.gallery import REMARKS, Action, Decision
from newsroom.models.witnesses import Answer, WitnessLink
from newsroom.pipeline.deciding import RESTACKING, deciding
from newsroom.trust.originals import discard_unused
from ranking.errors import Refusal
from ranking.models import Picture

# By the names in `Decision.changes`.
TABLES: dict[str, Any] = {
    model._meta.model_name or "": model
    for model in (Copy, Picture, Finding, Permission, Proof, Original, Caption, Notice, WitnessLink, Answer)
}
IN_EVERY_STORY = (Action.VEIL, Action.UNVEIL, Action.VERIFY, *RESTACKING)


def undo(earlier: Decision, by: User) -> Decision:
    if earlier.action == Action.UNDO:
        raise Refusal("An undo cannot be undone. Make the decision again.")
    if earlier.action == Action.SEND or earlier.by is None:
        raise Refusal("What was sent, by the desk or to it, cannot be taken back.")
    if earlier.by_id != by.pk:
        raise Refusal(f"Only {earlier.by.username} can undo their decision.")
    detached: list[int] = []
    with deciding(
        earlier.story, by, Action.UNDO, restacks=earlier.action in RESTACKING or bool(earlier.groups)
    ) as edit:
        if Decision.objects.filter(undoes=earlier).exists():
            raise Refusal("That has been undone already.")
        edit.decision.undoes = earlier
        edit.decision.copies.set(earlier.copies.all())
        edit.stacks.update(filter(None, earlier.copies.values_list("picture__stack", flat=True)))
        _spare_colleagues(earlier, edit.stacks)
        for table, name, before, after, ids in reversed(earlier.changes):
            rows = TABLES[table].objects.filter(pk__in=ids)
            if name is None and table == "copy":
                # An attached file leaves the story again, unless it has since come by itself.
                rows = rows.exclude(picture__arrivals__story=earlier.story_id)
                detached = list(rows.values_list("picture", flat=True))
            if name is None:  # it added these rows
                rows.delete()
            elif rows.exclude(**{name: after}).exists():
                raise Refusal("A later decision has changed this picture, so nothing was undone.")
            else:
                rows.update(**{name: before})
        if earlier.groups:
            edit.stacks |= _regroup(earlier)
    if detached:
        discard_unused(detached)
    return edit.decision


def _spare_colleagues(earlier: Decision, stacks: set[int]) -> None:
    """A colleague who decided since may have done the same, or built on it."""
    if earlier.action in REMARKS:
        return
    near = Q(story=earlier.story_id) | (Q(action__in=IN_EVERY_STORY) if earlier.action in IN_EVERY_STORY else Q())
    later = standing().filter(near, pk__gt=earlier.pk, copies__picture__stack__in=stacks)
    if theirs := later.exclude(by=earlier.by).exclude(action__in=REMARKS).first():
        raise Refusal(f"{theirs.who} has made a later decision on this picture, so nothing was undone.")


def _regroup(earlier: Decision) -> set[int]:
    from ranking import stacking

    groups = [list(Picture.objects.filter(pk__in=ids, stack__isnull=False).order_by("pk")) for ids in earlier.groups]
    if earlier.action == Action.SPLIT:
        return stacking.merge({group[0].stack_id or 0 for group in groups if group})
    changed: set[int] = set()
    for group in filter(None, groups[1:]):
        changed |= stacking.split(*(picture for picture in group if picture.stack_id == group[0].stack_id))
    return changed
