"""Files in, arrivals out. Every file ends as a picture that waits for analysis, as posts, or as a refusal."""

import posixpath
from collections.abc import Callable, Iterable
from functools import partial

from django.db import transaction

from newsroom.core.text import clean_text
from newsroom.intake import archives
from newsroom.intake.files import URL, File
from newsroom.intake.posts import add_posts
from newsroom.models import Arrival, Copy, Story
from newsroom.pipeline import enqueueing
from newsroom.sources.records import PostRecord
from ranking import pictures
from ranking.errors import Refusal
from ranking.models import Picture, Priority, State

PICTURE_BATCH_SIZE = 32
POST_BATCH_SIZE = 1000
MAX_BAD_ROWS = 1000


class Importer:
    def __init__(self, story: Story, priority: int = Priority.BULK, on_saved: Callable[[], object] = lambda: None):
        self.story, self.priority, self.on_saved = story, priority, on_saved
        # The name of everything taken in, by its arrival's key.
        self.names: dict[str, str] = {}
        # What is worth saying of a table that was read, such as its encoding, by its name.
        self.notes: dict[str, str] = {}
        self._unsaved: dict[str, tuple[Arrival, Picture | None]] = {}
        self._superseded: list[str] = []

    def take(self, files: Iterable[File], in_archive: bool = False) -> None:
        for file in files:
            try:
                if file.is_archive:
                    self._archive(file, in_archive)
                elif file.is_table:
                    self._table(file)
                else:
                    self._picture(file)
            except Refusal as refusal:
                self._refuse(file.name, file.identity, refusal, remark=file.is_table and not file.named)
        self._save()

    def _archive(self, file: File, nested: bool) -> None:
        if nested:
            raise Refusal("It is an archive inside an archive. Add it by itself.")
        with archives.members(file) as members:
            self._superseded.append(Arrival.key_of(file.identity))
            self.take(members, in_archive=True)

    def _picture(self, file: File) -> str:
        picture = pictures.write(file.read())
        # With the bytes in the key, two people's IMG_0001.jpg are two pictures.
        key, path_key = Arrival.key_of(file.identity, picture.sha256), Arrival.key_of(file.identity)
        self._superseded.append(path_key)
        return self._add(Arrival(key=key, file=path_key, name=file.name, state=State.DONE), picture)

    def _table(self, file: File) -> None:
        from newsroom.sources.files import read_posts

        records: list[PostRecord] = []
        keys: dict[str, str] = {}
        bad_rows = 0
        with file.open() as stream:
            try:
                for record in read_posts(
                    stream, posixpath.basename(file.name), partial(self.notes.__setitem__, file.name)
                ):
                    if isinstance(record, Refusal):
                        if (bad_rows := bad_rows + 1) > MAX_BAD_ROWS:
                            raise Refusal(f"Over {MAX_BAD_ROWS:,} rows are bad, so the rest of the file was not read.")
                        self._refuse(file.name, f"{file.identity}\0{record}", record, remark=True)
                        continue
                    for image in record.images:
                        if image.location not in keys:
                            keys[image.location] = self._locate(file, image.location)
                    records.append(record)
                    if len(records) >= POST_BATCH_SIZE:
                        batch, records = records, []
                        self._save_posts(batch, keys)
            except Refusal:
                self._save_posts(records, keys)
                raise
        self._superseded.append(Arrival.key_of(file.identity))
        self._save_posts(records, keys)

    def _locate(self, table: File, location: str) -> str:
        if URL.match(location):
            key = Arrival.key_of(location)
            self.names[key] = location
            return key
        name = identity = location
        try:
            file = table.beside(location)
            name, identity = file.name, file.identity
            return self._picture(file)
        except Refusal as refusal:
            return self._refuse(name, identity, refusal)

    def _refuse(self, name: str, identity: str, refusal: Refusal, remark: bool = False) -> str:
        key, reason = Arrival.key_of(identity), clean_text(str(refusal))
        return self._add(Arrival(key=key, name=name, state=State.REFUSED, reason=reason, remark=remark), None)

    def _add(self, arrival: Arrival, picture: Picture | None) -> str:
        arrival.story, arrival.name, arrival.priority = self.story, clean_text(arrival.name), self.priority
        self.names[arrival.key] = arrival.name
        self._unsaved[arrival.key] = arrival, picture
        if len(self._unsaved) >= PICTURE_BATCH_SIZE:
            self._save()
        return arrival.key

    def _save(self) -> None:
        with transaction.atomic():
            Story.lock(self.story.pk)
            # What was refused before and can be read now is no longer a refusal.
            Arrival.objects.filter(key__in=self._superseded, story=self.story, state=State.REFUSED).delete()
            ids = pictures.register([picture for _, picture in self._unsaved.values() if picture], self.priority)
            for arrival, picture in self._unsaved.values():
                arrival.picture_id = ids[picture.sha256] if picture else None
            Arrival.objects.bulk_create(
                [arrival for arrival, _ in self._unsaved.values()],
                update_conflicts=True,
                unique_fields=["key", "story"],
                update_fields=["reason"],
            )
            Copy.objects.bulk_create(
                [Copy(story=self.story, picture_id=pk) for pk in ids.values()], ignore_conflicts=True
            )
        self._unsaved, self._superseded = {}, []
        self.on_saved()

    def _save_posts(self, records: list[PostRecord], keys: dict[str, str]) -> None:
        self._save()
        add_posts(self.story, records, self.priority, keys)
        urls = [keys[image.location] for record in records for image in record.images if URL.match(image.location)]
        # Bringing a file again is how a user asks for what could not be fetched to be tried again.
        enqueueing.retry(Arrival.retryable().filter(key__in=urls, story=self.story))
        self.on_saved()
