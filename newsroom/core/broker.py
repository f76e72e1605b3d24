"""A Celery broker that is only a folder.

Kombu's own filesystem transport shows a message before it is written, and a worker that reads it then dies.
"""

import os
import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from django.conf import settings
from kombu.transport import virtual
from kombu.utils import json

from ranking.files import atomic_write


class Channel(virtual.Channel):
    def _messages(self, queue: str) -> list[Path]:
        # Not `glob`, which takes several times as long, ten times a second.
        with suppress(FileNotFoundError), os.scandir(f"{settings.HOME}/queue") as files:
            return sorted(Path(file) for file in files if file.name.endswith(f".{queue}"))
        return []

    def _put(self, queue: str, message: dict[str, Any], **options: Any) -> None:
        path = settings.HOME / "queue" / f"{time.time_ns()}-{uuid.uuid4().hex}.{queue}"
        with atomic_write(path, durable=False) as out:  # losing one does no harm, and waiting for a busy disk does
            out.write(json.dumps(message).encode())

    def _get(self, queue: str, timeout: float | None = None) -> dict[str, Any]:
        for path in self._messages(queue):
            # Whoever removes the file has the message. One that a power cut left empty is dropped.
            with suppress(FileNotFoundError, ValueError):
                content = path.read_bytes()
                path.unlink()
                return json.loads(content)
        raise Empty

    def _size(self, queue: str) -> int:
        return len(self._messages(queue))

    def _purge(self, queue: str) -> int:
        messages = self._messages(queue)
        for path in messages:
            path.unlink(missing_ok=True)
        return len(messages)


class Transport(virtual.Transport):
    Channel = Channel
    driver_type = driver_name = "folder"
    polling_interval = 0.1  # every look costs an idle site some of a core
