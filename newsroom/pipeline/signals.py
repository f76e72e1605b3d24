"""Reasons to doubt a picture, read from its posts and its files. Their absence verifies nothing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any, Protocol

from newsroom.pipeline import signal_words, warning_words


class Posted(Protocol):
    @property
    def text(self) -> str: ...
    @property
    def author(self) -> str: ...
    @property
    def created_at(self) -> datetime | None: ...
    @property
    def is_repost(self) -> bool: ...
    @property
    def doubt(self) -> str: ...


@dataclass(frozen=True, slots=True)
class Signals:
    disputed: int  # posts that call the picture fake, or that moderators call misleading
    repost: bool  # the earliest post passes on someone else's
    agency: str  # the agency or newspaper that a post or a file names
    ai_generated: bool
    taken_at: datetime | None


# A word, with the marks that Devanagari and Arabic write inside one, or the end of a clause.
TOKEN = re.compile(r"\w[\w\u0900-\u0963\u064b-\u065f]*(?:'\w+)?|[.,;:!?\n]")
# Nobody says anything by the spelling of a link or a handle, and an eyewitness often calls out to "@nytimes".
LINKS_AND_HANDLES = re.compile(r"https?://\S+|@[\w.@-]{0,100}\w")
STRETCHED = re.compile(r"(\w)\1{2,}")  # "faaaake"
FAKE_TAG = re.compile(r"#fake(?=photo|pic|image|foto)", re.IGNORECASE)
CLAUSE_ENDS = set(".,;:!?\n")
NEGATIONS = set(signal_words.NEGATIONS.split())
TRAILING_NEGATIONS = set(signal_words.TRAILING_NEGATIONS.split())
UNSPACED = re.compile(
    f"(?<![不没沒])(?<!不是|没有|沒有)(?:{signal_words.UNSPACED_DISPUTES.replace(', ', '|')})"
    "(?!では?な|じゃな|ではあり|.? ?아[니닙님])"
)
REPOST = re.compile(r"\b(?:rt|mt|via|vía|repost|regram)\b[ :\"“]{0,3}@|#(?:repost|regram)\b|^[\"“]@\w+:", re.IGNORECASE)
CREDIT = re.compile(
    r"(?:[(/©📷📸]|\b(?:via|vía|rt|by|(?:photo|foto|credit|source|image|pic) ?:)) ?(@?\w[\w .]{0,40})", re.IGNORECASE
)
NEWSPAPER = re.compile(
    rf"(?:[A-Z][\w.]{{1,20}}[ -]){{1,4}}(?:{signal_words.MASTHEADS.replace(' ', '|')})\b(?! Square| Office)"
)

MAX_READ = 2000  # characters of a post, which bounds the caches below
# Two days leave room for a camera clock in any time zone, and for one that is set a day wrong.
LONG_BEFORE = timedelta(days=2)

Phrases = dict[str, list[tuple[list[str], str]]]


def _tokens(text: str) -> list[str]:
    return TOKEN.findall(text.lower().replace("’", "'"))


def _index(meanings: dict[str, str]) -> Phrases:
    """Phrases by their first word, so that a post costs one look-up a word however long the lists grow."""
    phrases: Phrases = {}
    for phrase, meaning in meanings.items():
        if tokens := _tokens(phrase):
            phrases.setdefault(tokens[0], []).append((tokens, meaning))
    return phrases


DISPUTES = _index(
    {phrase: language for language, listed in signal_words.DISPUTES.items() for phrase in listed.split(", ")}
)
WARNINGS = _index(
    {phrase: language for language, listed in warning_words.WARNINGS.items() for phrase in listed.split(", ")}
)
UNSPACED_WARNINGS = re.compile(warning_words.UNSPACED_WARNINGS.replace(", ", "|"))
# "[GRAPHIC]", "WARNING: GRAPHIC" and "18+" say it by their form.
WARNING_SIGNS = re.compile(r"\bGRAPHIC\b(?! [A-Z]{2})|(?i:[(\[#*] ?(?:graphic|gore)\b(?! \w))|(?<![\w$])18\+(?!\d)|🔞")
SPELLINGS = {
    spelling: name for name, others in signal_words.AGENCIES.items() for spelling in (name, *others.split(", "))
}
AGENCIES = _index(SPELLINGS)
CREDITS = _index(SPELLINGS | signal_words.CREDITED_ONLY)


def assess(posts: Sequence[Posted], metadata: list[dict[str, Any]]) -> Signals:
    """Weigh a stack's posts in one story, earliest first, and the metadata of each of its copies."""
    first_posted = next((post.created_at for post in posts if post.created_at), None)
    return Signals(
        disputed=sum(map(is_disputed, posts)),
        repost=bool(posts) and is_repost(posts[0]),
        agency=next(filter(None, _agencies(posts, metadata)), ""),
        ai_generated=any(fields.get("ai_generated") for fields in metadata),
        taken_at=min(filter(None, (taken_at(fields, first_posted) for fields in metadata)), default=None),
    )


def is_repost(post: Posted) -> bool:
    return post.is_repost or bool(REPOST.search(post.text))


def is_disputed(post: Posted) -> bool:
    return bool(post.doubt) or disputes(post.text)


def agency_of(post: Posted) -> str:
    return _named(post.text[:MAX_READ]) or _account(post.author[:MAX_READ])


def disputes(text: str) -> bool:
    """Whether a post calls its picture fake, or asks if it is."""
    return _disputes(text[:MAX_READ])


# Reposts repeat one another, and a small stack is assessed again with every new post.
@lru_cache(maxsize=20_000)
def _disputes(text: str) -> bool:
    text = LINKS_AND_HANDLES.sub(" ", text)
    tokens = _tokens(STRETCHED.sub(r"\1", FAKE_TAG.sub("fake ", text)))
    if any(not _negated(tokens, start, end) for start, end, _ in _find(DISPUTES, tokens)):
        return True
    return not text.isascii() and bool(UNSPACED.search(text.lower()))


def warns(text: str) -> bool:
    """Whether a post says that its picture is hard to look at. No negation counts, since a miss costs more."""
    text = LINKS_AND_HANDLES.sub(" ", text[:MAX_READ])
    words = [token for token in _tokens(text) if token not in ":!"]
    return any(_find(WARNINGS, words)) or bool(WARNING_SIGNS.search(text) or UNSPACED_WARNINGS.search(text))


def taken_at(fields: dict[str, Any], first_posted: datetime | None = None) -> datetime | None:
    """A file's date, unless the camera's clock was plainly wrong. A time with no zone is read as UTC."""
    if "taken" not in fields:
        return None
    taken = datetime.fromisoformat(fields["taken"])
    taken = taken.replace(tzinfo=taken.tzinfo or UTC)
    age = (first_posted or datetime.now(UTC)) - taken
    # A clock that loses power starts again at a computer's epoch, or on 1 January of the year the camera was made.
    reset = (
        taken.year <= 1970
        or (taken.year, taken.month) in ((1980, 1), (2000, 1))
        or ((taken.month, taken.day) == (1, 1) and age > timedelta(days=7))
    )
    return None if reset or age < -timedelta(days=1) else taken


def _find(phrases: Phrases, tokens: list[str]) -> Iterator[tuple[int, int, str]]:
    for start, token in enumerate(tokens):
        for phrase, meaning in phrases.get(token, ()):
            if tokens[start : start + len(phrase)] == phrase:
                yield start, start + len(phrase), meaning


def _negated(tokens: list[str], start: int, end: int) -> bool:
    for token in reversed(tokens[max(start - 3, 0) : start]):
        if token in CLAUSE_ENDS:
            break
        if token in NEGATIONS:
            return True
    return not TRAILING_NEGATIONS.isdisjoint(tokens[end : end + 1])


def _agencies(posts: Sequence[Posted], metadata: list[dict[str, Any]]) -> Iterator[str]:
    for fields in metadata:
        yield from (_credited(fields.get(name, "")) for name in ("credit", "creator", "copyright"))
        yield from (_named(fields.get(name, "")) for name in ("credit", "creator", "copyright", "caption"))
    yield from map(agency_of, posts)


@lru_cache(maxsize=20_000)
def _named(text: str) -> str:
    for _, _, name in _find(AGENCIES, _tokens(LINKS_AND_HANDLES.sub(" ", text))):
        return name
    credits = CREDIT.findall(re.sub(r"https?://\S+", "", text))
    return next(filter(None, map(_credited, credits)), "")


def _credited(credit: str) -> str:
    """The outlet that a credit line opens with."""
    for start, _, name in _find(CREDITS, _tokens(credit)):
        if start == 0:
            return name
    newspaper = NEWSPAPER.match(credit)
    return newspaper[0] if newspaper else ""


@lru_cache(maxsize=20_000)
def _account(author: str) -> str:
    """The outlet whose own account this is: "Reuters", "apnews.com" or "AFP@mastodon.example"."""
    tokens = _tokens(re.split(r"[.@]", author.lstrip("@"))[0])
    return next((name for start, end, name in _find(CREDITS, tokens) if (start, end) == (0, len(tokens))), "")
