"""The decoder's process: a video on standard input, and stills as JSON on standard output."""

import json
import signal
import sys
from base64 import b64encode
from typing import Any

from ranking.errors import Refusal
from ranking.vision.video import choosing, limits, rendering
from ranking.vision.video.clip import Clip


def answer(arguments: list[str]) -> dict[str, Any]:
    try:
        clip = Clip(sys.stdin.buffer)
        frames = [clip.neighbour(*map(int, arguments))] if arguments else choosing.choose(clip)
    except Refusal as refusal:
        return {"refusal": str(refusal)}
    return {"stills": [(at, b64encode(jpeg).decode()) for at, jpeg in rendering.render(clip, frames)]}


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is no fault of the video's
    signal.alarm(limits.MAX_DECODING_SECONDS + 10)  # should the caller be killed meanwhile
    json.dump(answer(sys.argv[1:]), sys.stdout)
