"""The sorts and filters. The page's controls, the API's parameters and the query all come from these tables."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import F, Q
from django.db.models.functions import Now

from newsroom.models import Clearance, Status, Story, Verdict, Verification
from newsroom.trust.warnings import DOUBTED, NOT_PASSED_ON

NEWSWORTHY = Q(news=True)
ESTIMATED = Q(interest__isnull=False)
SOURCE_NAMES = {
    "bluesky": "Bluesky",
    "mastodon": "Mastodon",
    "x": "X",
    "feed": "Feed",
    "file": "Post file",
    "link": "Link",
    "upload": "Upload",
    "reader": "Readers",
}


@dataclass(frozen=True)
class Sort:
    label: str
    column: str  # of Entry, highest first
    only: Q = Q()
    folds: bool = True


# A bound that every entry meets leads SQLite to a generated column's index, which it takes for no better than others.
SORTS = {
    "best": Sort("Best", "overall", Q(overall__gte=0)),
    "quality": Sort("News quality", "score"),
    "plain": Sort("News quality, without social signals", "plain"),
    "recent": Sort("Best recent", "recency", Q(recency__gt=-1e9)),
    "newest": Sort("Newest", "posted_at", folds=False),
    "shared": Sort("Most shared", "shares"),
    "interest": Sort("Reader interest", "interest", ESTIMATED),
    "interest_news": Sort("Interest among news quality", "interest", ESTIMATED & NEWSWORTHY),
}


def sorts_of(story: Story | None) -> dict[str, Sort]:
    estimated = story and story.shows_interest
    return {key: sort for key, sort in SORTS.items() if estimated or sort.column != "interest"}


def sort_in_force(story: Story | None, key: str) -> str:
    """Estimates can end while an address still asks for them, and its list must not go empty."""
    possible = key in sorts_of(story) or (not story and Story.objects.filter(shows_interest=True).exists())
    return key if possible else "best"


@dataclass(frozen=True)
class Filter:
    """A filter. Each column that it tests belongs in `entries.FILTERED`, or a rare value is slow to find."""

    label: str
    unset: str
    options: dict[str, tuple[str, Q]]
    otherwise: Q = Q()

    def condition(self, value: str | None) -> Q:
        return self.options[value][1] if value else self.otherwise


def _within(hours: int) -> Q:
    return Q(posted_at__gte=Now() - timedelta(hours=hours))


FILTERS = {
    "within": Filter(
        "First posted",
        "Any time",
        {
            "15m": ("Last 15 minutes", Q(posted_at__gte=Now() - timedelta(minutes=15))),
            "1h": ("Last hour", _within(1)),
            "6h": ("Last 6 hours", _within(6)),
            "24h": ("Last 24 hours", _within(24)),
            "7d": ("Last 7 days", _within(7 * 24)),
        },
    ),
    "source": Filter(
        "First seen on", "Any source", {key: (name, Q(network=key)) for key, name in SOURCE_NAMES.items()}
    ),
    "orientation": Filter(
        "Orientation",
        "Any shape",
        {
            "landscape": ("Landscape", Q(width__gt=F("height"))),
            "portrait": ("Portrait", Q(width__lt=F("height"))),
            "square": ("Square", Q(width=F("height"))),
        },
    ),
    "size": Filter(
        "Least resolution, on the longer side",
        "Any size",
        {
            str(side): (f"{side:,} px or more", Q(width__gte=side) | Q(height__gte=side))
            for side in (600, 1000, 1600, 2000, 3000, 4000)
        },
    ),
    "faces": Filter(
        "Faces",
        "Faces or not",
        {
            "none": ("No faces", Q(faces=0)),
            "some": ("With faces", Q(faces__gte=1)),
            "one": ("One face", Q(faces=1)),
            "group": ("Three or more", Q(faces__gte=3)),
        },
    ),
    "quality": Filter(
        "Predicted news quality",
        "Any quality",
        {"news": ("Predicted news quality", NEWSWORTHY), "below": ("Below news quality", Q(news=False))},
    ),
    "origin": Filter("Origin", "Any origin", {"eyewitness": ("Hide reposts, agency and AI", NOT_PASSED_ON)}),
    "warnings": Filter(
        "Warnings",
        "Warnings or not",
        {"none": ("No doubts raised", ~DOUBTED), "some": ("Doubts raised", DOUBTED)},
    ),
    "status": Filter(
        "Status",
        "Not rejected",
        {
            **{status.value: (status.label, Q(status=status)) for status in Status},
            "verified": ("Verified by an editor", Q(verification=Verification.VERIFIED)),
            "asked": ("Permission asked", Q(permission=Clearance.ASKED)),
            "granted": ("Permission granted", Q(permission=Clearance.GRANTED)),
            "any": ("Everything", Q()),
        },
        otherwise=~Q(status=Status.REJECTED),
    ),
}
# The page folds the others away.
IN_VIEW = ("within", "status", "size", "warnings")

SHELVES = {
    "ranked": Q(verdict=Verdict.KEPT),
    "aside": Q(verdict__in=[Verdict.SPAM, Verdict.DISCREDITED]),
    "all": Q(verdict__in=Verdict.values),
}
