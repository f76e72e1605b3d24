import sys
from argparse import ArgumentParser
from typing import Any

from newsroom.management.base import HomeCommand
from newsroom.models import Story
from newsroom.storage import cleanup
from newsroom.stories import deleting, lookup
from ranking.errors import Refusal


class Command(HomeCommand):
    help = "Delete a story, with the pictures that no other story, campaign or publisher has."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="STORY", help="its exact name")
        parser.add_argument("--yes", action="store_true", help="do not ask first")

    def handle(self, *args: Any, name: str, yes: bool, **options: Any) -> None:
        try:
            # An interrupted run is finished first, and alone: a story that has taken the name since was not meant.
            unfinished = deleting.unfinished(lookup.as_name(name))
            for story in unfinished or [self.confirmed(name, yes)]:
                deleting.delete(story, "The operator")
            if unfinished and Story.objects.filter(name=lookup.as_name(name)).exists():
                raise Refusal(f"An earlier deletion of {name!r} is finished. Run this again to delete the newer story.")
        except Refusal:
            self.remove_files()  # which may be all that an interrupted run left
            raise
        self.remove_files()

    def confirmed(self, name: str, yes: bool) -> Story:
        story = lookup.find(name)
        if not yes and not sys.stdin.isatty():
            raise Refusal("Deleting cannot be undone. Add --yes to go ahead.")
        if not yes and input(f"Delete {name!r} and its {story.copies.count():,} pictures for good? [y/N] ") != "y":
            raise Refusal("Nothing was deleted.")
        return story

    def remove_files(self) -> None:
        while cleanup.flush():
            pass
