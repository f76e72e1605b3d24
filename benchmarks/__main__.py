"""Runs every benchmark, or those named, each in a process of its own."""

import subprocess
import sys

from benchmarks.home import DATA

SPEED = "speed growth neighbours gallery voting retraining listening interest backup workers video finishing"
ACCURACY = "accuracy relevance search copies consensus reliability learning_curve decisions trust"
ALL = [*SPEED.split(), "night", *ACCURACY.split()]
ALSO_ON_POSTGRESQL = {"gallery", "night"}


def main(names: list[str]) -> None:
    if unknown := [name for name in names if name not in ALL]:
        sys.exit(f"There is no benchmark called {unknown[0]}. Choose from: {' '.join(ALL)}")
    if not DATA.is_dir():
        sys.exit(f"The benchmarks need real pictures, and {DATA} is not there. Set PHOTODESK_SHARED.")
    failed = []
    for name in names or ALL:
        print(f"\n## {name}", flush=True)
        command = [sys.executable, "-m", f"benchmarks.{name}"]
        on_servers = [[sys.executable, "-m", "tests.support.servers", *command]] if name in ALSO_ON_POSTGRESQL else []
        failed += [name for run in (command, *on_servers) if subprocess.call(run)]
    if failed:
        sys.exit(f"These did not finish: {' '.join(failed)}")


main(sys.argv[1:])
