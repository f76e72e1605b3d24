"""Where benchmarks find real data, and keep their own."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import django
from django.core.management import call_command

from newsroom.cli import configure

DATA = Path(os.environ.get("PHOTODESK_SHARED", Path(__file__).parents[2] / "shared")) / "data"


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
