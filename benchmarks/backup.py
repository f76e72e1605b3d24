"""Backup, restore, the integrity check and deleting a story, on SQLite and disk.

One picture is ranked, and its rows and files are copied under new hashes. `--pictures 100000` needs about 60 GB.
"""

import argparse
import hashlib
import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.home import scratch_home

# Of each picture's files together, near the 130 KB of Hurricane Sandy's.
PHOTO = {"size": (600, 400), "quality": 75}
SCALE = 100_000


def fill(count: int, home: Path) -> None:
    from django.db import transaction

    from newsroom.models import Arrival, Attachment, Copy, Entry, Post, Story
    from newsroom.models.gallery import Wording
    from ranking.models import Analysis, Picture, Sketch, Stack
    from tests.support.pictures import photo
    from tests.support.pipeline import upload

    posts = b"images,author,text\n1.jpg,witness,The water is over the bridge and still rising #flood\n"
    upload(Story.objects.create(name="Flood"), {"1.jpg": photo(1, **PHOTO), "posts.csv": posts})
    first = Picture.objects.get()
    files = {kind: first.read(kind) for kind in Picture.FILES}
    hashes = {}
    for number in range(2, count + 1):
        contents = files | {"original": files["original"] + str(number).encode()}
        hashes[number] = hashlib.sha256(contents["original"]).hexdigest()
        for kind, data in contents.items():
            path = home / "files" / Picture(sha256=hashes[number]).path(kind)
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(data)

    with transaction.atomic():
        for model in (Picture, Analysis, Stack, Sketch, Arrival, Post, Attachment, Copy, Entry, Wording):
            fields = [field for field in model._meta.concrete_fields if not field.generated]
            values = model.objects.values(*(field.attname for field in fields)).get()
            # Row n of each table belongs with row n of the others.
            ids = [f.attname for f in fields if f.primary_key or (f.is_relation and f.name != "story")]
            names = values.keys() & {"sha256", "key"}
            for start in range(2, count + 1, 1000):
                model.objects.bulk_create(
                    model(**values | dict.fromkeys(ids, number) | dict.fromkeys(names, hashes[number]))
                    for number in range(start, min(start + 1000, count + 1))
                )


def measure(home: Path, *arguments: object) -> tuple[float, float]:
    """Seconds, and the peak of memory in MB."""
    import psutil

    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "newsroom", *map(str, arguments)]
    process = psutil.Popen(command, env=os.environ | {"PHOTODESK_HOME": str(home)}, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.05)
    assert process.returncode == 0, arguments
    return time.perf_counter() - start, peak / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", dest="pictures", action="store_const", const=200, default=5000)
    parser.add_argument("--pictures", type=int, default=5000)
    count = parser.parse_args().pictures
    with scratch_home() as home:
        fill(count, home)
        archive, copy = home / "backup.tar", home / "copy"
        # Making the tables and starting Python cost the same at any size.
        measure(copy, "integrity")
        idle, _ = measure(copy, "integrity")
        steps = {
            "backup": (home, "backup", archive),
            "restore": (copy, "restore", archive),
            "integrity": (copy, "integrity"),
            "delete": (copy, "delete", "Flood", "--yes"),
        }
        print(f"| Command, {count:,} pictures | Seconds | Minutes for {SCALE:,} | Peak memory | Target |")
        print("|---|---|---|---|---|")
        for name, step in steps.items():
            seconds, memory = measure(*step)
            minutes = (seconds - idle) * SCALE / count / 60
            print(f"| `{name}` | {seconds:.1f} | {minutes:.1f} | {memory:.0f} MB | 10 minutes, 300 MB |", flush=True)
        print(f"\nThe archive has {archive.stat().st_size / count / 1000:.0f} KB a picture.")


if __name__ == "__main__":
    main()
