"""Times the running site on a large home. It uses SQLite, or the PostgreSQL server that DATABASE_URL names."""

import argparse
import os
import sys
import traceback
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import django

from benchmarks.night import snapshots
from benchmarks.night.plan import Plan
from newsroom.cli import configure
from tests.support.site import Site

# Each case's module, in the order of running. Those that leave the most work behind go last.
CASES = {
    "idle": "crowds",
    "panels": "stories",
    "viral": "stories",
    "crowd": "crowds",
    "stalled": "transfers",
    "memory": "transfers",
    "features": "features",
    "filters": "stories",
    "imports": "stories",
    "rescoring": "stories",
}


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.night", description=__doc__)
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", help=f"any of: {' '.join(CASES)}; the default is all")
    add("--scale", type=float, default=1, help="multiplies every size, from 0.02 up; the targets are for 1")
    add("--cache", type=Path, metavar="FOLDER", help="keeps the built home, of which each run takes a copy")
    add("--build", action="store_true", help="fill the cache, and run no case")
    add("--patience", type=float, default=60, metavar="SECONDS", help="the longest wait for anything; default 60")
    given = parser.parse_args()
    if unknown := [name for name in given.cases if name not in CASES]:
        parser.error(f"there is no case called {unknown[0]}")
    if given.scale < 0.02:
        parser.error("--scale must be at least 0.02")
    if given.build and not given.cache:
        parser.error("--build needs --cache")
    return given


def run(site: Site, plan: Plan, names: list[str], patience: float) -> list[str]:
    """Returns the cases that failed. One that fails does not stop the rest."""
    from benchmarks.night.running import Night

    failed = []
    with Night(site, plan, patience) as night:
        for name in names:
            try:
                with night.case(name):
                    getattr(import_module(f"benchmarks.night.{CASES[name]}"), name)(night)
            except Exception:
                traceback.print_exc()
                print(site.log[-3000:], file=sys.stderr)
                failed.append(name)
    return failed


def main() -> None:
    given = arguments()
    plan = Plan(given.scale)
    if given.cache:
        given.cache.mkdir(parents=True, exist_ok=True)
    # Beside the cache, so that stored files can be linked. They stay on disk, since the S3 stand-in is slow.
    with (
        TemporaryDirectory(dir=given.cache and given.cache.resolve(), prefix="run-") as folder,
        Site(folder, new=True, PHOTODESK_S3_BUCKET="") as site,
    ):
        kept = given.cache and given.cache / snapshots.name(site, plan)
        cached = kept and kept.exists()
        if cached:
            snapshots.restore(kept, site)
        os.environ.update(site.env)
        configure()
        django.setup()
        if not cached:
            import_module("benchmarks.night.building").build(plan)
            if kept:
                snapshots.save(site, kept)
        names = [name for name in CASES if name in (given.cases or CASES)]
        if not given.build and (failed := run(site, plan, names, given.patience)):
            sys.exit(f"These cases did not finish: {' '.join(failed)}")


if __name__ == "__main__":
    main()
