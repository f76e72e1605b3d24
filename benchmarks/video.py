"""Choosing the stills of a one-minute 1080p clip, on one core. The clips pan across real photographs, with grain."""

import os
import resource
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import numpy as np
from PIL import Image

from benchmarks.home import DATA
from benchmarks.stopwatch import measure, row, table, timed
from ranking.vision.video import decoder

WIDTH, HEIGHT, RATE, SECONDS, VIEWS = 1920, 1080, 30, 60, 6
# Encoder, bits a second, frames between key frames, and the encoder's own options.
CLIPS = {
    "H.264 as a phone records it.mov": ("libx264", 16e6, 30, {"preset": "superfast"}),
    "H.264 as a network serves it.mp4": ("libx264", 5e6, 250, {"preset": "superfast"}),
    "HEVC as a phone records it.mov": ("libx265", 8e6, 30, {"preset": "ultrafast", "x265-params": "log-level=none"}),
    "VP9.webm": ("libvpx-vp9", 4e6, 128, {"deadline": "realtime", "cpu-used": "8"}),
}


def write(path: Path, codec: str, bits: float, interval: int, options: dict[str, str]) -> None:
    frames = RATE * SECONDS // VIEWS
    grain = np.random.default_rng(0).integers(0, 6, (HEIGHT + frames, WIDTH, 3), np.uint8)
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, RATE, options, width=WIDTH, height=HEIGHT, bit_rate=int(bits))
        stream.codec_context.gop_size = interval
        for photograph in sorted(DATA.rglob("*.jpg"), key=lambda file: -file.stat().st_size)[:VIEWS]:
            wide = np.asarray(Image.open(photograph).convert("RGB").resize((WIDTH + 2 * frames, HEIGHT))).clip(0, 250)
            for number in range(frames):
                pixels = wide[:, 2 * number : 2 * number + WIDTH] + grain[number : number + HEIGHT]
                container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode())


def main() -> None:
    with TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in CLIPS]
        for path in paths:
            write(path, *CLIPS[path.name])
        if hasattr(os, "sched_setaffinity"):
            os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        table("Clip", "MB", "Stills", "Choosing them, s", "Of the CPU, s", "`rank --quick`, whole process, s")
        for path in paths:
            before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
            with path.open("rb") as file, measure() as cost:
                stills = decoder.best_stills(file)
            cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
            os.environ["PHOTODESK_HOME"] = f"{path}-home"
            whole = timed(sys.executable, "-m", "newsroom", "rank", path, "--quick", "--jobs", 1)
            seconds = (f"{each:.1f}" for each in (cost.seconds, cpu, whole.seconds))
            row(path.stem, round(path.stat().st_size / 1e6), len(stills), *seconds)


if __name__ == "__main__":
    main()
