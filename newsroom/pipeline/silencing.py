"""Setting aside the pictures whose posts have all been muted. It needs no model, so a whole story takes seconds."""

from collections import Counter

from django.db.models import QuerySet
from django.utils import timezone

from newsroom.models import Copy, Entry, Story, Verdict
from newsroom.models.gallery import EntryChange
from newsroom.pipeline import carriers, enqueueing, relevance, verdicts


def follow_mutes(story: Story, copies: QuerySet[Copy]) -> None:
    """Some posts of these copies have just been muted, under the story's lock."""
    entry_of = dict(copies.filter(dirty=False).exclude(entry=None).values_list("picture", "entry"))
    unmuted = carriers.attachments_of(story.pk, entry_of).filter(hidden_at=None, post__muted=False)
    heard = set(unmuted.values_list(carriers.PICTURE, flat=True).distinct())
    silent = {entry for picture, entry in entry_of.items() if picture not in heard}
    rows = list(
        Copy.objects.filter(entry__in=silent).values_list("entry", "entry__kind", "entry__posts", *verdicts.COLUMNS)
    )
    sizes, before = Counter(entry for entry, *_ in rows), {}
    for entry, kind, posts, *columns in rows:
        copy = verdicts.CopyFacts._make(columns)
        # Among several copies, or with one that an editor chose, the model's view may still count.
        if sizes[entry] == 1 and posts and not (copy.chosen or copy.override):
            silent.remove(entry)
            objection = verdicts.objections(story, [copy], {}, muted=True, marked=False)[copy.picture]
            if objection == "muted" and kind != objection:
                before[entry] = kind
    Entry.objects.filter(pk__in=before).update(verdict=Verdict.SPAM, kind="muted", updated_at=timezone.now())
    EntryChange.objects.bulk_create(
        EntryChange(story_id=story.pk, entry=entry, shelved=not kind) for entry, kind in before.items()
    )
    if before:
        relevance.outdate(story)
    enqueueing.mark_dirty(Copy.objects.filter(entry__in=silent))
