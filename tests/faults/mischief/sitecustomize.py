"""Loaded by every process of a site under test: tasks come twice, and marked pictures crash or hang their reader."""

import os
import signal

from celery import Celery
from PIL import Image

send, open_picture = Celery.send_task, Image.open


def send_twice(*args, **options):
    send(*args, **options)
    return send(*args, **options)


def open_or_crash(stream, *args, **options):
    data = getattr(stream, "getvalue", bytes)()
    if data.endswith(b"crashes its decoder"):
        os.kill(os.getpid(), signal.SIGKILL)
    if data.endswith(b"hangs its decoder"):
        os.write(2, b"The decoder hangs.")
        signal.pause()
    return open_picture(stream, *args, **options)


Celery.send_task, Image.open = send_twice, open_or_crash
