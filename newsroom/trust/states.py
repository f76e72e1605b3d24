"""Recording what an editor found out about the copy on screen: whether it is true, and whether it may be used."""

from newsroom.models import Clearance, Copy, Entry, Finding, Permission, User, Verification
from newsroom.models.gallery import Action, Decision
from newsroom.pipeline import seen
from newsroom.pipeline.deciding import Edit, deciding
from newsroom.trust.dossier import ANONYMOUS, Dossier, dossier_of
from ranking.errors import Refusal
from ranking.models import Picture


def on_screen(edit: Edit, entry: Entry, saw: str, picture: int | None = None) -> Dossier:
    """Of the copy that the editor saw, or of the one that they name."""
    ((now, copy),) = edit.on_screen([entry.pk], seen.read([saw] if saw else [])).items()
    dossier = dossier_of(now, picture or copy.picture_id)
    edit.decision.copies.add(dossier.copy)
    return dossier


def verify(
    entry: Entry, by: User, state: str, note: str = "", lift: bool = False, picture: int | None = None, saw: str = ""
) -> Decision:
    """The state "manipulated" marks one file in every story, until an editor means to `lift` it."""
    with deciding(entry.story, by, Action.VERIFY) as edit:
        dossier = on_screen(edit, entry, saw, picture)
        copy, manipulated = dossier.copy, state == Verification.MANIPULATED
        everywhere = manipulated or copy.picture.manipulated
        if everywhere and not (manipulated or lift):
            raise Refusal('This file is marked as manipulated in every story. To change that, choose "lift" too.')
        edit.update(Picture.objects.filter(pk=copy.picture_id), manipulated=manipulated)
        own = Copy.objects.filter(pk=copy.pk)
        if manipulated:
            edit.update(own.filter(verification=Verification.VERIFIED), verification=Verification.UNCHECKED)
        elif state == Verification.MISCAPTIONED:
            edit.update(own, verification=state)
        elif copy.picture_id == dossier.entry.picture_id or not everywhere:
            _approve(edit, dossier, state)
        edit.decision.text = state
        edit.add(Finding(story=entry.story, picture=copy.picture, state=state, everywhere=everywhere, note=note, by=by))
    return edit.decision


def _approve(edit: Edit, dossier: Dossier, state: str) -> None:
    """Set "verified" or "unchecked", either of which ends "miscaptioned"."""
    copies = dossier.entry.copies
    edit.update(copies.filter(verification=Verification.MISCAPTIONED), verification=Verification.UNCHECKED)
    if state == Verification.VERIFIED:
        edit.update(copies.filter(pk=dossier.copy.pk), verification=state)
        edit.pin(dossier.entry, dossier.copy)
    else:
        lineage = dossier.stack_data.rights.lineage(dossier.copy)
        edit.update(copies.filter(pk__in=[copy.pk for copy in lineage]), verification=state)


def clear(
    entry: Entry,
    by: User,
    state: str,
    post: int | None = None,
    credit: str = "",
    creator: str = "",
    terms: str = "",
    note: str = "",
    anonymous: bool = False,
    saw: str = "",
) -> Decision:
    """Record a step towards permission. `post` is the one whose author is asked; by default, the same as before."""
    granted: dict[str, object] = {}
    if state == Clearance.GRANTED:
        if anonymous or credit.strip().casefold() == ANONYMOUS.casefold():
            granted = {"anonymous": True, "credit": ANONYMOUS, "terms": terms}
        elif credit:
            granted = {"credit": credit, "creator": creator, "terms": terms}
        else:
            raise Refusal("Say how the picture is to be credited, or make it anonymous.")
    with deciding(entry.story, by, Action.PERMISSION) as edit:
        dossier = on_screen(edit, entry, saw)
        if post is None:
            post = dossier.asked.pk if dossier.asked in dossier.stack_data.posts and dossier.asked else None
        elif all(post != carrying.pk for carrying in dossier.stack_data.posts):
            raise Refusal("That post does not carry this picture.")
        overrules = [refusal.pk for refusal in dossier.stack_data.rights.refusals()]
        edit.decision.text = Clearance(state).label.lower()
        edit.add(
            Permission(copy=dossier.copy, post_id=post, state=state, note=note, by=by, overrules=overrules, **granted)
        )
        if state != Clearance.NOT_ASKED:
            edit.pin(dossier.entry, dossier.copy)
    return edit.decision
