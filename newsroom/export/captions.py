"""A picture's caption, alt text, place and time taken: the draft, and what editors make of it."""

from dataclasses import dataclass, replace
from textwrap import shorten
from typing import Any

from newsroom.export import wording
from newsroom.models import Caption, Entry, Post, User
from newsroom.models.gallery import Action, Decision
from newsroom.pipeline import signals
from newsroom.pipeline.deciding import deciding
from newsroom.trust.dossier import Dossier
from newsroom.trust.states import on_screen

# IPTC's limits, in characters.
MAX_CAPTION, MAX_ALT = 2000, 250
MAX_PLACE = 200


@dataclass(frozen=True)
class Description:
    caption: str
    alt: str = ""
    place: str = ""
    taken: str = ""  # ISO 8601
    dated_by_post: bool = False
    written: bool = False  # an editor has saved its caption
    withheld: Caption | None = None  # written before the picture was anonymous, and so not used


def origin(dossier: Dossier) -> tuple[dict[str, Any], Post | None]:
    """The file's own metadata and its post. Someone who is not to be named could be traced by either."""
    return ({}, None) if dossier.anonymous else (dossier.picture.metadata, dossier.source)


def description_of(dossier: Dossier) -> Description:
    """What the file will carry."""
    drafted, saved = draft(dossier), dossier.stack_data.caption
    if dossier.anonymous and saved and not saved.anonymous:
        return replace(drafted, withheld=saved)
    typed: dict[str, Any] = {name: value for name, value in _typed(dossier).items() if value is not None}
    return replace(
        drafted, **typed, written="caption" in typed, dated_by_post=drafted.dated_by_post and "taken" not in typed
    )


def draft(dossier: Dossier) -> Description:
    if dossier.anonymous:
        return Description(dossier.story.name)
    (own, post), answer = origin(dossier), dossier.answer
    pictures = [copy.picture_id for copy in dossier.stack_data.rights.lineage(dossier.copy)]
    alts = (dossier.stack_data.alt(post, picture) for picture in pictures) if post else ()
    alt = wording.from_file(next(filter(None, alts), ""))
    own_caption = wording.from_file(own.get("caption", ""))
    captions = (
        # A signed file's caption is the photographer's, and a feed says what each of an entry's pictures shows.
        own_caption if own.keys() & {"creator", "credit"} else "",
        alt if post and post.network == "feed" else "",
        wording.from_post(answer.caption) if answer else "",
        wording.from_post(post.text[:MAX_CAPTION]) if post else "",
        own_caption,
        dossier.story.name,
    )
    taken = own["taken"] if signals.taken_at(own, dossier.entry.posted_at) else answer.taken if answer else ""
    posted = post.created_at.isoformat(timespec="seconds") if post and post.created_at and not taken else ""
    return Description(
        caption=next(filter(None, captions))[:MAX_CAPTION],
        alt=shorten(own.get("alt") or alt, MAX_ALT, placeholder="…"),
        place=own.get("place") or (answer.place if answer else ""),
        taken=taken or posted,
        dated_by_post=bool(posted),
    )


def write(entry: Entry, by: User, saw: str = "", **fields: str | None) -> Decision:
    """A field that is not given stays as it is, and None gives it back to the draft."""
    with deciding(entry.story, by, Action.CAPTION) as edit:
        dossier = on_screen(edit, entry, saw, finish=True)
        drafted = draft(dossier)
        values = {} if description_of(dossier).withheld else _typed(dossier)
        for name, value in fields.items():
            # A caption that was saved stays, whatever happens to its post. The rest may still learn from a witness.
            values[name] = None if name != "caption" and value == getattr(drafted, name) else value
        edit.add(Caption(copy=dossier.copy, anonymous=dossier.anonymous, **values))
    return edit.decision


def _typed(dossier: Dossier) -> dict[str, str | None]:
    return {name: getattr(dossier.stack_data.caption, name, None) for name in Caption.FIELDS}
