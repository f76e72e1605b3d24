"""Moving a story to the live model. Scores are worked out first, and then all switch in one transaction."""

from collections.abc import Iterator
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from newsroom.core.rows import room_for, update_rows
from newsroom.models import Copy, Entry, Story
from newsroom.pipeline import enqueueing, entries, relevance, verdicts
from newsroom.pipeline.scoring import score_stacks
from newsroom.storage.inventory import batches
from ranking import predicting
from ranking.locks import exclusive

BATCH_SIZE = 2000


class StoredEntry(NamedTuple):
    """An entry as it stands. It sums up its posts, which would take far longer to read than scoring takes."""

    pk: int
    stack: int
    picture: int
    kind: str
    news: bool
    provisional: bool
    marked: bool
    reposts: int | None
    followers: int | None
    posts: int | None
    copy_posts: int | None
    facts: list[verdicts.CopyFacts]

    @property
    def muted(self) -> bool:
        return self.kind == "muted"

    def social(self, picture: int) -> predicting.Social:
        """Those of the copy that is shown, whose scores alone are stored."""
        return self.reposts, self.followers, self.posts, self.copy_posts


def outdated() -> QuerySet[Story]:
    return Story.objects.exclude(scored_with__in=["", predicting.live_key()])


def rescore_outdated(wait: bool = False) -> None:
    with exclusive("rescoring", wait) as held:
        while held and (story := outdated().order_by("-pk").first()):
            rescore(story, predicting.live_key())


def rescore(story: Story, key: str) -> None:
    with transaction.atomic():
        # Under the lock no refresh is half done, so every later one has a later time.
        list(Story.locking(story.pk))
        began = timezone.now()
    scores, crossed, changed = [], [], []
    for stored in _stored(story):
        for stack, scored in score_stacks(story, stored, key).items():
            entry = stored[stack]
            if prediction := scored.predictions.get(entry.picture):
                scores.append((prediction.score, prediction.plain, prediction.newsworthy, entry.pk))
                if prediction.news != entry.news:
                    crossed.append((prediction.news, entry.pk))
            # Where the new model's spam verdicts change what is shown, the whole entry is derived again afterwards.
            if (scored.shown, scored.kind, scored.provisional) != (entry.picture, entry.kind, entry.provisional):
                changed.append(entry.pk)
    with transaction.atomic():
        for locked in Story.locking(story.pk):
            with room_for(len(scores)):
                update_rows(Entry, ["score", "plain", "newsworthy"], scores)
                update_rows(Entry, ["news"], crossed)
            locked.scored_with = key
            locked.save(update_fields=["scored_with"])
            relevance.outdate(locked)
            if meanwhile := list(story.entries.filter(updated_at__gte=began).values_list("stack", flat=True)):
                entries.refresh_story(locked, meanwhile)
            for ids in batches(changed, BATCH_SIZE):
                enqueueing.mark_dirty(Copy.objects.filter(entry__in=ids))


def _stored(story: Story) -> Iterator[dict[int, StoredEntry]]:
    """The story's entries by stack, a batch at a time."""
    for rows in batches(list(story.entries.order_by("pk").values_list(*StoredEntry._fields[:-1])), BATCH_SIZE):
        by_id = {row[0]: StoredEntry._make((*row, [])) for row in rows}
        for entry, *facts in Copy.objects.filter(entry__in=by_id).values_list("entry", *verdicts.COLUMNS):
            by_id[entry].facts.append(verdicts.CopyFacts._make(facts))
        yield {entry.stack: entry for entry in by_id.values()}
