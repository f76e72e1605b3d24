"""Ten times the batch: does time grow in step, and does memory stay put?"""

import random
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from benchmarks.speed import rank, real_pictures
from benchmarks.stopwatch import row, table


def make(folder: Path, rounds: int) -> int:
    """Each round takes another part of half the real pictures. Parts overlap, so many are copies."""
    folder.mkdir()
    chance = random.Random(0)
    for path in real_pictures()[::2]:
        picture = Image.open(path).convert("RGB")
        for number in range(rounds):
            side = chance.uniform(0.4, 0.8)
            left, top = chance.uniform(0, 1 - side), chance.uniform(0, 1 - side)
            box = (
                left * picture.width,
                top * picture.height,
                (left + side) * picture.width,
                (top + side) * picture.height,
            )
            picture.resize(picture.size, Image.Resampling.BILINEAR, box).save(
                folder / f"{path.stem}-{number}.jpg", quality=85
            )
    return len(real_pictures()[::2]) * rounds


if __name__ == "__main__":
    table("Pictures", "Seconds", "Pictures a second", "Memory, MB (target 1,500)")
    with TemporaryDirectory() as scratch:
        for rounds in (1, 10):
            pictures = make(folder := Path(scratch, f"rounds-{rounds}"), rounds)
            cost = rank(Path(scratch), folder)
            row(f"{pictures:,}", f"{cost.seconds:.1f}", f"{pictures / cost.seconds:.1f}", f"{cost.megabytes:,.0f}")
