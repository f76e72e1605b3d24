"""Recording what an editor found out about the copy on screen: whether it is true, and whether it may be used."""

import re
from datetime import date
from typing import Any

from django.db.models import F
from django.utils import timezone

from newsroom.models import Basis, Clearance, Copy, Entry, Finding, Permission, Proof, User, Verification
from newsroom.models.gallery import Action, Decision
from newsroom.pipeline import enqueueing, seen
from newsroom.pipeline.deciding import Edit, deciding
from newsroom.trust.dossier import ANONYMOUS, Dossier, dossier_of
from ranking.errors import Refusal
from ranking.models import Picture

MAX_PROOF_BYTES = 20 * 2**20
SCREENSHOT = re.compile(rb"(?P<png>\x89PNG)|(?P<jpeg>\xff\xd8\xff)|(?P<webp>RIFF.{4}WEBP)", re.DOTALL)
# What an editor can record.
STEPS = [(state.value, state.label.capitalize()) for state in (*Clearance, *Basis) if state != Clearance.EXPIRED]


def on_screen(edit: Edit, entry: Entry, saw: str, picture: int | None = None, **what: bool) -> Dossier:
    """Of the copy that the editor saw, or of the one that they name."""
    ((now, copy),) = edit.on_screen([entry.pk], seen.read([saw] if saw else []), **what).items()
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
    note: str = "",
    proof: bytes | None = None,
    saw: str = "",
    **conditions: Any,
) -> Decision:
    """Record a step towards permission, or a `Basis` that needs none. `conditions` are those of `grant`."""
    basis = state if state in Basis.values else ""
    values = grant(**conditions) if basis or state == Clearance.GRANTED else {"state": state}
    with deciding(entry.story, by, Action.PERMISSION) as edit:
        dossier = on_screen(edit, entry, saw)
        # Saving a grant again, to add an expiry or a screenshot, must not part it from the answer that it rests on.
        answer = dossier.grant.answer_id if dossier.grant and state == Clearance.GRANTED else None
        asked = None if basis else post_asked(dossier, post)
        step = record(edit, dossier, post_id=asked, basis=basis, note=note, answer_id=answer, **values)
        edit.decision.text = basis or Clearance(state).label.lower()
        if proof:
            edit.add(Proof(permission=step, format=_format_of(proof), file=proof))
    return edit.decision


def grant(
    credit: str = "", creator: str = "", terms: str = "", anonymous: bool = False, expires_on: date | None = None
) -> dict[str, Any]:
    """The values of a step that grants."""
    if expires_on and expires_on < timezone.now().date():
        raise Refusal("The expiry date has passed already.")
    values = {"state": Clearance.GRANTED, "terms": terms, "expires_on": expires_on}
    if anonymous or credit.strip().casefold() == ANONYMOUS.casefold():
        return values | {"anonymous": True, "credit": ANONYMOUS}
    if not credit:
        raise Refusal("Say how the picture is to be credited, or make it anonymous.")
    return values | {"credit": credit, "creator": creator}


def post_asked(dossier: Dossier, post: int | None) -> int | None:
    """The id of the post whose author is asked: this one or, by default, the same as before."""
    carrying = dossier.stack_data.carrying
    if post is None:
        return dossier.asked.pk if dossier.asked and carrying([dossier.asked.pk]) else None
    if not carrying([post]):
        raise Refusal("That post does not carry this picture.")
    return post


def record(edit: Edit, dossier: Dossier, **values: Any) -> Permission:
    """A step by an editor, who has the dossier's refusals before them."""
    overrules = [refusal.pk for refusal in dossier.stack_data.rights.refusals()]
    edit.add(step := Permission(copy=dossier.copy, by=edit.decision.by, overrules=overrules, **values))
    if step.state != Clearance.NOT_ASKED:
        edit.pin(dossier.entry, dossier.copy)
    return step


def expire() -> None:
    """Have the entries whose grants have run out derived again."""
    lapsed = Permission.objects.filter(expires_on__lt=timezone.now().date(), copy__entry__permission_step=F("pk"))
    shown_as_granted = lapsed.filter(copy__entry__permission=Clearance.GRANTED)
    enqueueing.mark_dirty(Copy.objects.filter(pk__in=shown_as_granted.values("copy")))


def _format_of(proof: bytes) -> str:
    if not (found := SCREENSHOT.match(proof)):
        raise Refusal("The proof must be a screenshot in PNG, JPEG or WebP.")
    return str(found.lastgroup)
