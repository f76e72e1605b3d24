"""Make this release's data folder, with its backup and a record of both, for every later release to open.

python -m tests.releases.make [FILE]
"""

import json
import os
import sys
import tarfile
from importlib.metadata import version
from pathlib import Path

from django.db import connection

from benchmarks.home import scratch_home
from tests.support.records import record


def make(target):
    for name in ("REDIS_URL", "PHOTODESK_S3_BUCKET"):
        os.environ.pop(name, None)
    with scratch_home() as home:
        from newsroom.backup.saving import save
        from tests.support.everything import populate

        populate()
        found = record()
        empty = [table for table, rows in found["rows"].items() if not rows]
        assert not empty, f"tests/support/everything.py adds no row to {', '.join(empty)}."
        (home / "record.json").write_text(json.dumps(found))
        save(home / "backup.tar")
        connection.cursor().execute("VACUUM")
        connection.close()
        # With xz's large window, the backup's copy of each file takes no room.
        with tarfile.open(target, "x:xz", preset=7) as archive:
            for name in ("home/photodesk.sqlite3", "home/files", "backup.tar", "record.json"):
                archive.add(home / name.removeprefix("home/"), name, filter=_ownerless)


def _ownerless(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    path = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name(f"{version('photodesk')}.tar.xz")
    if path.exists():
        sys.exit(f"{path} exists, and a release's data is never made again. Raise the version first.")
    make(path)
