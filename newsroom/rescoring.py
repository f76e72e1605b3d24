"""Moving a story to the live model. Scores are worked out first, and then all switch in one transaction."""

import json
from collections import defaultdict
from itertools import islice
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast
from django.utils import timezone

from newsroom import entries, verdicts
from newsroom.models import Copy, Entry, Story, Verdict
from newsroom.opinions import Opinion, judge
from newsroom.rows import room_for, update_rows
from ranking import judging
from ranking.learning.batch import SOCIAL
from ranking.locks import exclusive
from ranking.vision import schema

ROWS_AT_ONCE = 1000


class Shown(NamedTuple):
    """An entry as it stands."""

    picture: int
    kind: str
    verdict: str
    marked: bool
    news: bool
    social: judging.Social


def outdated() -> QuerySet[Story]:
    return Story.objects.exclude(scored_with__in=["", judging.live_key()])


def rescore_outdated(wait: bool = False) -> None:
    with exclusive("rescoring", wait) as held:
        while held and (story := outdated().order_by("-pk").first()):
            rescore(story, judging.live_key())


def rescore(story: Story, key: str) -> None:
    with transaction.atomic():
        # Under the lock no refresh is half done, so every later one has a later time.
        list(Story.locking(story.pk))
        began = timezone.now()
    rows = story.entries.values_list("pk", *Shown._fields[:-1], *SOCIAL)
    shown = {row[0]: Shown._make((*row[1:6], row[6:])) for row in rows}
    opinions, stacks = _judge(story, key, shown)
    scores = [(opinion.score, opinion.plain, opinion.newsworthy, pk) for pk, opinion in sorted(opinions.items())]
    crossed = [(opinion.news, pk) for pk, opinion in opinions.items() if opinion.news != shown[pk].news]
    # Where the new model's spam verdicts change what is shown, the whole entry is derived again afterwards.
    changed = [
        pk
        for pk, copies in stacks.items()
        if shown[pk].verdict != Verdict.DISCREDITED
        and verdicts.choose(story, copies, shown[pk].marked) != (shown[pk].picture, shown[pk].kind)
    ]
    with transaction.atomic():
        for locked in Story.locking(story.pk):
            with room_for(len(scores)):
                update_rows(Entry, ["score", "plain", "newsworthy"], scores)
                update_rows(Entry, ["news"], crossed)
            locked.scored_with = key
            locked.save(update_fields=["scored_with"])
            if meanwhile := list(story.entries.filter(updated_at__gte=began).values_list("stack", flat=True)):
                entries.refresh_story(locked, meanwhile)
            for start in range(0, len(changed), ROWS_AT_ONCE):
                Copy.objects.filter(entry__in=changed[start : start + ROWS_AT_ONCE]).update(dirty=True)


def _judge(
    story: Story, key: str, shown: dict[int, Shown]
) -> tuple[dict[int, Opinion], dict[int, list[verdicts.Candidate]]]:
    """By entry: the model's opinion of the picture shown, and all of its copies."""
    opinions: dict[int, Opinion] = {}
    stacks: dict[int, list[verdicts.Candidate]] = defaultdict(list)
    copies = story.copies.values_list(
        *("entry", "picture", "picture__width", "picture__height", "picture__merit", "override", "chosen"),
        *(f"picture__analysis__{name}" for name in ("version", "features", "embedding")),
        Cast("picture__analysis__labels", TextField()),
    )
    # The version is checked here, or the planner would start from its index and read every story's pictures.
    current = (row for row in copies.iterator(ROWS_AT_ONCE) if row[0] in shown and row[7] == schema.VERSION)
    while rows := list(islice(current, ROWS_AT_ONCE)):
        labels = json.loads(f"[{','.join(row[10] for row in rows)}]")  # one parse is twice as quick as one a row
        numbers = [(*row[8:10], found) for row, found in zip(rows, labels, strict=True)]
        judged = judge(key, numbers, [shown[row[0]].social for row in rows])
        for (entry, picture, width, height, merit, override, chosen, *_), opinion in zip(rows, judged, strict=True):
            stacks[entry].append(verdicts.Candidate(picture, min(width, height), merit, opinion.kind, override, chosen))
            if picture == shown[entry].picture:
                opinions[entry] = opinion
    return opinions, stacks
