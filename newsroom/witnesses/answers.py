"""What the desk does with an answer: compare its file, and confirm it or set it aside."""

from dataclasses import dataclass

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from newsroom.models import Entry, Story, User
from newsroom.models.gallery import Action, Decision
from newsroom.models.witnesses import Answer, Reply
from newsroom.pipeline import changes
from newsroom.pipeline.deciding import Edit, deciding
from newsroom.pipeline.seen import Stale
from newsroom.trust import originals, states
from newsroom.trust.dossier import Dossier
from ranking.errors import Refusal
from ranking.models import Picture, State

MIN_SHARED = 0.9  # of the posted copy, which an original must show


@dataclass(frozen=True)
class Match:
    """What an upload is to the posted copy."""

    text: str
    usable: bool = False
    same: bool = False
    better: bool = False


def answers_of(dossier: Dossier) -> QuerySet[Answer]:
    """About any of its copies, latest first."""
    rows = Answer.objects.filter(copy__in=dossier.stack_data.copies)
    return rows.select_related("upload", "copy__picture", "link__post").prefetch_related("steps").order_by("-pk")


def match_of(answer: Answer) -> Match | None:
    upload, posted, found = answer.upload, answer.copy.picture, answer.comparison
    if upload is None or answer.submitted:
        return None
    if upload.state == State.REFUSED:
        return Match(f"Their file cannot be read. {upload.reason}")
    if upload == posted:
        return Match("Their file is the very one on show, which anyone could have saved from the post.", same=True)
    if found is None:
        return Match("Their file is being compared with the posted copy.")
    size = f"Their file, {upload.width:,} × {upload.height:,},"
    if not found["aligned"] or found["shared"] < MIN_SHARED:
        part = "shows only a part of" if found["aligned"] else "does not line up with"
        return Match(f"{size} {part} the posted copy. It may be another picture.", usable=True)
    if regions := found["regions"]:
        return Match(f"{size} differs from the posted copy in {regions} place{'s' * (regions > 1)}.", usable=True)
    if upload.width * upload.height <= posted.width * posted.height:
        return Match(f"{size} is the same picture, but no larger: it could have come from the post.", True, True)
    return Match(f"{size} is the same picture, and larger.", True, True, True)


def uncompared() -> QuerySet[Answer]:
    # A join would read every picture, at each sweep.
    ready = Picture.objects.filter(pk=OuterRef("upload"), state=State.DONE, stacked=True)
    return Answer.objects.filter(Exists(ready), submitted=False, comparison__isnull=True)


def compare_next() -> int:
    answer = uncompared().select_related("upload", "copy__picture").order_by("pk").first()
    if not (answer and answer.upload):
        return 0
    try:
        found = originals.compare_previews(answer.copy.picture, answer.upload)
        comparison = {"aligned": found.aligned, "shared": found.shared, "regions": len(found.regions)}
    except Refusal:
        comparison = {"aligned": False}
    with transaction.atomic():
        if story := Story.locking(answer.copy.story_id):
            Answer.objects.filter(pk=answer.pk).update(comparison=comparison)
            changes.touch(story, list(filter(None, [answer.copy.entry_id])))
    return 1


def confirm(entry: Entry, by: User, answer: int, use_upload: bool = False, saw: str = "") -> Decision:
    """The right person answered, so the file that they answered about is cleared as they asked."""
    with deciding(entry.story, by, Action.PERMISSION, restacks=use_upload) as edit:
        found, dossier = _on_screen(edit, entry, answer, saw)
        if found.reply != Reply.AGREED:
            raise Refusal("That answer gives no permission.")
        if found.copy not in dossier.stack_data.rights.lineage(dossier.copy):
            raise Refusal("That answer is about another copy. Use that copy first.")
        grant = states.grant(found.credit, found.credit, anonymous=found.anonymous)
        states.record(edit, dossier, post_id=found.link.post_id, answer=found, **grant)
        edit.update(Answer.objects.filter(pk=answer), dismissed=False)
        edit.decision.text = "granted"
        if use_upload:
            if not (found.upload and (match := match_of(found)) and match.usable):
                raise Refusal(
                    "That answer has no file that could stand for the picture, or it is still being compared."
                )
            originals.adopt(edit, dossier, found.upload)
    return edit.decision


def dismiss(entry: Entry, by: User, answer: int, saw: str = "") -> Decision:
    """It no longer waits. A refusal that it brought stands until an editor records another step."""
    with deciding(entry.story, by, Action.DISMISS) as edit:
        found, _ = _on_screen(edit, entry, answer, saw)
        if not Answer.unsettled().filter(pk=found.pk).exists():
            raise Stale("That answer has been dealt with already.")
        edit.update(Answer.objects.filter(pk=answer), dismissed=True)
    return edit.decision


def _on_screen(edit: Edit, entry: Entry, answer: int, saw: str) -> tuple[Answer, Dossier]:
    dossier = states.on_screen(edit, entry, saw)
    if (found := answers_of(dossier).filter(pk=answer).first()) is None:
        raise Stale("That answer is not about this picture.")
    return found, dossier
