from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from annotation.votefile import read_votes
from newsroom.tables.writing import write_csv
from ranking.learning.consensus import estimate


class Command(BaseCommand):
    help = (
        "Reads yes/no votes (item,worker,answer) and prints each item's likeliest label, allowing for careless workers."
    )
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="CSV, XLSX or JSON Lines")

    def handle(self, file: Path, **options: Any) -> None:
        with file.open("rb") as stream:
            _, votes = read_votes(stream, file.name)
        found = estimate((vote.item, vote.worker, vote.yes) for vote in votes)
        rows = ((item, int(chance > 0.5), f"{chance:.6f}") for item, chance in found.probability.items())
        write_csv(self.stdout, ["item", "label", "probability"], rows)
