from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from ranking.vision import weights


class Command(BaseCommand):
    help = "Download and build the models now, rather than at the first picture."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--quick", action="store_true", help="leave out the deep model, a download of 1.5 GB")

    def handle(self, *args: Any, quick: bool, **options: Any) -> None:
        weights.QUICK.prepare()
        if not quick:
            weights.prepare_deep()
