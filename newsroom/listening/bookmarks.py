"""A source's place in Bluesky's stream: a time, and the sequence number that one host gave it."""

from dataclasses import dataclass

from django.conf import settings
from django.db.models import QuerySet

from newsroom.models.sources import Source
from newsroom.sources.fields import Json
from newsroom.sources.jetstream import Event

MINUTE = 60_000_000
MINUTES_NOTED = 30

# The first number heard in each recent minute. It spares a new source, and all who wait for it, an hour's replay.
_numbers: dict[tuple[int, str], int] = {}


@dataclass
class Bookmark:
    at: int
    seq: int = 0

    @classmethod
    def of(cls, source: Source) -> "Bookmark":
        same_host = source.cursor.get("host") == settings.JETSTREAM_URL
        return cls(source.cursor["at"], source.cursor["seq"] if same_host else 0)

    @property
    def cursor(self) -> Json:
        """For the source to keep."""
        return {"at": self.at, "seq": self.seq, "host": settings.JETSTREAM_URL}

    @property
    def start(self) -> int:
        """For the stream to start from."""
        return self.seq or _numbers.get((self.at // MINUTE - 1, settings.JETSTREAM_URL), self.at)

    def precedes(self, event: Event) -> bool:
        """Whether the event is still to be read. Times alone need not be in order."""
        return (event.seq > self.seq or event.at > self.at) if self.seq else event.at >= self.at

    def advance(self, event: Event) -> None:
        self.at, self.seq = max(self.at, event.at), event.seq or self.seq


def note(event: Event) -> None:
    if event.seq and (key := (event.at // MINUTE, settings.JETSTREAM_URL)) not in _numbers:
        _numbers[key] = event.seq
        if len(_numbers) > MINUTES_NOTED:
            del _numbers[min(_numbers)]


def forget_numbers(sources: QuerySet[Source]) -> None:
    """They resume by time, at which the host says whether anything was missed."""
    _numbers.clear()
    for source in sources:
        sources.filter(pk=source.pk).update(cursor={"at": source.cursor["at"]})
