"""Search by words and by meaning. The levels are cosines between a phrase and a picture."""

import re
from dataclasses import dataclass, field

from django.db.models import Q, QuerySet
from more_itertools import chunked

from newsroom.models import Entry, Story
from newsroom.pipeline import search_index
from ranking import deep
from ranking.learning.interest.headlines import FITS

GOOD = 0.09  # what the best picture needs for any to count as a match
FAIR, BEHIND = FITS, 0.045  # what the others need: the first, and to be no further than the second behind the best
# Having every word adds the first. Only a match of the second or more comes before all those that have them.
BONUS, STRONG = 0.015, 0.11
# When nothing has the words, this many of the closest are shown, if they reach the level at all.
CLOSEST, FAINT = 5, 0.04
MAX_MATCHES = 300  # by meaning; those by words have no limit
MAX_READ, BATCH_SIZE = 2000, 400
MAX_LISTED = 20_000  # a larger story is searched through the whole site's best matches
# A handle, a hashtag, a prefix or a file's name describes nothing.
LITERAL = re.compile(r"^[@#]|\*$|\w[_.@]\w|^\d+$")


@dataclass(frozen=True)
class Found:
    exact: Q
    # Entries by meaning, best first: those that come before the rest of the exact ones, and those that come after.
    before: list[int] = field(default_factory=list)
    after: list[int] = field(default_factory=list)
    weak: bool = False  # `after` has only the closest

    @property
    def condition(self) -> Q:
        return self.exact | Q(pk__in=self.before + self.after) if self.before or self.after else self.exact


class Search:
    def __init__(self, story: Story | None, typed: str) -> None:
        self.exact, self.excluded = search_index.matching(typed), search_index.excluded(typed)
        self.cosines: dict[int, float] = {}
        if (phrase := _description(typed)) and deep.can_read_text():
            from ranking import meaning

            own = list(story.copies.values_list("picture", flat=True)[: MAX_LISTED + 1]) if story else None
            self.cosines = meaning.nearest(
                phrase, MAX_READ, own if own is not None and len(own) <= MAX_LISTED else None
            )

    def among(self, entries: QuerySet[Entry], few: QuerySet[Entry]) -> Found:
        """`few` are the same entries, in a query that suits picking out a few of them."""
        if not (cosines := self._closest(few)):
            return Found(self.exact)
        best = next(iter(cosines.values()))
        exact = set(few.filter(self.exact, pk__in=cosines).values_list("pk", flat=True))
        any_exact = bool(exact) or entries.filter(self.exact).exists()
        matches = {
            pk: cosine + BONUS * (pk in exact)
            for place, (pk, cosine) in enumerate(cosines.items())
            if pk in exact or (best >= GOOD and cosine >= _least(best)) or (place < CLOSEST and not any_exact)
        }
        ranked = sorted(matches, key=lambda pk: -matches[pk])
        before = [pk for pk in ranked if matches[pk] >= STRONG]
        after = [pk for pk in ranked if matches[pk] < STRONG and pk not in exact]
        return Found(self.exact, before, after, weak=best < GOOD and not any_exact)

    def count(self, entries: QuerySet[Entry], few: QuerySet[Entry]) -> int:
        """Of those that match well."""
        level = max(GOOD, _least(next(iter(self.cosines.values()), 0)))
        good = list(self._closest(few, level))
        return entries.filter(self.exact).count() + len(good) - few.filter(self.exact, pk__in=good).count()

    def _closest(self, few: QuerySet[Entry], level: float = FAINT) -> dict[int, float]:
        """Cosines by entry, highest first."""
        pictures = [picture for picture, cosine in self.cosines.items() if cosine >= level]
        found: list[tuple[float, int]] = []
        for batch in chunked(pictures, BATCH_SIZE):
            if len(found) >= MAX_MATCHES or len(found) >= CLOSEST and self.cosines[batch[0]] < FAIR:
                break
            rows = dict(few.filter(picture__in=batch).values_list("pk", "picture"))
            # Asked for and taken away, since for "not" a database would list every entry that has the word.
            out = set(
                Entry.objects.filter(self.excluded, pk__in=rows).values_list("pk", flat=True) if self.excluded else ()
            )
            found += [(-self.cosines[picture], pk) for pk, picture in rows.items() if pk not in out]
        return {pk: -cosine for cosine, pk in sorted(found)[:MAX_MATCHES]}


def _least(best: float) -> float:
    return max(FAIR, best - BEHIND)


def _description(typed: str) -> str:
    """Empty for a search that is for words alone. In a whole sentence, a hashtag or a number is just a word."""
    terms = [term for term in typed.split() if not term.startswith("-")]
    phrase = " ".join(terms)
    quoted = re.fullmatch(r'["“][^"“”]*["”]', phrase)
    return "" if quoted or (len(terms) <= 3 and any(map(LITERAL.search, terms))) else phrase
