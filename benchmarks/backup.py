"""Backup, restore, the integrity check and deleting a story, on SQLite and disk.

One picture is ranked, and its rows and files are copied under new hashes. `--pictures 100000` needs about 60 GB.
"""

import argparse
import hashlib
import sys
from pathlib import Path

from benchmarks.home import scratch_home
from benchmarks.stopwatch import Cost, row, table, timed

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
            ids = [name for name in ids if values[name]]
            names = values.keys() & {"sha256", "key"}
            for start in range(2, count + 1, 1000):
                model.objects.bulk_create(
                    model(**values | dict.fromkeys(ids, number) | dict.fromkeys(names, hashes[number]))
                    for number in range(start, min(start + 1000, count + 1))
                )


def run(home: Path, *arguments: object) -> Cost:
    return timed("env", f"PHOTODESK_HOME={home}", sys.executable, "-m", "newsroom", *arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", dest="pictures", action="store_const", const=200, default=5000)
    parser.add_argument("--pictures", type=int, default=5000)
    count = parser.parse_args().pictures
    with scratch_home() as home:
        fill(count, home)
        archive, copy = home / "backup.tar", home / "copy"
        # Making the tables and starting Python cost the same at any size.
        run(copy, "integrity")
        idle = run(copy, "integrity").seconds
        steps = {
            "backup": (home, "backup", archive),
            "restore": (copy, "restore", archive),
            "integrity": (copy, "integrity"),
            "delete": (copy, "delete", "Flood", "--yes"),
        }
        table(f"Command, {count:,} pictures", "Seconds", f"Minutes for {SCALE:,}", "Peak memory", "Target")
        for name, step in steps.items():
            cost = run(*step)
            minutes = (cost.seconds - idle) * SCALE / count / 60
            row(f"`{name}`", f"{cost.seconds:.1f}", f"{minutes:.1f}", f"{cost.megabytes:.0f} MB", "10 minutes, 300 MB")
        print(f"\nThe archive has {archive.stat().st_size / count / 1000:.0f} KB a picture.")


if __name__ == "__main__":
    main()
