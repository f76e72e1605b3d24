"""Keeping a built home between runs."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

from django.db import connections

from benchmarks.night.plan import Plan
from tests.support.site import Site

ROOT = Path(__file__).parents[2]
SOURCES = "*/migrations/*.py", *(f"benchmarks/night/{name}.py" for name in ("plan", "building", "generated"))


def name(site: Site, plan: Plan) -> str:
    """It changes with the schema and with the way of building."""
    sources = b"".join(path.read_bytes() for pattern in SOURCES for path in sorted(ROOT.glob(pattern)))
    database = "postgresql" if site.env.get("DATABASE_URL") else "sqlite"
    return f"{database}-{plan.scale:g}-{hashlib.sha256(sources).hexdigest()[:8]}"


def save(site: Site, folder: Path) -> None:
    connections.close_all()
    draft = site.folder / "snapshot"
    _copy(site.home, draft / "home")
    if url := site.env.get("DATABASE_URL"):
        subprocess.run(["pg_dump", "--format=custom", "--compress=0", "--file", draft / "dump", url], check=True)
    draft.rename(folder)


def restore(folder: Path, site: Site) -> None:
    _copy(folder / "home", site.home)
    if url := site.env.get("DATABASE_URL"):
        subprocess.run(["pg_restore", "--jobs=2", "--dbname", url, folder / "dump"], check=True)
        subprocess.run(["vacuumdb", "--quiet", "--analyze", url], check=True)


def _copy(home: Path, target: Path) -> None:
    shutil.copytree(home, target, ignore=shutil.ignore_patterns("files", "locks", "queue"))
    # A stored file never changes.
    shutil.copytree(home / "files", target / "files", copy_function=os.link)
    # Otherwise the first commits would wait for the copy to reach the disk.
    os.sync()
