"""What a stack's posts and files add up to in one story. Whatever is counted in can be counted out again."""

import json
from array import array
from bisect import bisect_left, insort
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import PurePosixPath
from typing import Any, Self

from newsroom.models.posts import Tally
from newsroom.pipeline import signals
from newsroom.pipeline.carriers import Carrier, Posted
from newsroom.pipeline.leaders import Leaders, Rank
from newsroom.pipeline.search_index import Vocabulary

EPOCH, MICROSECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
UNDATED = 2**62  # after any date
COUNTERS = ("totals", "posts", "missing", "rules")


@dataclass
class Summary:
    pictures: set[int]
    totals: Counter[str] = field(default_factory=Counter)
    # Both by picture: the posts that show it, and those that have gone missing.
    posts: Counter[int] = field(default_factory=Counter)
    missing: Counter[int] = field(default_factory=Counter)
    rules: Counter[str] = field(default_factory=Counter)  # posts by their "hashtags mentions links"
    leaders: dict[str, Leaders] = field(default_factory=lambda: defaultdict(Leaders))
    times: "array[int]" = field(default_factory=lambda: array("q"))  # in microseconds, in order
    vocabulary: Vocabulary = field(default_factory=Vocabulary)

    uploads: dict[int, str] = field(default_factory=dict)  # by picture, the name of the first file that brought it
    filmed: set[int] = field(default_factory=set)
    last_arrival: int = 0

    # None of these is stored.
    tally: int | None = None
    changed: bool = False
    at_hand: dict[int, Carrier] = field(default_factory=dict)  # posts that have been read already
    _unread: list[tuple[Carrier, int]] = field(default_factory=list)

    @property
    def sound(self) -> bool:
        """False once so many of its leading posts have left that the next are not known."""
        return all(leaders.sound for leaders in self.read().leaders.values())

    def first(self, leaders: str) -> dict[str, Rank]:
        return self.leaders[leaders].first()

    def replace(self, before: Carrier | None, after: Carrier | None) -> None:
        """One post as it was counted, and as it is now. Other stacks' pictures are ignored."""
        old, new = (own if each and (own := each.of(self.pictures)).places else None for each in (before, after))
        if old and new and old.places == new.places and _same(old.post, new.post):
            if old.post != new.post and new.shown:
                self._count_reach(old.post, -1)
                self._count_reach(new.post, 1)
            self.changed |= old.post != new.post
            return
        for carrier, sign in ((old, -1), (new, 1)):
            if carrier:
                self.count(carrier, sign)

    def count(self, carrier: Carrier, sign: int) -> None:
        post, shown, self.changed = carrier.post, carrier.shown, True
        self.totals["sensitive"] += sign * post.sensitive
        for place in carrier.places:
            if place.hidden_at:
                self.missing[place.picture] += sign
        if not shown:
            return
        rank = _rank(post)
        self.totals["posts"] += sign
        self.rules[f"{post.hashtags} {post.mentions} {post.links}"] += sign
        self.leaders["authors"].count(post.author, rank, sign)
        for picture in {place.picture for place in shown}:
            self.posts[picture] += sign
            self.leaders["pictures"].count(str(picture), rank, sign)
        for alt in {place.alt for place in shown if place.alt}:
            self.leaders["alts"].count(alt, rank, sign)
        if post.created_at and sign > 0:
            insort(self.times, rank[0])
        elif post.created_at:
            at = bisect_left(self.times, rank[0])
            del self.times[at : at + 1]
        self._count_reach(post, sign)
        self._unread.append((carrier, sign))

    def count_file(self, picture: int, name: str, sign: int) -> None:
        self.vocabulary.count(PurePosixPath(name).stem, sign)
        if sign > 0:
            self.uploads.setdefault(picture, PurePosixPath(name).name)

    def read(self) -> Self:
        """Look for disputes, agencies and words in what the posts say, which is slow and which few callers need."""
        for carrier, sign in self._unread:
            post, rank = carrier.post, _rank(carrier.post)
            if signals.is_disputed(post):
                self.totals["disputed"] += sign
                self.leaders["disputes"].count(post.text, rank, sign)
            if agency := signals.agency_of(post):
                self.leaders["agencies"].count(agency, rank, sign)
            about = (text for place in carrier.shown for text in (PurePosixPath(place.name).stem, place.alt))
            self.vocabulary.count(" ".join([*about, post.author, post.text]), sign)
        self._unread = []
        return self

    def _count_reach(self, post: Posted, sign: int) -> None:
        self.totals["unmuted"] += sign * (not post.muted)
        self.totals["with_reposts"] += sign * (post.reposts is not None)
        self.totals["reposts"] += sign * (post.reposts or 0)
        self.leaders["reposted"].count(str(post.id), [-(post.reposts or 0), *_rank(post)], sign)
        if post.followers is not None:
            self.leaders["followed"].count(str(post.id), [-post.followers, post.id], sign)

    def columns(self) -> dict[str, Any]:
        """Of a `Tally`."""
        self.read()
        facts = {
            **{name: [pair for pair in getattr(self, name).items() if pair[1]] for name in COUNTERS},
            "leaders": {name: [each.groups, each.deep, each.bound] for name, each in self.leaders.items()},
            "files": [list(self.uploads.items()), list(self.filmed), self.last_arrival],
        }
        return {
            "pictures": [[picture, self.posts[picture]] for picture in self.pictures],
            "facts": json.dumps(facts),
            "words": self.vocabulary.dumps(),
            "times": self.times.tobytes(),
        }

    @classmethod
    def of(cls, tally: Tally) -> Self:
        facts = json.loads(tally.facts)
        uploads, filmed, last_arrival = facts["files"]
        summary = cls(
            {picture for picture, _ in tally.pictures},
            times=array("q", bytes(tally.times)),
            vocabulary=Vocabulary(tally.words),
            uploads=dict(uploads),
            filmed=set(filmed),
            last_arrival=last_arrival,
            tally=tally.pk,
        )
        for name in COUNTERS:
            getattr(summary, name).update(dict(facts[name]))
        summary.leaders.update({name: Leaders(*parts) for name, parts in facts["leaders"].items()})
        return summary


def moment_of(microseconds: int) -> datetime:
    return EPOCH + microseconds * MICROSECOND


def _rank(post: Posted) -> Rank:
    """Earliest first, and those with no date last."""
    return [(post.created_at - EPOCH) // MICROSECOND if post.created_at else UNDATED, post.id]


def _same(old: Posted, new: Posted) -> bool:
    """But for its reach, which changes all the time."""
    return old._replace(reposts=new.reposts, followers=new.followers, muted=new.muted) == new
