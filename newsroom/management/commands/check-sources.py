from argparse import ArgumentParser
from typing import Any

from newsroom.listening import checking
from newsroom.management.base import HomeCommand, harmless
from ranking.errors import Refusal

OUTCOMES = {True: "works", False: "FAILS", None: "not tried"}


class Command(HomeCommand):
    help = (
        "Try each configured service once, and say what works. Nothing is stored. "
        "X may bill for 10 posts, and Google for one picture, outside their caps."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--free", action="store_true", help="leave out X and Google Cloud Vision, which bill")

    def handle(self, *args: Any, free: bool, **options: Any) -> None:
        results = []
        for result in checking.check(paid=not free):
            self.stdout.write(harmless(f"{OUTCOMES[result.works]:<10} {result.service}: {result.step}. {result.words}"))
            self.stdout.flush()
            results.append(result.works)
        if not results:
            self.stdout.write("Nothing is configured. Give an open story a source, or enter an account under Services.")
        if failures := results.count(False):
            raise Refusal(f"{failures} of {len(results) - results.count(None)} checks failed.")
