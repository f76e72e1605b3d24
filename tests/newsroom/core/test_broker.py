from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import Empty

from kombu import Connection

import newsroom.core.queue  # noqa: F401  It names the transport.


def test_each_message_comes_whole_and_once_to_readers_that_race_its_writer(settings):
    (settings.HOME / "queue" / "0.race").touch()  # as a power cut leaves one
    received = []

    def read():
        with Connection("folder://localhost") as connection, connection.SimpleQueue("race", no_ack=True) as queue:
            while len(received) < 300:
                with suppress(Empty):
                    received.append(queue.get_nowait().payload["number"])

    with ThreadPoolExecutor() as pool, Connection("folder://localhost") as connection:
        readers = [pool.submit(read) for _ in range(3)]
        for number in range(300):
            connection.Producer().publish({"number": number, "padding": "x" * 20_000}, routing_key="race")
    assert [reader.result() for reader in readers] == [None] * 3
    assert sorted(received) == list(range(300))
