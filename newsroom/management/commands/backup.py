import signal
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.template.defaultfilters import filesizeformat
from tqdm import tqdm

from newsroom.backup.saving import save
from newsroom.management.base import HomeCommand
from newsroom.storage import cleanup
from ranking.errors import Refusal


class Command(HomeCommand):
    help = "Write everything to one archive. The site may keep running."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE", help="a new file, or an earlier backup to replace")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the draft is removed
        try:
            with tqdm(unit=" files", disable=None, leave=False) as bar:
                saved = save(file, bar.update)
        except OSError as error:
            raise Refusal(f"No backup was written to {file}: {error.strerror or error}.") from error
        while cleanup.flush():
            pass
        if saved.faulty:
            raise Refusal(
                f"{file} is written, but stored files are missing, unreadable or altered ({len(saved.faulty):,}). "
                "`photodesk integrity` lists them."
            )
        self.stdout.write(
            f"Wrote {file}: the database and {saved.files:,} files, {filesizeformat(file.stat().st_size)}."
        )
