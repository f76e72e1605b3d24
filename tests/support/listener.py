"""The listener's jobs, run in the test's own process."""

from contextlib import closing
from datetime import timedelta
from unittest.mock import patch

from django.utils import timezone

from newsroom.listening import polling, rechecking, streaming
from newsroom.models.sources import Source, Watch
from newsroom.sources import jetstream


def poll(source):
    """Take a source's turn now, unless it is switched off or has failed."""
    Source.objects.update(due_at=timezone.now())
    polling.poll(source.pk)
    return Source.objects.get(pk=source.pk)


def recheck(network):
    Watch.objects.update(due_at=timezone.now())
    rechecking.recheck(network)


def recheck_for(network, hours):
    """Look the watched posts up once an hour, as if this many hours were passing."""
    for _ in range(hours):
        Watch.objects.update(checked_at=timezone.now() - timedelta(hours=1))
        recheck(network)


def stream(server, on_last_frame=lambda: None):
    """Follow the real stream until the server's last frame is stored. Then the connection is closed."""
    real = jetstream.events

    def events(cursor):
        with closing(real(cursor)) as heard:
            for event in heard:
                yield event
                if event.at == server.frames[-1][0]:
                    break
        on_last_frame()
        with patch.object(streaming, "REFRESH_SECONDS", -1):
            yield jetstream.Event()

    with patch.object(jetstream, "events", events):
        streaming.listen()
