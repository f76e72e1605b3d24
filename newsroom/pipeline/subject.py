"""What a story is about, in words: its description, its keywords, or what its posts keep saying."""

import re
from collections import Counter, defaultdict
from itertools import pairwise, permutations

from newsroom.models import Attachment, Story
from newsroom.models.sources import Brief
from newsroom.pipeline import search_index
from newsroom.sources import keywords

MAX_KEYWORDS = 8
MAX_POSTS, POSTS_A_PICTURE = 10_000, 20
MAX_COMMON, MIN_SHARE, MIN_PICTURES = 3, 0.2, 3
HANDLE = re.compile(r"@\S+")
WORD = re.compile(r"[^\W\d_]{4,}")
# Shorter words are left out by their length.
FILLER_WORDS = (
    "this that with from have just what when will your they them their there here were been into over after about "
    "some more like look looks very than then only also photo photos picture pictures image news breaking today "
    "para como esta este esto pero desde sobre foto fotos mais dans pour avec cette sont plus eine einer nicht auch "
    "sich sind nach beim della sono questa voor deze"
)
FILLERS = set(FILLER_WORDS.split())


def phrases_of(story: Story) -> list[str]:
    """The weightiest first. One word is too few to tell pictures apart, so the posts' own words are added to it."""
    typed = Brief.objects.filter(story=story).values_list("keywords", flat=True).first() or ""
    listened_for = ", ".join(_plain(" ".join(keyword.words)) for keyword in keywords.parse(typed)[:MAX_KEYWORDS])
    phrases = list(filter(None, [story.about.strip(), listened_for]))
    if len(set(" ".join(phrases).casefold().split())) < 2 and (common := _common_words(story)):
        return [" ".join(dict.fromkeys([*common, *" ".join(phrases).casefold().split()]))]
    return phrases


def stems_of(phrases: list[str]) -> set[str]:
    """Those that a post on the subject would have."""
    words = [word for word in re.findall(r"\w{3,}", " ".join(phrases).casefold()) if word not in FILLERS]
    return set(search_index.stems(" ".join(words))) - {"the", "and", "for"}


def _plain(text: str) -> str:
    return search_index.HUMP.sub(" ", text).replace("#", "")


def _common_words(story: Story) -> list[str]:
    """Counted by picture, since one hoax can have most of the posts."""
    rows = Attachment.objects.filter(post__story=story, post__muted=False, hidden_at=None).order_by("pk")
    texts = defaultdict(list)
    for arrival, text in rows.values_list("arrival", "post__text")[:MAX_POSTS]:
        texts[arrival].append(text)
    posts = [[_words(text) for text in own[:POSTS_A_PICTURE]] for own in texts.values()]
    shares: dict[str, list[float]] = defaultdict(list)
    for own in posts:
        for word, count in Counter(word for words in own for word in words).items():
            shares[word].append(count / len(own))
    least = max(MIN_PICTURES, MIN_SHARE * len(texts))
    common = sorted((word for word in shares if len(shares[word]) >= least), key=lambda w: (-sum(shares[w]), w))
    # A hashtag in lower case only runs the others together.
    common = [word for word in common if not any(other in word and other != word for other in common)][:MAX_COMMON]
    # In the order in which people write them, since the model reads them as a phrase.
    pairs = Counter(pair for own in posts for words in own for pair in pairwise(words))
    return list(max(permutations(common), key=lambda order: sum(pairs[pair] for pair in pairwise(order))))


def _words(text: str) -> list[str]:
    plain = _plain(HANDLE.sub(" ", search_index.LINK.sub(" ", text))).casefold()
    return [word for word in dict.fromkeys(WORD.findall(plain)) if word not in FILLERS]
