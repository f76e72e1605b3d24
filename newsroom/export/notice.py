"""What a file that leaves the desk says about itself. Pages, manifests and the file all take it from here."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace

from newsroom.export.captions import description_of, origin
from newsroom.models import Basis
from newsroom.pipeline.verdicts import DISCREDITING
from newsroom.trust.dossier import Dossier, supplier

USES: dict[str, str] = {
    Basis.STAFF: "Staff picture.",
    Basis.AGENCY: "Agency picture, under the desk's agreement with the agency.",
    Basis.HANDOUT: "Handout picture.",
}


@dataclass(frozen=True, slots=True)
class Notice:
    """The first four replace the file's own, even with nothing, unless they are None.

    Any other leaves the file's own value if it is empty, and its creator and copyright always stay.
    """

    caption: str | None = None
    alt: str | None = None
    place: str | None = None
    date: str | None = None  # ISO 8601
    creator: str = ""
    credit: str = ""
    copyright: str = ""
    source: str = ""  # who supplied the picture
    url: str = ""
    terms: str = ""
    instructions: str = ""
    event: str = ""
    source_type: str = ""


def notice_of(dossier: Dossier) -> Notice:
    (own, post), grant, described = origin(dossier), dossier.grant, description_of(dossier)
    terms, still = _terms(dossier), dossier.stack_data.stills.get(dossier.picture.pk)
    instructions = [
        terms,
        f"Frame grab from a video, at {still.timecode}." if still else "",
        "" if dossier.verification in DISCREDITING else f"Verification: {dossier.verification}.",
        *(f"{flag.label}." for flag in dossier.flags),
        "Check the name in this file, whose encoding is unknown." if dossier.unread_name and not grant else "",
        "The date is that of the post." if described.dated_by_post else "",
        f"Source: {post.url}" if post and post.url else "",
    ]
    return Notice(
        caption=None if "caption" in own.get("unsure", ()) and not described.written else described.caption,
        alt=described.alt,
        place=described.place,
        date=described.taken,
        creator=joined(own.get("creator", ""), grant.creator if grant and not dossier.anonymous else ""),
        credit=dossier.credit or ("" if dossier.unread_name else "Source unknown"),
        copyright=own.get("copyright", ""),
        source=supplier(post),
        url=post.url if post else "",
        terms=terms,
        instructions=" ".join(filter(None, instructions)),
        event=dossier.story.name,
        source_type=dossier.picture.metadata.get("source_type", ""),
    )


def joined(*creators: str) -> str:
    return "; ".join(dict.fromkeys(filter(None, "; ".join(creators).split("; "))))


def version_of(dossier: Dossier) -> str:
    """It changes with anything that makes another file, except counts of posts, which change by the minute."""
    doubts = [flag.key for flag in dossier.flags if flag.grave]
    notice = asdict(replace(notice_of(dossier), instructions=""))
    facts = [dossier.picture.sha256, dossier.copy.crop, dossier.anonymous, dossier.verification, doubts, notice]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()


def _terms(dossier: Dossier) -> str:
    grant = dossier.grant
    if dossier.obstacle or not grant:
        return f"NOT CLEARED for publication. {dossier.obstacle}"
    use = USES.get(grant.basis, f'Cleared for the story "{dossier.story.name}" only.')
    expiry = f"Not for use after {grant.expires_on}." if grant.expires_on else ""
    return " ".join(filter(None, (use, expiry, grant.terms)))
