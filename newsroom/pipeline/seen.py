"""A write says what it saw, so that it cannot undo or pass over what a colleague did meanwhile."""

from collections.abc import Iterable
from typing import NamedTuple

from newsroom.models import Clearance, Entry, Status, Verification
from newsroom.models.gallery import REMARKS, Decision
from ranking.errors import Refusal

SEEN = 'The entry\'s "seen", as you read it. If it has changed since, the answer is 409 and says how.'


class Stale(Refusal):
    """The state that a write was meant for has changed."""

    status = 409


class Seen(NamedTuple):
    """An entry as a page showed it. As text, it is the `seen` of pages and of the API."""

    entry: int
    picture: int
    status: str
    verification: str
    permission_step: int
    manipulated_copies: int
    spam: int
    anonymous: int
    caption_step: int
    crop: str

    @classmethod
    def of(cls, entry: Entry) -> "Seen":
        states = entry.status, entry.verification, entry.permission_step, entry.manipulated_copies
        marks = int(entry.kind == "editor"), int(entry.anonymous)
        return cls(entry.pk, entry.picture_id, *states, *marks, entry.caption_step, entry.crop)

    def __str__(self) -> str:
        return ".".join(map(str, self))


def read(texts: Iterable[str]) -> dict[int, Seen]:
    """By entry."""
    kinds = Seen.__annotations__.values()
    try:
        found = [Seen(*(kind(part) for kind, part in zip(kinds, text.split("."), strict=True))) for text in texts]
    except ValueError:
        raise Refusal('Send "seen" just as the entry gave it.') from None
    return {seen.entry: seen for seen in found}


def check(entry: Entry, seen: Seen | None, status: bool = False, finish: bool = False, same_file: bool = True) -> None:
    """Refuse if the entry has changed. Its `status`, and its `finish` of caption and crop, count only if asked for.

    Without `same_file`, the caller acts on the copy that was seen, though a better one has since taken its place.
    """
    if seen is None:
        return
    now = Seen.of(entry)
    permission = Clearance(entry.permission).label.lower()
    changes = {
        f"it is now {Status(now.status).label.lower()}": status and seen.status != now.status,
        f"it is {'now' if now.spam else 'no longer'} marked as spam": seen.spam != now.spam,
        f"it is now {Verification(now.verification).label.lower()}": seen.verification != now.verification,
        f"permission was recorded as {permission}": seen.permission_step != now.permission_step,
        "a copy was marked as manipulated": seen.manipulated_copies < now.manipulated_copies,
        f"it is {'now' if now.anonymous else 'no longer'} anonymous": seen.anonymous != now.anonymous,
        "its caption was changed": finish and seen.caption_step != now.caption_step,
        "its crop was changed": finish and seen.picture == now.picture and seen.crop != now.crop,
        "another copy now stands for it": seen.picture != now.picture and (same_file or entry.pinned),
    }
    if changed := [words for words, differs in changes.items() if differs]:
        raise Stale(f"This picture has changed since you saw it: {', and '.join(changed)}.{_latest(entry)} Look again.")


def _latest(entry: Entry) -> str:
    made = Decision.objects.filter(copies__picture__stack=entry.stack_id).exclude(action__in=REMARKS)
    last = made.select_related("by").order_by("pk").last()
    return f" The last decision on it was by {last.by.username if last.by else 'a witness'}." if last else ""
