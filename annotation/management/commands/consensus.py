from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand

from annotation.votefile import VOTE_COLUMNS, read_votes
from newsroom.management.options import column
from newsroom.tables.writing import write_csv
from ranking.learning.consensus import estimate


class Command(BaseCommand):
    help = (
        "Reads yes/no votes (item,worker,answer) and prints each item's likeliest label, allowing for careless workers."
    )
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="CSV, XLSX or JSON Lines")
        fields = ", ".join(VOTE_COLUMNS)
        parser.add_argument("--column", type=column, action="append", default=[], help=f"FIELD=HEADING, for: {fields}")

    def handle(self, file: Path, **options: Any) -> None:
        with file.open("rb") as stream:
            table, votes = read_votes(stream, file.name, dict(options["column"]))
        self.stderr.write(f"Votes: {len(votes):,}. {table.summary}", style_func=str)
        found = estimate((vote.item, vote.worker, vote.yes) for vote in votes)
        rows = ((item, int(chance > 0.5), f"{chance:.6f}") for item, chance in found.probability.items())
        write_csv(self.stdout, ["item", "label", "probability"], rows)
