import sys
from argparse import ArgumentParser
from typing import Any

from newsroom.management.base import HomeCommand
from newsroom.storage import cleanup
from newsroom.stories import deleting, lookup
from ranking.errors import Refusal


class Command(HomeCommand):
    help = "Delete a story, with the pictures that no other story, campaign or publisher has."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="STORY", help="its exact name")
        parser.add_argument("--yes", action="store_true", help="do not ask first")

    def handle(self, *args: Any, name: str, yes: bool, **options: Any) -> None:
        story = lookup.find(name)
        if not yes and not sys.stdin.isatty():
            raise Refusal("Deleting cannot be undone. Add --yes to go ahead.")
        if not yes and input(f"Delete {name!r} and its {story.copies.count():,} pictures for good? [y/N] ") != "y":
            raise Refusal("Nothing was deleted.")
        deleting.delete(story, "The operator")
        while cleanup.flush():
            pass
