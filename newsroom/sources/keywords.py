"""A story's keywords, and whether a post has them. Case and accents do not count, and words match whole."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property, lru_cache

from newsroom.sources.records import PostRecord

# Thai, Lao, Khmer, Chinese, Japanese and Korean put no space after a word, so their letters mark no boundary.
LETTER = r"[^\W\u0e00-\u0eff\u1780-\u17ff\u3040-\u9fff\uac00-\ud7af]"
WORD = re.compile(f"{LETTER}+")
MID_WORD = re.compile(f"(?<={LETTER})(?={LETTER})")
ACCENTS = re.compile("[\u0300-\u036f]")
QUOTES = str.maketrans("‘’“”", "''\"\"")


def fold(words: str) -> str:
    if not words.isascii():
        words = unicodedata.normalize("NFC", ACCENTS.sub("", unicodedata.normalize("NFKD", words.translate(QUOTES))))
    return " ".join(words.casefold().split())


@lru_cache(maxsize=1)  # every story asks about one post in turn
def tokens(folded: str) -> frozenset[str]:
    """Its whole words, and "", which stands for any word of a script that has no spaces."""
    return frozenset(["", *WORD.findall(folded)])


def searchable(record: PostRecord) -> str:
    """All that a post says, folded: its text, warning, alt text and tags."""
    alts, tags = (image.alt for image in record.images), (f"#{tag}" for tag in record.tags)
    return fold(" | ".join((record.text, record.warning, *alts, *tags)))


@dataclass(frozen=True)
class Keyword:
    """One hashtag, or words and quoted phrases that must all be present."""

    words: tuple[str, ...]

    def __str__(self) -> str:
        return " ".join(f'"{word}"' if " " in word else word for word in self.words)

    @property
    def tag(self) -> str:
        """As a hashtag, without its "#"."""
        return "".join(c for c in "".join(self.words) if c == "_" or unicodedata.category(c)[0] in "LMN")

    @property
    def hints(self) -> list[str]:
        """A text that has this keyword has one of these among its `tokens`."""
        return [max(tokens(" ".join(way)), key=len) for way in self._ways]

    def found_in(self, folded: str) -> bool:
        return any(all(_has_whole(word, folded) for word in way) for way in self._ways)

    @cached_property
    def _ways(self) -> set[tuple[str, ...]]:
        # "hurricane sandy" is also found in #HurricaneSandy.
        return {tuple(map(fold, self.words)), (fold(f"#{self.tag}"),)}


def _has_whole(word: str, folded: str) -> bool:
    # A pattern for each word would take milliseconds to compile, whenever the stories are read again.
    start = -1
    while (start := folded.find(word, start + 1)) >= 0:
        if not MID_WORD.match(folded, start) and not MID_WORD.match(folded, start + len(word)):
            return True
    return False


def parse(typed: str) -> tuple[Keyword, ...]:
    """Commas, semicolons and new lines separate keywords. A hashtag stands alone wherever it is typed."""
    keywords = []
    for part in re.split(r"[,;\n，、；]|\bOR\b", typed.translate(QUOTES)):
        found = (" ".join((phrase or word).split()) for phrase, word in re.findall(r'"([^"]*)"|([^\s"]+)', part))
        words = [word for word in found if any(c.isalnum() for c in word)]
        keywords.append(Keyword(tuple(word for word in words if not word.startswith("#"))))
        keywords += [Keyword((word,)) for word in words if word.startswith("#")]
    return tuple(dict.fromkeys(keyword for keyword in keywords if keyword.words))


def any_in(keywords: tuple[Keyword, ...], folded: str) -> bool:
    return any(keyword.found_in(folded) for keyword in keywords)
