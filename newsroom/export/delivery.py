"""Which pictures leave the desk, what each says about itself, and the ZIP that holds them."""

import time
import zipfile
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import IO, TYPE_CHECKING, Any

from django.utils.text import slugify
from more_itertools import chunked

from newsroom.core.memory import converting
from newsroom.export.captions import origin
from newsroom.export.notice import notice_of
from newsroom.models import Copy, Entry, Status, Story, User, Verdict
from newsroom.models.deletions import Handout
from newsroom.pipeline import seen, shortlist
from newsroom.pipeline.entries import refresh
from newsroom.tables.writing import csv_bytes
from newsroom.trust.dossier import Dossier, dossiers
from ranking.errors import Refusal

if TYPE_CHECKING:
    from newsroom.export.embed import Embedded

MAX_ON_THE_WEB = 500
BATCH_SIZE = 100
MAX_NAMED = 10


def selection(story: Story, top: int | None = None, ids: Collection[int] = (), limit: int | None = None) -> list[Entry]:
    """The entries with these ids, or the top N, or else the shortlist. All but the top N follow the shortlist."""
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
        raise Refusal(f"One download or sending holds at most {limit} pictures. The export command has no limit.")
    if len(found) < max(len(set(ids)), 1):
        raise (seen.Stale if ids else Refusal)(absent)
    places = {} if top and not ids else {pk: place for place, pk in enumerate(shortlist.entries(story))}
    return sorted(found, key=lambda entry: places.get(entry.pk, len(places)))


def in_batches(story: Story, entries: Sequence[Entry]) -> Iterator[Dossier]:
    for batch in chunked(entries, BATCH_SIZE):
        yield from dossiers(story, batch)


def _catch_up(story: Story) -> None:
    """No worker need be running, so the entries that editors decided on are brought up to date here."""
    decided = Copy.objects.filter(dirty=True, story=story).exclude(chosen=False, status=Status.UNDECIDED)
    refresh(filter(None, decided.values_list("picture__stack", flat=True)))


def check(story: Story, entries: Sequence[Entry], confirm: bool, saw: Iterable[str]) -> None:
    """Refuse an export that its editor has not agreed to as things now stand."""
    states = seen.read(saw)
    for entry in entries:
        seen.check(entry, states.get(entry.pk), finish=True)
    if confirm:
        return
    if count := sum(bool(found.obstacle and not found.bar) for found in in_batches(story, entries)):
        subject = (
            "This picture is" if len(entries) == 1 else f"{count} of these pictures {'are' if count > 1 else 'is'}"
        )
        raise Refusal(f"{subject} not cleared. Confirm that you want it to go out anyway.")


def file_name(story: Story) -> str:
    return slugify(story.name)[:60].strip("-") or "story"


def stem(dossier: Dossier, number: int | None = None) -> str:
    """A file's name, without its suffix."""
    return f"{f'{number:03}-' if number else ''}{file_name(dossier.story)}-{dossier.entry.pk}"


def credited(dossier: Dossier, release: Collection[int] = ()) -> "Embedded":
    """The one way out for a file. `release` has the ids of the entries that may go in spite of their `bar`."""
    from newsroom.export.embed import embed

    check_released(dossier, release)
    notice, sidecar = notice_of(dossier), dossier.picture.metadata.get("sidecar")
    try:
        with converting():
            return embed(dossier.picture.read(), notice, dossier.anonymous, dossier.crop, sidecar)
    except FileNotFoundError:
        raise Refusal("The picture's file has been deleted.") from None


def check_released(dossier: Dossier, release: Collection[int]) -> None:
    if dossier.bar and dossier.entry.pk not in release:
        raise Refusal(f"{dossier.bar} It goes out only if it is released by name.")


def record_download(dossier: Dossier, by: User | None) -> None:
    Handout.objects.create(
        story=dossier.story, picture=dossier.picture, post=dossier.source, by=by, trouble=dossier.trouble
    )


def write_zip(
    story: Story, entries: Sequence[Entry], out: IO[bytes], release: Collection[int] = (), by: User | None = None
) -> list[dict[str, Any]]:
    """Write the pictures and their manifest, and return its rows. One that is left out has only its row."""
    rows = []
    with zipfile.ZipFile(out, "w") as archive:
        for number, dossier in enumerate(in_batches(story, entries), 1):
            row = row_of(dossier)
            try:
                with converting():
                    row |= _add_picture(archive, dossier, number, release)
            except Refusal as refusal:
                row["problem"] = str(refusal)
            else:
                record_download(dossier, by)
            rows.append(row)
        if not any(row["file"] for row in rows):
            causes = [f"Entry {row['entry']}: {row['problem']}" for row in rows[:MAX_NAMED]]
            raise Refusal(" ".join(["No picture could be exported.", *causes]))
        _add(archive, "manifest.csv", csv_bytes(list(rows[0]), (list(row.values()) for row in rows)))
    return rows


def pixels_of(dossier: Dossier, file: "Embedded") -> str:
    return "untouched" if file.untouched else "cropped" if dossier.crop else "converted"


def _add_picture(archive: zipfile.ZipFile, dossier: Dossier, number: int, release: Collection[int]) -> dict[str, str]:
    """Return what the manifest says of the file."""
    file = credited(dossier, release)
    name = stem(dossier, number) + file.suffix
    _add(archive, name, file.data)
    return {"file": name, "pixels": pixels_of(dossier, file)}


def _add(archive: zipfile.ZipFile, name: str, data: bytes) -> None:
    member = zipfile.ZipInfo(name, time.gmtime()[:6])
    member.external_attr = 0o100644 << 16  # by default, only the person who unpacks it could read it
    archive.writestr(member, data)


def row_of(dossier: Dossier) -> dict[str, Any]:
    """Of the manifest."""
    entry, picture, notice, (_, post) = dossier.entry, dossier.picture, notice_of(dossier), origin(dossier)
    return {
        "file": "",
        "cleared": "no" if dossier.obstacle else "yes",
        "permission": dossier.clearance,
        "verification": dossier.verification,
        "warnings": "; ".join(flag.label for flag in dossier.flags),
        "credit": notice.credit,
        "creator": notice.creator,
        "copyright": notice.copyright,
        "terms": notice.terms,
        "caption": notice.caption,
        "date": notice.date,
        "author": post and post.author,
        "source_url": post and post.url,
        "posted_at": post and post.created_at,
        "post_text": post and post.text,
        "sensitive": "yes" if entry.sensitive else "no",
        "score": round(entry.score, 4),
        "width": dossier.size[0],
        "height": dossier.size[1],
        "pixels": "",
        "source_sha256": "" if dossier.anonymous else picture.sha256,
        "problem": "",
        "entry": entry.pk,
        "alt": notice.alt,
        "place": notice.place,
    }
