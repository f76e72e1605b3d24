"""Decoding a video in a process of its own, so that one which crashes or hangs FFmpeg harms nothing else."""

import json
import subprocess
import sys
from base64 import b64decode
from typing import IO, NamedTuple

from ranking.errors import Refusal
from ranking.vision.video import limits


class Still(NamedTuple):
    microseconds: int  # from the video's first frame
    jpeg: bytes


def best_stills(file: IO[bytes]) -> list[Still]:
    """A few sharp and distinct frames, earliest first. `file` must be one on disk."""
    return _run(file)


def neighbour(file: IO[bytes], microseconds: int, frames: int) -> Still:
    """The frame that is so many after the one at this time, or before it, or else the last that way."""
    return _run(file, microseconds, frames)[0]


def timecode(microseconds: int) -> str:
    minutes, milliseconds = divmod(round(microseconds / 1000), 60_000)
    return f"{minutes:02}:{milliseconds / 1000:06.3f}"


def _run(file: IO[bytes], *arguments: int) -> list[Still]:
    command = [sys.executable, "-P", "-m", __package__, *map(str, arguments)]
    try:
        done = subprocess.run(command, stdin=file, stdout=subprocess.PIPE, timeout=limits.MAX_DECODING_SECONDS)
    except subprocess.TimeoutExpired:
        raise Refusal(f"The video took over {limits.MAX_DECODING_SECONDS} seconds to decode.") from None
    if done.returncode:
        raise Refusal("The video stopped its decoder. It may be damaged.") from ChildProcessError(done.returncode)
    answer = json.loads(done.stdout)
    if "refusal" in answer:
        raise Refusal(answer["refusal"])
    return [Still(microseconds, b64decode(jpeg)) for microseconds, jpeg in answer["stills"]]
