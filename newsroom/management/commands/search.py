import json
import sys
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from newsroom.gallery import query
from newsroom.gallery.params import Browsing
from newsroom.management.base import HomeCommand, harmless
from newsroom.models import Arrival, Story
from newsroom.operations.finishing import ranking_in
from newsroom.stories import lookup
from newsroom.tables.writing import write_csv
from ranking import deep
from ranking.errors import Refusal

COLUMNS = ["query", "rank", "file", "entry", "score", "weak"]


class Command(HomeCommand):
    help = "Search a story by meaning and by words, as its gallery does."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("story", metavar="STORY", help="its name or number")
        parser.add_argument("queries", nargs="+", metavar="QUERY", help="each is a search of its own")
        parser.add_argument("--top", type=int, default=10, metavar="N", help="default: 10")
        parser.add_argument("--format", choices=["table", "csv", "jsonl"], default="table")

    def handle(self, *args: Any, story: str, queries: list[str], top: int, **options: Any) -> None:
        if top < 1:
            raise Refusal("--top must be 1 or more.")
        target = lookup.find(story, loosely=True)
        if settings.DEEP and target.entries.filter(provisional=True).exists():
            with ranking_in(target, settings.JOBS, deeply=True):
                pass
        if not deep.can_read_text():
            print("Without the deep model, only words are searched.", file=sys.stderr)
        rows = [row for typed in queries for row in self.search(target, typed, top)]
        if options["format"] == "csv":
            write_csv(self.stdout, COLUMNS, rows)
        for row in rows if options["format"] == "jsonl" else []:
            self.stdout.write(json.dumps(dict(zip(COLUMNS, row, strict=True))))
        for typed, rank, file, *_ in rows if options["format"] == "table" else []:
            self.stdout.write((f"{harmless(typed)}\n" if rank == 1 else "") + f"{rank:>5}  {harmless(file)}")

    def search(self, story: Story, typed: str, top: int) -> list[list[Any]]:
        """One query that cannot be read is named, and the others go on."""
        try:
            if not typed.strip():
                raise Refusal("It is empty.")
            page = query.page(story, Browsing.read({"q": typed}) | {"limit": top})
        except Refusal as refusal:
            print(harmless(f"“{typed}” was passed over. {refusal}"), file=sys.stderr)
            return []
        if page.weak or not page.entries:
            print(harmless(f"Nothing matches “{typed}” well."), file=sys.stderr)
        arrivals = Arrival.objects.filter(picture__in=[entry.picture_id for entry in page.entries])
        rows = arrivals.values_list("name", "picture", "story")
        names = {picture: name for name, picture, own in sorted(rows, reverse=True) if own == story.pk}
        return [
            [typed, rank, names.get(entry.picture_id, ""), entry.pk, round(entry.score, 6), page.weak]
            for rank, entry in enumerate(page.entries, 1)
        ]
