import signal
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from tqdm import tqdm

from newsroom.backup.restoring import restore
from newsroom.management.base import HomeCommand
from newsroom.models.services import Services
from newsroom.models.sources import Source


class Command(HomeCommand):
    help = "Fill an empty home, database and storage from a backup."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the files stored so far are removed
        with tqdm(unit=" files", disable=None, leave=False) as bar:
            restored = restore(file, bar.update)
        self.stdout.write(f"Restored the backup of {restored.created_at}, from Photodesk {restored.release}.")
        self.stdout.write(
            "Sources are paused until an editor resumes them. Nothing paid for runs until then, or until an admin "
            "saves the Services page. The days to each story's expiry count from now."
        )
        if lost := len(Services.current().lost) + sum(bool(source.lost) for source in Source.objects.all()):
            self.stdout.write(f"The Services and Sources pages ask again for keys and feed addresses ({lost}).")
