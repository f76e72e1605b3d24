"""Where benchmarks find real data, and keep their own."""

import csv
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import django
from django.core.management import call_command

from newsroom.cli import configure

DATA = Path(os.environ.get("PHOTODESK_SHARED", Path(__file__).parents[2] / "shared")) / "data"


def labels_of(collection: str, name: str = "labels.csv") -> list[dict[str, str]]:
    with (DATA / collection / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@contextmanager
def scratch_home() -> Iterator[Path]:
    """Set Django up, once a process, on a new SQLite home that is deleted afterwards."""
    with TemporaryDirectory() as folder:
        os.environ["PHOTODESK_HOME"] = folder
        os.environ.pop("DATABASE_URL", None)
        configure()
        django.setup()
        call_command("migrate", verbosity=0)
        yield Path(folder)
