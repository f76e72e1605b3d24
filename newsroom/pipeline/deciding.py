"""An editor's decision: written on copies and pictures, logged so that it can be undone, and shown at once."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.db.models import Model, QuerySet

from newsroom.core.rows import update_rows
from newsroom.models import Copy, Entry, Status, Story, User
from newsroom.models.gallery import REMARKS, Action, Decision
from newsroom.pipeline import changes, enqueueing, entries, relevance, seen, shortlist
from newsroom.pipeline.faults import fails
from newsroom.storage import erasing
from ranking import predicting, prepared
from ranking.locks import exclusive

RESTACKING = (Action.SPLIT, Action.MERGE, Action.ORIGINAL)
GONE = "A picture is no longer in this story, or has joined another stack. Look again."


@dataclass
class Edit:
    decision: Decision
    stacks: set[int] = field(default_factory=set)  # whose entries are derived again afterwards

    def on_screen(self, entry_ids: Collection[int], saw: Mapping[int, seen.Seen], **what: bool) -> dict[Entry, Copy]:
        """The entries as they are now, each with the copy that the editor saw. `what` is for `seen.check`."""
        rows = prepared.in_bulk(lambda: Entry.objects.filter(pk__in=entry_ids))
        found = [rows[pk] for pk in dict.fromkeys(entry_ids) if pk in rows]
        if len(found) < len(set(entry_ids)) or any(entry.story_id != self.decision.story_id for entry in found):
            raise seen.Stale(GONE)
        for entry in found:
            if self.decision.action not in REMARKS:
                seen.check(entry, saw.get(entry.pk), **{"same_file": False, **what})
        pictures = {entry: saw[entry.pk].picture if entry.pk in saw else entry.picture_id for entry in found}
        visible = prepared.fetch(
            lambda: (
                Copy.objects.filter(entry__in=entry_ids, hidden=False)
                .select_related("picture")
                .defer("picture__metadata")
            )
        )
        copies = {(copy.entry_id, copy.picture_id): copy for copy in visible}
        if any((entry.pk, picture) not in copies for entry, picture in pictures.items()):
            raise seen.Stale("The copy that you saw has been removed, or split off. Look again.")
        self.stacks.update(entry.stack_id for entry in found)
        shown = {entry: copies[entry.pk, picture] for entry, picture in pictures.items()}
        self.decision.copies.add(*shown.values())
        return shown

    def update(self, rows: QuerySet[Any], **values: Any) -> None:
        stored = list(rows.values("pk", *values))
        for name, after in values.items():
            by_value: dict[Any, list[int]] = {}
            for row in stored:
                if row[name] != after:
                    by_value.setdefault(row[name], []).append(row["pk"])
            for before, ids in by_value.items():
                rows.model.objects.filter(pk__in=ids).update(**{name: after})
                self.decision.changes.append([rows.model._meta.model_name, name, before, after, ids])

    def update_each(self, model: type[Model], name: str, values: Mapping[int, tuple[int, int]]) -> None:
        """Give rows a number each. `values` has, by id, the one before and the one after."""
        changed = {pk: pair for pk, pair in values.items() if pair[0] != pair[1]}
        update_rows(model, [name], [(after, pk) for pk, (_, after) in changed.items()])
        self.decision.changes += [[model._meta.model_name, name, *pair, [pk]] for pk, pair in changed.items()]

    def add(self, row: Model) -> None:
        row.save()
        self.decision.changes.append([row._meta.model_name, None, None, None, [row.pk]])

    def pin(self, entry: Entry, copy: Copy) -> None:
        """Keep this copy on show, whatever arrives."""
        self.update(entry.copies.exclude(pk=copy.pk), chosen=False)
        self.update(Copy.objects.filter(pk=copy.pk), chosen=True)

    def set_status(
        self, entry_ids: Collection[int], shown: Collection[Copy], status: str, off_topic: bool = False
    ) -> None:
        ids = [copy.pk for copy in shown]
        if status == Status.PICKED:
            shortlist.place(self.decision.story, list(shown))
        self.update(
            Copy.objects.filter(entry__in=entry_ids).exclude(pk__in=ids), off_topic=False, status=Status.UNDECIDED
        )
        self.update(Copy.objects.filter(pk__in=ids), status=status, off_topic=off_topic)


@contextmanager
def deciding(story: Story, by: User | None, action: str, restacks: bool = False) -> Iterator[Edit]:
    restacks |= action in RESTACKING
    predicting.load(story.scored_with or predicting.live_key())  # slow the first time, so not under the lock
    with exclusive("stacking") if restacks else nullcontext():
        with transaction.atomic(), enqueueing.without_workers():
            story = Story.lock(story.pk)
            edit = Edit(Decision.objects.create(story=story, by=by, action=action))
            yield edit
            edit.decision.save()
            # Under the lock, so that the next write is checked against the result of this one.
            entries.refresh_story(story, edit.stacks)
            changed = (edit.decision.undoes or edit.decision).changes
            # A plain rejection teaches nothing, since a poor picture may well be of the story.
            strays = any(name == "off_topic" for _, name, *_ in changed)
            if teaches := strays or any(Status.PICKED in values for _, _, *values, _ in changed):
                relevance.teach(story)
            decision, stacks = edit.decision, edit.stacks
            shown = prepared.fetch(lambda: Copy.objects.filter(decisions=decision).values_list("entry", flat=True))
            changes.touch(story, set(filter(None, shown)))
            if shared := prepared.exists(lambda: Copy.in_stacks(stacks).exclude(story=story)):
                # Should this process die before the other stories have caught up, a worker sees to them.
                enqueueing.mark_dirty(Copy.in_stacks(stacks).filter(story=story))
        if shared:
            fails(entries.refresh, edit.stacks)
        if restacks:
            erasing.drop_empty_stacks(edit.stacks)
    if strays:  # the editor waits to see their like sink
        fails(relevance.learn, story)
    elif teaches:
        enqueueing.send("newsroom.tasks.update_relevance")
