import threading
import time
from pathlib import Path

import pytest
from django.db import OperationalError, connection, transaction

from newsroom.core.sqlite import base
from newsroom.models import Story

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL keeps its own line"),
]


def started(work):
    def run():
        work()
        connection.close()

    (thread := threading.Thread(target=run)).start()
    return thread


def test_a_loop_of_transactions_lets_in_whoever_waits():
    waiters = []
    for turn in range(3):
        with transaction.atomic():
            Story.objects.create(name=f"bulk {turn}")
            waiters.append(started(lambda turn=turn: Story.objects.create(name=f"editor {turn}")))
            time.sleep(0.3)  # by when SQLite's own handler would sleep a tenth of a second between tries
    for waiter in waiters:
        waiter.join()
    names = Story.objects.order_by("pk").values_list("name", flat=True)
    assert list(names) == [f"{who} {turn}" for turn in range(3) for who in ("bulk", "editor")]


def test_a_writer_gives_up_in_the_end_and_leaves_the_line(monkeypatch):
    def write():
        with pytest.raises(OperationalError, match="locked") as raised:
            Story.objects.create(name="Late")
        errors.append(raised.value)

    errors = []
    monkeypatch.setitem(connection.settings_dict["OPTIONS"], "timeout", 0.05)
    with transaction.atomic():
        started(write).join()
    Story.objects.create(name="Next")
    assert len(errors) == 1 and Story.objects.get().name == "Next"
    connection.close()


def test_the_log_starts_again_though_sqlite_never_catches_up_with_it(monkeypatch):
    monkeypatch.setattr(base, "LOG_BYTES", 100_000)
    connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)").execute("PRAGMA wal_autocheckpoint=0")
    for number in range(100):
        Story.objects.create(name=f"Story {number}", about="x" * 10_000)
    assert Path(f"{connection.settings_dict['NAME']}-wal").stat().st_size < 200_000
    for story in Story.objects.iterator(10):  # which keeps the log from being copied
        story.save()
    connection.close()
