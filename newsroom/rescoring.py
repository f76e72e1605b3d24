"""Moving a story to the live model. Scores are worked out first, and then all switch in one transaction."""

from collections import defaultdict
from itertools import islice

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from newsroom import entries, verdicts
from newsroom.models import Copy, Entry, Story, Verdict
from newsroom.opinions import Opinion, judge
from newsroom.rows import update_rows
from ranking import judging
from ranking.learning.batch import SOCIAL
from ranking.locks import exclusive
from ranking.vision import schema

ROWS_AT_ONCE = 5000


def outdated() -> QuerySet[Story]:
    return Story.objects.exclude(scored_with__in=["", judging.live_key()])


def rescore_outdated(wait: bool = False) -> None:
    with exclusive("rescoring", wait) as held:
        while held and (story := outdated().order_by("-pk").first()):
            rescore(story, judging.live_key())


def rescore(story: Story, key: str) -> None:
    with transaction.atomic():
        # Under the lock no refresh is half done, so every later one has a later time.
        list(Story.objects.select_for_update(no_key=True).filter(pk=story.pk))
        began = timezone.now()
    shown = {
        row[0]: row[1:]
        for row in Entry.objects.filter(story=story).values_list("pk", "picture", "kind", "verdict", "marked", *SOCIAL)
    }
    opinions: dict[int, Opinion] = {}
    stacks: dict[int, list[verdicts.Candidate]] = defaultdict(list)
    copies = (
        Copy.objects.filter(story=story, entry__isnull=False, picture__analysis__version=schema.VERSION)
        .values_list(
            *("entry", "picture", "picture__width", "picture__height", "picture__merit", "override", "chosen"),
            *(f"picture__analysis__{name}" for name in judging.NUMBERS),
        )
        .iterator(ROWS_AT_ONCE)
    )
    while chunk := list(islice(copies, ROWS_AT_ONCE)):
        rows = [row for row in chunk if row[0] in shown]
        judged = judge(key, [row[7:] for row in rows], [shown[row[0]][4:] for row in rows])
        for (entry, picture, width, height, merit, override, chosen, *_), opinion in zip(rows, judged, strict=True):
            stacks[entry].append(verdicts.Candidate(picture, min(width, height), merit, opinion.kind, override, chosen))
            if picture == shown[entry][0]:
                opinions[entry] = opinion

    # Where the new model's spam verdicts change what is shown, the whole entry is derived again afterwards.
    changed = [
        entry
        for entry, (picture, kind, verdict, marked, *_) in shown.items()
        if entry in stacks
        and verdict != Verdict.DISCREDITED
        and verdicts.choose(story, stacks[entry], marked) != (picture, kind)
    ]
    with transaction.atomic():
        for locked in Story.objects.select_for_update(no_key=True).filter(pk=story.pk):
            scores = [(*opinion[:3], entry) for entry, opinion in sorted(opinions.items())]
            update_rows(Entry, ["score", "plain", "newsworthy"], scores)
            locked.scored_with = key
            locked.save(update_fields=["scored_with"])
            meanwhile = Entry.objects.filter(story=story, updated_at__gte=began)
            if stack_ids := list(meanwhile.values_list("stack", flat=True)):
                entries.refresh_story(locked, stack_ids)
            for start in range(0, len(changed), ROWS_AT_ONCE):
                Copy.objects.filter(entry__in=changed[start : start + ROWS_AT_ONCE]).update(dirty=True)
