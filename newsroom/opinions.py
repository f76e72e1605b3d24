"""What a story's model makes of each of its copies."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from newsroom.holdings import Holding
from newsroom.models import Entry, Story
from newsroom.models.entries import NEWS_QUALITY
from newsroom.verdicts import MODEL_KINDS
from ranking import judging
from ranking.vision import schema


class Opinion(NamedTuple):
    score: float
    plain: float
    newsworthy: float
    kind: str  # of spam, or ""
    faces: int

    @property
    def news(self) -> bool:
        return self.newsworthy >= NEWS_QUALITY


def judge(key: str, numbers: Sequence[Sequence[Any]], social: Sequence[judging.Social]) -> list[Opinion]:
    if not numbers:
        return []
    batch = judging.batch_of(numbers, social)
    found = judging.load(key).judge(batch)
    faces = np.nan_to_num(batch.features[:, schema.FEATURES.index("faces")]).astype(int)
    columns = found.score.tolist(), found.plain.tolist(), found.newsworthy.tolist(), found.kind, faces.tolist()
    return [Opinion(*row) for row in zip(*columns, strict=True)]


def opinions_of(story: Story, holdings: Mapping[int, Holding], entries: Mapping[int, Entry]) -> dict[int, Opinion]:
    """By picture. One that waits to be analysed again by this release keeps what its stack's entry says."""
    held = {copy.picture_id: stack for stack, holding in holdings.items() for copy in holding.copies}
    numbers = judging.numbers_of(list(held))
    social = [holdings[held[picture]].social(picture) for picture in numbers]
    opinions = dict(zip(numbers, judge(story.scored_with, list(numbers.values()), social), strict=True))
    for picture in held.keys() - opinions.keys():
        entry = entries.get(held[picture]) or Entry(score=0, plain=0, newsworthy=0)
        kind = entry.kind if entry.kind in MODEL_KINDS else ""
        opinions[picture] = Opinion(entry.score, entry.plain, entry.newsworthy, kind, entry.faces)
    return opinions
