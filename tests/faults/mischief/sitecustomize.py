"""Loaded by every process of a site under test: each task is delivered twice, and one picture crashes its reader."""

import os
import signal

from celery import Task
from PIL import Image

send, open_picture = Task.apply_async, Image.open


def send_twice(*args, **options):
    send(*args, **options)
    return send(*args, **options)


def open_or_crash(stream, *args, **options):
    if getattr(stream, "getvalue", bytes)().endswith(b"crashes its decoder"):
        os.kill(os.getpid(), signal.SIGKILL)
    return open_picture(stream, *args, **options)


Task.apply_async, Image.open = send_twice, open_or_crash
