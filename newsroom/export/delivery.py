"""Which pictures leave the desk, what each says about itself, and the ZIP that holds them."""

import time
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import IO, TYPE_CHECKING, Any

from django.utils.text import slugify

from newsroom.models import Copy, Entry, Post, Status, Story, Verdict
from newsroom.models.deletions import Handout
from newsroom.pipeline import seen, signals
from newsroom.pipeline.entries import refresh
from newsroom.pipeline.verdicts import DISCREDITING
from newsroom.tables.writing import csv_bytes
from newsroom.trust.dossier import Dossier, dossiers, supplier
from ranking.errors import Refusal

if TYPE_CHECKING:
    from newsroom.export.embed import Embedded

MAX_ON_THE_WEB = 500
BATCH_SIZE = 100
MAX_NAMED = 10


def selection(story: Story, top: int | None = None, ids: Collection[int] = (), limit: int | None = None) -> list[Entry]:
    """The entries with these ids, or the top N, or else the shortlist; best first."""
    _catch_up(story)
    entries = Entry.objects.filter(story=story).order_by("-overall", "id")
    if ids:
        entries, absent = entries.filter(pk__in=ids), "Some of these pictures are no longer in the story. Choose again."
    elif top:
        entries = entries.filter(verdict=Verdict.KEPT).exclude(status=Status.REJECTED)[:top]
        absent = "The story has no ranked pictures yet."
    else:
        entries, absent = entries.filter(status=Status.PICKED), "The shortlist is empty. Pick some, or take the top N."
    found = list(entries[: limit + 1] if limit else entries)
    if limit and len(found) > limit:
        raise Refusal(f"A download holds at most {limit} pictures. The export command has no limit.")
    if len(found) < max(len(set(ids)), 1):
        raise (seen.Stale if ids else Refusal)(absent)
    return found


def in_batches(story: Story, entries: Sequence[Entry]) -> Iterator[Dossier]:
    for start in range(0, len(entries), BATCH_SIZE):
        yield from dossiers(story, entries[start : start + BATCH_SIZE])


def _catch_up(story: Story) -> None:
    """No worker need be running, so the entries that editors decided on are brought up to date here."""
    decided = Copy.objects.filter(dirty=True, story=story).exclude(chosen=False, status=Status.UNDECIDED)
    refresh(filter(None, decided.values_list("picture__stack", flat=True)))


def check(story: Story, entries: Sequence[Entry], confirm: bool, saw: Iterable[str]) -> None:
    """Refuse a download that its editor has not agreed to as things now stand."""
    states = seen.read(saw)
    for entry in entries:
        seen.check(entry, states.get(entry.pk))
    if confirm:
        return
    if count := sum(bool(found.obstacle and not found.bar) for found in in_batches(story, entries)):
        subject = (
            "This picture is" if len(entries) == 1 else f"{count} of these pictures {'are' if count > 1 else 'is'}"
        )
        raise Refusal(f"{subject} not cleared. Confirm that you want the download anyway.")


def file_name(story: Story) -> str:
    return slugify(story.name)[:60].strip("-") or "story"


def credited(dossier: Dossier, release: Collection[int] = ()) -> "Embedded":
    """The one way out for a file. `release` has the ids of the entries that may go in spite of their `bar`."""
    from newsroom.export.embed import Notice, embed

    if dossier.bar and dossier.entry.pk not in release:
        raise Refusal(f"{dossier.bar} It goes out only if it is released by name.")
    try:
        data = dossier.picture.read()
    except FileNotFoundError:
        raise Refusal("The picture's file has been deleted.") from None
    result = embed(data, Notice(**_notice(dossier)), anonymous=dossier.anonymous)
    Handout.objects.create(story=dossier.story, picture=dossier.picture, post=dossier.source)
    return result


def _origin(dossier: Dossier) -> tuple[dict[str, Any], Post | None]:
    """The file's own metadata and its post. Someone who is not to be named could be traced by either."""
    return ({}, None) if dossier.anonymous else (dossier.picture.metadata, dossier.source)


def _notice(dossier: Dossier) -> dict[str, str]:
    (own, post), grant, story = _origin(dossier), dossier.grant, dossier.story
    posted = post.created_at if post else None
    taken = own["taken"] if signals.taken_at(own, dossier.entry.posted_at) else ""
    terms = f"NOT CLEARED for publication. {dossier.obstacle}"
    if grant and not dossier.obstacle:
        terms = f'Cleared for the story "{story.name}" only. {grant.terms}'.strip()
    instructions = [
        terms,
        "" if dossier.verification in DISCREDITING else f"Verification: {dossier.verification}.",
        *(f"{flag.label}." for flag in dossier.flags),
        "The date is that of the post." if posted and not taken else "",
        f"Source: {post.url}" if post and post.url else "",
    ]
    # A signed file's caption is the photographer's. An unsigned one's is mostly a camera's name for itself.
    signed_caption = own.get("caption", "") if own.keys() & {"creator", "credit"} else ""
    # A feed says what each of an entry's pictures shows.
    described = post and post.network == "feed" and dossier.stack_data.alts.get((post.pk, dossier.picture.pk))
    return {
        "caption": signed_caption or described or (post.text if post else "") or own.get("caption", story.name),
        "creator": grant.creator if grant and not dossier.anonymous else "",
        "credit": dossier.credit or "Source unknown",
        "source": supplier(post),
        "url": post.url if post else "",
        "date": taken or (posted.isoformat(timespec="seconds") if posted else ""),
        "terms": terms,
        "instructions": " ".join(filter(None, instructions)),
        "event": story.name,
    }


def write_zip(
    story: Story, entries: Sequence[Entry], out: IO[bytes], release: Collection[int] = ()
) -> list[dict[str, Any]]:
    """Write the pictures and their manifest, and return its rows. One that is left out has only its row."""
    rows = []
    with zipfile.ZipFile(out, "w") as archive:
        for number, dossier in enumerate(in_batches(story, entries), 1):
            row = _row(dossier)
            try:
                result = credited(dossier, release)
            except Refusal as refusal:
                row["problem"] = str(refusal)
            else:
                row["file"] = f"{number:03}-{file_name(story)}-{dossier.entry.pk}{result.suffix}"
                row["pixels"] = "untouched" if result.untouched else "converted"
                _add(archive, row["file"], result.data)
            rows.append(row)
        if not any(row["file"] for row in rows):
            causes = [f"Entry {row['entry']}: {row['problem']}" for row in rows[:MAX_NAMED]]
            raise Refusal(" ".join(["No picture could be exported.", *causes]))
        _add(archive, "manifest.csv", csv_bytes(list(rows[0]), (list(row.values()) for row in rows)))
    return rows


def _add(archive: zipfile.ZipFile, name: str, data: bytes) -> None:
    member = zipfile.ZipInfo(name, time.gmtime()[:6])
    member.external_attr = 0o100644 << 16  # by default, only the person who unpacks it could read it
    archive.writestr(member, data)


def _row(dossier: Dossier) -> dict[str, Any]:
    entry, picture, notice, (own, post) = dossier.entry, dossier.picture, _notice(dossier), _origin(dossier)
    return {
        "file": "",
        "cleared": "no" if dossier.obstacle else "yes",
        "permission": dossier.clearance,
        "verification": dossier.verification,
        "warnings": "; ".join(flag.label for flag in dossier.flags),
        "credit": notice["credit"],
        "creator": "; ".join(dict.fromkeys(filter(None, (own.get("creator"), notice["creator"])))),
        "copyright": own.get("copyright"),
        "terms": notice["terms"],
        "caption": notice["caption"],
        "date": notice["date"],
        "author": post and post.author,
        "source_url": post and post.url,
        "posted_at": post and post.created_at,
        "post_text": post and post.text,
        "sensitive": "yes" if entry.sensitive else "no",
        "score": round(entry.score, 4),
        "width": picture.width,
        "height": picture.height,
        "pixels": "",
        "source_sha256": "" if dossier.anonymous else picture.sha256,
        "problem": "",
        "entry": entry.pk,
    }
