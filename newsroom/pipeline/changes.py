"""The log by which open pages catch up, and old links find a picture that has joined another entry."""

from collections.abc import Collection, Mapping
from datetime import timedelta
from operator import attrgetter

from django.db.models import QuerySet
from django.utils import timezone

from newsroom.models import Copy, Entry, Story
from newsroom.models.gallery import EntryChange
from ranking import prepared

KEPT_FOR = timedelta(days=7)
# Not scores or counts of posts, which change with every repost.
_visible = attrgetter(
    *("picture_id", "kind", "status", "verification", "permission_step", "pinned", "better_copy", "conflict"),
    *("manipulated_copies", "sensitive", "copy_count", "author", "disputed", "repost", "agency", "ai_generated"),
    *("provisional", "permission", "anonymous", "caption_step", "crop", "sent"),
)


def record(story: Story, before: Mapping[int, Entry], after: Mapping[int, Entry]) -> None:
    """Both are by stack."""
    changes = []
    for stack, old in before.items():
        if (new := after.get(stack)) is None:
            changes.append(EntryChange(story=story, entry=old.pk, picture_id=old.picture_id))
        elif _visible(old) != _visible(new):
            shelved, rescored = old.verdict != new.verdict, old.provisional and not new.provisional
            changes.append(EntryChange(story=story, entry=old.pk, shelved=shelved, rescored=rescored))
    EntryChange.objects.bulk_create(changes)


def touch(story: Story, entry_ids: Collection[int]) -> None:
    """For what shows on a picture's page and not in its entry, such as a note."""
    EntryChange.objects.bulk_create(EntryChange(story=story, entry=pk) for pk in entry_ids)


def of(story: Story | None) -> QuerySet[EntryChange]:
    return EntryChange.objects.filter(story=story) if story else EntryChange.objects.all()


def latest(story: Story | None) -> int:
    return prepared.first(lambda: of(story).order_by("-pk").values_list("pk", flat=True)) or 0


def successor(entry_id: int) -> int | None:
    """The entry that now has the picture of one that has gone."""
    gone = EntryChange.objects.filter(entry=entry_id, picture__isnull=False).first()
    copy = gone and Copy.objects.filter(story=gone.story_id, picture=gone.picture_id, hidden=False).first()
    return copy.entry_id if copy and copy.entry_id != entry_id else None


def forget_old() -> None:
    EntryChange.objects.filter(picture=None, at__lt=timezone.now() - KEPT_FOR).delete()
