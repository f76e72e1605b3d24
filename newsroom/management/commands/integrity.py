from argparse import ArgumentParser
from collections import Counter
from typing import Any

from tqdm import tqdm

from newsroom.management.base import HomeCommand
from newsroom.storage import integrity
from ranking.errors import Refusal


class Command(HomeCommand):
    help = "List stored files that are missing, unreadable, altered, orphaned or unused. Exits 1 if any is."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--repair",
            action="store_true",
            help="make thumbnails and previews again, and remove orphaned and unused files over an hour old",
        )

    def handle(self, *args: Any, repair: bool, **options: Any) -> None:
        left: Counter[str] = Counter()
        with tqdm(unit=" files", disable=None, leave=False) as bar:
            for fault in integrity.faults(bar.update):
                remedy = integrity.repair(fault) if repair else ""
                self.stdout.write(f"{fault}\t{remedy}".rstrip())
                left[fault.kind] += not remedy
        if left.total():
            raise Refusal(
                f"Faults remain: {', '.join(f'{count:,} {kind}' for kind, count in sorted((+left).items()))}."
            )
        self.stdout.write("Every fault is seen to." if left else "Every file is in order.")
