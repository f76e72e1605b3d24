"""Attaching the photographer's own file."""

from django.db import transaction

from newsroom.models import Copy, Entry, Original, Status, User
from newsroom.models.gallery import Action, Decision
from newsroom.pipeline import entries
from newsroom.pipeline.deciding import deciding
from newsroom.storage import erasing
from newsroom.trust.states import on_screen
from ranking import pictures
from ranking.errors import Refusal
from ranking.locks import exclusive
from ranking.models import Picture, Priority, State


def attach(entry: Entry, by: User, data: bytes, saw: str = "") -> Decision:
    """Make a file the stack's chosen copy, however much more of the scene it shows."""
    picture = _stacked(data)
    try:
        return _attach(entry, by, picture, saw)
    except Refusal:
        discard_unused([picture.pk])
        raise


def discard_unused(picture_ids: list[int]) -> None:
    with exclusive("stacking"), transaction.atomic():
        erasing.release(picture_ids, "It was not attached.")


def _attach(entry: Entry, by: User, picture: Picture, saw: str) -> Decision:
    from ranking import stacking

    with deciding(entry.story, by, Action.ORIGINAL) as edit:
        dossier = on_screen(edit, entry, saw)
        now, base = dossier.entry, dossier.copy
        picture.refresh_from_db()
        if picture.manipulated:
            raise Refusal("That file is marked as manipulated.")
        if picture.stack_id != now.stack_id:
            _refuse_if_known(picture, entry)
            edit.decision.groups = [[base.picture_id], [picture.pk]]
            edit.stacks |= stacking.merge([now.stack_id, picture.stack_id or 0])
        copy = Copy.objects.filter(story=entry.story, picture=picture).first()
        if copy is None:
            edit.add(copy := Copy(story=entry.story, picture=picture, entry=now))
        edit.add(Original(copy=copy, of=None if copy == base else base, by=by))
        edit.pin(now, copy)
        if now.status == Status.PICKED:
            edit.set_status([now.pk], [copy], Status.PICKED)
    return edit.decision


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

    decode(data, 64)  # refuses what is no picture, before anything is stored
    weights.prepare()
    picture = pictures.store(data, Priority.LIVE)
    if picture.state == State.WAITING:
        analyse([picture])
        picture.refresh_from_db()
    if picture.state != State.DONE:
        raise Refusal(picture.reason or "The file could not be analysed. Try again.")
    with exclusive("stacking"):
        entries.refresh(changed := stacking.assign([picture]))
        erasing.drop_empty_stacks(changed)
    return picture
