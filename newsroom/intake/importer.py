"""Files in, arrivals out. Every file ends as a picture or a video that waits to be read, as posts, or as a refusal."""

import posixpath
from collections.abc import Callable, Iterable
from functools import partial

from django.db import transaction

from newsroom.core.text import clean_text
from newsroom.intake import archives, mending, videos
from newsroom.intake.files import URL, File, below, store
from newsroom.intake.names import Missing, fold
from newsroom.intake.posts import add_posts
from newsroom.intake.sidecars import Sidecars
from newsroom.models import Arrival, Copy, Story, Video
from newsroom.pipeline import enqueueing, progress
from newsroom.sources.records import PostRecord
from newsroom.storage import leftovers
from ranking import pictures, prepared
from ranking.errors import Refusal
from ranking.models import Picture, Priority, State

PICTURE_BATCH_SIZE = 32
# In one transaction, for which an editor may have to wait. A new post takes far longer, since its words are read.
POST_BATCH_SIZE, NEW_POST_BATCH_SIZE = 1500, 750
MAX_BAD_ROWS = 1000


class Importer:
    def __init__(self, story: Story, priority: int = Priority.BULK, on_saved: Callable[[], object] = lambda: None):
        self.story, self.priority, self.on_saved = story, priority, on_saved
        # The name of everything taken in, by its arrival's key.
        self.names: dict[str, str] = {}
        # What is worth saying of a table that was read, such as its encoding, by its name.
        self.notes: dict[str, str] = {}
        self._unsaved: dict[str, tuple[Arrival, Picture | Video | None]] = {}
        # For each key that a file may have been refused under before, the key that it has now.
        self._successors: dict[str, str] = {}

    def take(self, files: Iterable[File], in_archive: bool = False) -> None:
        sidecars = Sidecars(self.story, self.names)
        for file in sidecars.sift(files):
            try:
                if file.is_archive:
                    self._archive(file, in_archive)
                elif file.is_table:
                    self._table(file)
                else:
                    self._picture(file)
            except Refusal as refusal:
                key = Arrival.key_of(file.identity)
                self._refuse(file.name, key, refusal, remark=file.is_table and not file.named)
        self._save()
        sidecars.attach()

    def _archive(self, file: File, nested: bool) -> None:
        if nested:
            raise Refusal("It is an archive inside an archive. Add it by itself.")
        with archives.members(file) as members:
            if not members:
                raise Refusal("The archive is empty, or holds only folders and hidden files.")
            self._accept(file)
            # Tables first, since a post's spelling of a name may be the only readable one.
            self.take(sorted(members, key=lambda member: not member.is_table), in_archive=True)

    def _accept(self, file: File) -> None:
        """An archive or a table that can be read is no longer a refusal."""
        key = Arrival.key_of(file.identity)
        Arrival.objects.filter(key=key, story=self.story, state=State.REFUSED, attachments=None).delete()

    def _picture(self, file: File) -> str:
        with file.open() as stream:
            written = store(stream)
        # With the bytes in the key, two people's IMG_0001.jpg are two pictures.
        key, path_key = Arrival.key_of(file.identity, written.sha256), Arrival.key_of(file.identity)
        self._successors |= {path_key: key, _missing_key(file.identity): key}
        return self._add(Arrival(key=key, file=path_key, name=file.name, state=State.DONE), written)

    def _table(self, file: File) -> None:
        from newsroom.sources.files import read_posts

        records: list[PostRecord] = []
        keys: dict[str, str] = {}
        batch_size = NEW_POST_BATCH_SIZE
        bad_rows, table, said = 0, Arrival.key_of(file.identity), set()
        save = partial(self._save_posts, keys=keys, table=table, settled=set())
        with file.open() as stream:
            try:
                for record in read_posts(
                    stream, posixpath.basename(file.name), partial(self.notes.__setitem__, file.name)
                ):
                    if isinstance(record, Refusal):
                        if (bad_rows := bad_rows + 1) > MAX_BAD_ROWS:
                            raise Refusal(f"Over {MAX_BAD_ROWS:,} rows are bad, so the rest of the file was not read.")
                        self._refuse(file.name, Arrival.key_of(file.identity, str(record)), record, True, table)
                        continue
                    said.add(mending.signature(clean_text(record.author), clean_text(record.text)))
                    for image in record.images:
                        if image.location not in keys:
                            keys[image.location] = self._locate(file, image.location)
                    records.append(record)
                    if len(records) >= batch_size:
                        batch, records = records, []
                        batch_size = NEW_POST_BATCH_SIZE if save(batch) else POST_BATCH_SIZE
            except Refusal:
                save(records)
                raise
        save(records)
        self._accept(file)
        with transaction.atomic():
            Story.lock(self.story.pk)
            earlier = Arrival.objects.filter(story=self.story, state=State.REFUSED, table=table, picture=None)
            mending.forget([pk for pk, key in earlier.values_list("pk", "key") if key not in self.names], said)

    def _locate(self, table: File, location: str) -> str:
        if URL.match(location):
            key = Arrival.key_of(location)
            self.names[key] = location
            return key
        name, key = location, Arrival.key_of(location)
        try:
            file = table.beside(location)
            name, key = file.name, Arrival.key_of(file.identity)
            return self._picture(file)
        except Missing as missing:
            name, identity = (
                posixpath.join(posixpath.dirname(path), below(location)) for path in (table.name, table.identity)
            )
            key = _missing_key(identity)
            self._successors[Arrival.key_of(identity)] = key
            return self._refuse(name, key, missing)
        except Refusal as refusal:
            return self._refuse(name, key, refusal)

    def _refuse(self, name: str, key: str, refusal: Refusal, remark: bool = False, table: str | None = None) -> str:
        reason = clean_text(str(refusal))
        return self._add(Arrival(key=key, name=name, state=State.REFUSED, reason=reason, remark=remark, table=table))

    def _add(self, arrival: Arrival, written: Picture | Video | None = None) -> str:
        arrival.story, arrival.priority = self.story, self.priority
        arrival.name = self.names.setdefault(arrival.key, clean_text(arrival.name))
        self._unsaved[arrival.key] = arrival, written
        if len(self._unsaved) >= PICTURE_BATCH_SIZE:
            self._save()
        return arrival.key

    def _save(self) -> None:
        unsaved = self._unsaved.values()
        with transaction.atomic():
            Story.lock(self.story.pk)
            ids = pictures.register([each for _, each in unsaved if isinstance(each, Picture)], self.priority)
            # A later release may read what an earlier one could not.
            enqueueing.retry(Picture.retryable().filter(pk__in=ids.values()))
            for arrival, written in unsaved:
                arrival.picture_id = ids[written.sha256] if isinstance(written, Picture) else None
            Arrival.objects.bulk_create(
                [arrival for arrival, _ in unsaved],
                update_conflicts=True,
                unique_fields=["key", "story"],
                update_fields=["reason"],
            )
            Copy.objects.bulk_create(
                [Copy(story=self.story, picture_id=pk) for pk in ids.values()], ignore_conflicts=True
            )
            videos.register({arrival.pk: each for arrival, each in unsaved if isinstance(each, Video)}, self.priority)
            successors = {old: new for old, new in self._successors.items() if old not in self.names}
            replaced = mending.supersede(self.story, successors, spared=self.names)
        leftovers.release(replaced)
        self._unsaved, self._successors = {}, {}
        self.on_saved()

    def _save_posts(self, records: list[PostRecord], keys: dict[str, str], table: str, settled: set[str]) -> int:
        """Return how many were new. `settled` has the keys that earlier posts of the table named."""
        if self._unsaved:
            self._save()
        named = {keys[image.location] for record in records for image in record.images} - settled
        settled |= named
        story = self.story
        # One transaction, since on SQLite each would wait for a turn of the workers'. `on_saved` wakes them.
        with transaction.atomic(), enqueueing.without_workers():
            new = add_posts(story, records, self.priority, keys)
            Arrival.objects.filter(key__in=named, story=story, picture=None).update(table=table)
            # Bringing a file again is how a user asks for what could not be fetched to be tried again.
            if prepared.exists(lambda: progress.unfetched(story)):
                enqueueing.retry(progress.unfetched(story).filter(key__in=named))
        self.on_saved()
        return new


def _missing_key(identity: str) -> str:
    """Of the refusal of a file that is not there. The file finds it, however it is spelled when it comes."""
    return Arrival.key_of(fold(identity), "missing")
