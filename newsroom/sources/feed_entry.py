"""A feed's entry, in the one shape that RSS, Atom and JSON Feed are brought to."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from newsroom.sources.markup import Markup

# Media RSS roles that say whose a picture is, the most telling first. An editor or a producer is not credited.
ROLES = (
    {"photographer", "photo", "photography", "camera", "camera operator", "videographer"},
    {"", "author", "creator", "artist", "illustrator", "credit"},
    {"owner", "copyright", "copyright holder", "agency", "provider", "source", "publisher", "distribution company"},
)
# The grown-up values of the simple, MPAA and V-chip schemes, and of the older media:adult.
ADULT = {"adult", "r", "nc-17", "x", "tv-ma", "true"}


@dataclass(eq=False)
class Media:
    """A file, or a group, entry or channel around it. What the nearest of them says of the file holds."""

    kind: str  # "content", "thumbnail", "enclosure", "group", "entry" or "channel"
    parent: "Media | None" = None
    address: str = ""
    type: str = ""
    width: int = 0
    height: int = 0
    size: int = 0  # bytes, or bits a second
    # By element, such as "credit": the role and the text of each.
    notes: dict[str, list[tuple[str, str]]] = field(default_factory=dict)

    def outwards(self) -> Iterator["Media"]:
        scope: Media | None = self
        while scope:
            yield scope
            scope = scope.parent

    def texts(self, *elements: str) -> list[str]:
        return [words for element in elements for _, words in self.notes.get(element, [])]

    @property
    def credit(self) -> str:
        for scope in self.outwards():
            for roles in ROLES:
                if names := [name for role, name in scope.notes.get("credit", []) if role in roles]:
                    return ", ".join(dict.fromkeys(names))
        return ""

    @property
    def caption(self) -> str:
        own = [scope for scope in self.outwards() if scope.kind not in ("entry", "channel")]
        return next((words for scope in own for words in scope.texts("description", "title")), "")

    @property
    def adult(self) -> bool:
        ratings = next(filter(None, (scope.texts("rating", "adult") for scope in self.outwards())), [])
        return any(rating.lower() in ADULT for rating in ratings)


@dataclass
class Entry:
    id: str
    link: str
    words: list[str]  # its title, and then its text
    bodies: list[tuple[Markup, str]]  # each with the base that it declares for its addresses, if any
    author: str
    created_at: datetime | None
    tags: tuple[str, ...]
    scope: Media
    files: list[Media]
