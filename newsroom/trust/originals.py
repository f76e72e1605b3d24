"""Attaching the photographer's own file."""

from typing import TYPE_CHECKING

from django.db import transaction

from newsroom.core.memory import converting
from newsroom.models import Copy, Entry, Original, Status, User
from newsroom.models.gallery import Action, Decision
from newsroom.pipeline import entries
from newsroom.pipeline.deciding import Edit, deciding
from newsroom.storage import erasing
from newsroom.trust.dossier import Dossier
from newsroom.trust.states import on_screen
from ranking import pictures
from ranking.errors import Refusal
from ranking.locks import exclusive
from ranking.models import Picture, Priority, State

if TYPE_CHECKING:
    from ranking.learning.differences import Comparison


def attach(entry: Entry, by: User, data: bytes, saw: str = "") -> Decision:
    """Make a file the stack's chosen copy, however much more of the scene it shows."""
    picture = _stacked(data)
    try:
        with deciding(entry.story, by, Action.ORIGINAL) as edit:
            adopt(edit, on_screen(edit, entry, saw), picture)
    except Refusal:
        discard_unused([picture.pk])
        raise
    return edit.decision


def discard_unused(picture_ids: list[int]) -> None:
    with exclusive("stacking"), transaction.atomic():
        erasing.release(picture_ids, "It was not attached.")


def adopt(edit: Edit, dossier: Dossier, picture: Picture) -> None:
    """The picture must be stacked, and the edit one that may restack."""
    from ranking import stacking

    entry, base = dossier.entry, dossier.copy
    picture.refresh_from_db()
    if picture.manipulated:
        raise Refusal("That file is marked as manipulated.")
    if picture.stack_id != entry.stack_id:
        _refuse_if_known(picture, entry)
        edit.decision.groups = [[base.picture_id], [picture.pk]]
        edit.stacks |= stacking.merge([entry.stack_id, picture.stack_id or 0])
    copy = Copy.objects.filter(story=entry.story, picture=picture).first()
    if copy is None:
        edit.add(copy := Copy(story=entry.story, picture=picture, entry=entry))
    edit.add(Original(copy=copy, of=None if copy == base else base, by_id=edit.decision.by_id or 0))
    edit.pin(entry, copy)
    if entry.status == Status.PICKED:
        edit.set_status([entry.pk], [copy], Status.PICKED)


def compare_previews(first: Picture, second: Picture) -> "Comparison":
    from ranking.learning.differences import compare
    from ranking.vision.decode import decode

    try:
        return compare(*(decode(each.read("preview")).rgb for each in (first, second)))
    except FileNotFoundError:
        raise Refusal("The file of one of these copies is missing.") from None


def _refuse_if_known(picture: Picture, entry: Entry) -> None:
    """Joining the two stacks would hand one picture's checks to the other, in every story."""
    known = Copy.objects.filter(picture__stack=picture.stack_id).select_related("story")
    if known.filter(story=entry.story).exists():
        raise Refusal("That file is another picture in this story. If the two are the same, merge them first.")
    if other := known.first():
        raise Refusal(
            f"That file is another picture, in the story “{other.story}”. "
            "If the two are the same, add the file to this story and merge them first."
        )


def _stacked(data: bytes) -> Picture:
    from ranking import stacking
    from ranking.analysis import analyse
    from ranking.vision import weights
    from ranking.vision.decode import decode

    with converting():
        decode(data, 64)  # refuses what is no picture, before anything is stored
    weights.prepare()
    picture = pictures.store(data, Priority.LIVE)
    if picture.state == State.WAITING:
        with converting():
            analyse([picture])
        picture.refresh_from_db()
    if picture.state != State.DONE:
        raise Refusal(picture.reason or "The file could not be analysed. Try again.")
    with exclusive("stacking"):
        entries.refresh(changed := stacking.assign([picture]))
        erasing.drop_empty_stacks(changed)
    return picture
