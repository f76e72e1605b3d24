"""A process that writes throughout each case, to see how long a writer is kept waiting."""

import multiprocessing
import time
from multiprocessing.connection import Connection

import django

PAUSE = 0.05


class Probe:
    def __init__(self) -> None:
        context = multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_write, args=(theirs,), daemon=True)
        self.process.start()
        theirs.close()
        self.pipe.recv()

    def watch(self, story: int | None) -> float:
        """Write in this story from now on, or in none. Returns the longest wait since the last call."""
        self.pipe.send(story)
        return self.pipe.recv()

    def close(self) -> None:
        self.process.terminate()
        self.process.join()


def _write(pipe: Connection) -> None:
    django.setup()
    from django.db import OperationalError, transaction
    from django.utils import timezone

    from newsroom.models import Story, User

    own = User.objects.filter(pk=User.objects.create(username="probe").pk)
    story, longest = None, 0.0
    pipe.send("ready")
    while True:
        if pipe.poll(PAUSE if story else None):
            story = pipe.recv()
            pipe.send(longest)
            longest = 0
            continue
        start = time.perf_counter()
        try:
            # As a pick does. On PostgreSQL, only the story's lock can keep it waiting.
            with transaction.atomic():
                Story.lock(story)
                own.update(last_login=timezone.now())
        except OperationalError as error:
            print(f"The probe could not write: {error}", flush=True)
        longest = max(longest, time.perf_counter() - start)
