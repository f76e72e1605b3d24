"""XMP sidecars: files that give the credit and caption of the picture whose name they share."""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import Any

from django.db import transaction

from newsroom.core.text import clean_text
from newsroom.intake.files import File
from newsroom.intake.names import fold
from newsroom.models import Arrival, Copy, Story
from newsroom.pipeline import enqueueing
from ranking.errors import Refusal
from ranking.models import Picture, State
from ranking.vision.sidecar import overlaid

# A browser sends a folder in parcels. A namesake that came longer than this before the latest is someone else's.
TOGETHER = timedelta(minutes=10)


class Sidecars:
    """Held back until the pictures that came with them are saved. `names` is the importer's."""

    def __init__(self, story: Story, names: dict[str, str]) -> None:
        self.story, self.names = story, names
        self.files: list[File] = []

    def sift(self, files: Iterable[File]) -> Iterator[File]:
        """All the files but the sidecars."""
        for file in files:
            if file.name.lower().endswith(".xmp"):
                self.files.append(file)
            else:
                yield file

    def attach(self) -> None:
        if not self.files:
            return
        from ranking.vision.metadata import read_sidecar

        namesakes = defaultdict(list)
        arrivals = Arrival.objects.filter(story=self.story, picture__erased=False).exclude(file=None).order_by("pk")
        for arrival in arrivals.only("key", "name", "file", "picture_id", "created_at"):
            for name in {_plain(arrival.name), posixpath.splitext(_plain(arrival.name))[0]}:
                namesakes[name].append(arrival)
        found: dict[int, dict[str, Any]] = {}
        # "a.jpg.xmp" is for one file and "a.xmp" for any, so the longer name has the last word.
        for file in sorted(self.files, key=lambda file: len(file.name)):
            try:
                fields = read_sidecar(file.read())
                for picture in self._pictures(file, namesakes[_plain(file.name).removesuffix(".xmp")]):
                    found[picture] = found.get(picture, {}) | fields
            except Refusal as refusal:
                self._remark(file, str(refusal))
            else:
                Arrival.objects.filter(story=self.story, key=Arrival.key_of(file.identity)).delete()
        for picture, fields in found.items():
            _store(picture, fields)

    def _pictures(self, file: File, namesakes: list[Arrival]) -> list[int]:
        """Those in its folder that came with it, or else the last that came before."""
        folder = posixpath.dirname(file.identity)
        beside = [a for a in namesakes if a.file == Arrival.key_of(posixpath.join(folder, posixpath.basename(a.name)))]
        if not beside:
            raise Refusal("It is an XMP sidecar, and no picture beside it has its name. Add it again with the picture.")
        latest = {a.file: a for a in beside if a.created_at >= beside[-1].created_at - TOGETHER}
        return [a.picture_id for a in [a for a in beside if a.key in self.names] or latest.values() if a.picture_id]

    def _remark(self, file: File, reason: str) -> None:
        key, name = Arrival.key_of(file.identity), clean_text(file.name)
        self.names[key] = name
        refused = {"name": name, "state": State.REFUSED, "reason": reason, "remark": True}
        Arrival.objects.update_or_create(story=self.story, key=key, defaults=refused)


def _plain(path: str) -> str:
    return fold(posixpath.basename(path))


@transaction.atomic
def _store(picture: int, sidecar: dict[str, Any]) -> None:
    row = Picture.objects.filter(pk=picture, erased=False)
    stored = row.select_for_update(no_key=True).values_list("metadata", flat=True).first()
    if stored is not None and stored.get("sidecar", {}) != sidecar:
        row.update(metadata=overlaid(stored, sidecar))
        enqueueing.mark_dirty(Copy.objects.filter(picture=picture))
