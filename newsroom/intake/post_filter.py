"""Which posts a story wants, and which it excludes."""

from dataclasses import dataclass
from functools import cached_property

from newsroom.models import Story
from newsroom.models.sources import Brief, Mute
from newsroom.sources import keywords
from newsroom.sources.keywords import Keyword
from newsroom.sources.records import PostRecord
from ranking import prepared


def plain_name(author: str) -> str:
    return author.strip().removeprefix("@").casefold()


@dataclass(frozen=True)
class PostFilter:
    keywords: tuple[Keyword, ...]
    excluded: tuple[Keyword, ...]
    muted: frozenset[tuple[str, str]]  # a network, or "" for any, and an author's name or key

    @classmethod
    def of(cls, story: Story) -> "PostFilter":
        brief = prepared.first(lambda: Brief.objects.filter(story=story)) or Brief()
        mutes = prepared.fetch(lambda: Mute.objects.filter(story=story).values_list("network", "author", "author_key"))
        muted = frozenset((network, name) for network, *names in mutes for name in names if name)
        return cls(keywords.parse(brief.keywords), keywords.parse(brief.excluded), muted)

    def wants(self, words: str) -> bool:
        """`words` is a post's `keywords.searchable`. Nearly all of a stream fails the quick first test."""
        return not self._hints.isdisjoint(keywords.tokens(words)) and keywords.any_in(self.keywords, words)

    @cached_property
    def _hints(self) -> set[str]:
        return {hint for keyword in self.keywords for hint in keyword.hints}

    def mutes(self, network: str, author: str, author_key: str) -> bool:
        name = plain_name(author)
        return not self.muted.isdisjoint({("", name), (network, name), (network, author_key)})

    def excludes(self, record: PostRecord) -> bool:
        if self.muted and self.mutes(record.network, record.author, record.author_key):
            return True
        return bool(self.excluded) and keywords.any_in(self.excluded, keywords.searchable(record))
