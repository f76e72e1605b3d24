"""Text search. Words are cut and stemmed here, so SQLite's FTS5 and PostgreSQL's GIN index give the same answers."""

import json
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import chain, islice

import Stemmer
from django.db import connection
from django.db.models import BooleanField, Q
from django.db.models.expressions import RawSQL

from newsroom.models.gallery import Wording
from ranking import prepared
from ranking.errors import Refusal

# Together these keep an entry under PostgreSQL's limit of 1 MB for a tsvector.
MAX_WORDS = 5000
MAX_LETTERS = 40
MAX_TERMS = 200
MIN_PREFIX = 3  # a shorter one would merge the lists of thousands of words

LINK = re.compile(r"https?://\S+")
TAG = re.compile(r"(?<=[#@])\w+")
HUMP = re.compile(r"(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z])")
POSSESSIVE = re.compile(r"(?<=\w)['’]s\b")
# Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean, where spaces do not mark off words.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
RUN = re.compile(rf"([{UNSPACED}]+)|([^\W_{UNSPACED}]+)")

Term = list[tuple[str, bool]]  # its stems, each with whether it is a prefix


class Vocabulary:
    """The stems of some texts, each with how many have it, so that a text can be taken out again.

    Once it is full, a stem may leave before the last text that has it, but never after.
    """

    def __init__(self, stored: str = "[{}, {}]") -> None:
        self._stored = stored
        self._unread: list[tuple[str, int]] = []

    def count(self, text: str, sign: int = 1) -> None:
        self._unread.append((text, sign))

    def tiers(self) -> list[dict[str, int]]:
        """The parts of hashtags and handles, and then the words."""
        for text, sign in self._unread:
            text = LINK.sub(" ", text)
            # "#HurricaneSandy" is found whole, and by each of its parts.
            parts = HUMP.sub(" ", " ".join(dict.fromkeys(TAG.findall(text))))
            for counts, words in zip(self._tiers, (parts, text), strict=True):
                for stem in dict.fromkeys(stems(words)) if words else ():
                    if (count := counts.get(stem, 0) + sign) <= 0:
                        counts.pop(stem, None)
                    elif stem in counts or len(counts) < MAX_WORDS:
                        counts[stem] = count
        self._unread = []
        return self._tiers

    def dumps(self) -> str:
        return json.dumps(self.tiers()) if self._unread or "_tiers" in vars(self) else self._stored

    @cached_property
    def _tiers(self) -> list[dict[str, int]]:
        return json.loads(self._stored)


def index(texts: Mapping[int, Iterable[str]], posted: Mapping[int, Vocabulary] | None = None) -> None:
    """Make each entry, by its id, findable by these texts and by what was `posted` with it, and by nothing else."""
    wanted = {entry: _wording(parts, (posted or {}).get(entry) or Vocabulary()) for entry, parts in texts.items()}
    stored = wordings_of(wanted)
    rows = [Wording(entry_id=entry, words=words) for entry, words in wanted.items() if stored.get(entry) != words]
    Wording.objects.bulk_create(rows, update_conflicts=True, unique_fields=["entry"], update_fields=["words"])


def wordings_of(entry_ids: Collection[int]) -> dict[int, str]:
    return dict(prepared.fetch(lambda: Wording.objects.filter(entry__in=entry_ids).values_list("entry", "words")))


def matching(search: str) -> Q:
    """Entries with every word of a search. "-word" must be absent, and "word*" is any word that begins so."""
    present, absent = _terms(search)
    if connection.vendor == "postgresql":
        return _found(" & ".join([*map(_tsquery, present), *(f"!{_tsquery(words)}" for words in absent)]))
    return _found(" NOT ".join([_fts(sum(present, [])), *map(_fts, absent)]))


def excluded(search: str) -> Q | None:
    """Entries with any of a search's "-word"s."""
    if not (absent := _terms(search)[1]):
        return None
    return _found(
        " | ".join(map(_tsquery, absent)) if connection.vendor == "postgresql" else " OR ".join(map(_fts, absent))
    )


def _terms(search: str) -> tuple[list[Term], list[Term]]:
    present, absent = [], []
    for term in search.split():
        words = [(word, False) for word in stems(term, searching=True)]
        if words and term.endswith("*") and len(words[-1][0]) >= MIN_PREFIX:
            words[-1] = (words[-1][0], True)
        if words and term.startswith("-"):
            absent.append(words)
        elif words:
            present.append(words)
    if len(present) + len(absent) > MAX_TERMS:
        raise Refusal(f"A search can have at most {MAX_TERMS} words.")
    if not present:
        raise Refusal("A search needs at least one word or number to look for.")
    return present, absent


def _found(query: str) -> Q:
    if connection.vendor == "postgresql":
        return Q(pk__in=RawSQL("SELECT entry_id FROM newsroom_wording WHERE terms @@ %s::tsquery", [query]))
    # The plus sign keeps SQLite on the sort's index. It would otherwise read every match's row, and sort them.
    found = "+newsroom_entry.id IN (SELECT rowid FROM newsroom_wording_index(%s))"
    return Q(RawSQL(found, [query], output_field=BooleanField()))


def _tsquery(words: Term) -> str:
    return "(" + " & ".join(f"'{word}'{':*' * prefix}" for word, prefix in words) + ")"


def _fts(words: Term) -> str:
    return "(" + " AND ".join(f'"{word}"{"*" * prefix}' for word, prefix in words) + ")"


def _wording(texts: Iterable[str], posted: Vocabulary) -> str:
    own = Vocabulary()
    own.count(" ".join(texts))
    return " ".join(islice(dict.fromkeys(chain(*own.tiers(), *posted.tiers())), MAX_WORDS))


def stems(text: str, searching: bool = False) -> Iterator[str]:
    stemmer = Stemmer.Stemmer("english", 0)
    # Reposts repeat one another, so most of the text need not be looked at.
    text = " ".join(dict.fromkeys(POSSESSIVE.sub("", text.casefold()).split()))
    if not text.isascii():
        bare = (char for char in unicodedata.normalize("NFKD", text) if unicodedata.category(char)[0] != "M")
        text = unicodedata.normalize("NFC", "".join(bare)).casefold()
    for unspaced, word in RUN.findall(text):
        if word:
            yield stemmer.stemWord(word[:MAX_LETTERS])
        # Without spaces, each pair of characters stands for a word.
        yield from (unspaced[at : at + 2] for at in range(len(unspaced) - 1))
        if not searching or len(unspaced) == 1:
            yield from unspaced
