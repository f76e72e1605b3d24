import json
import sys
from argparse import ArgumentParser
from collections import Counter
from dataclasses import astuple, fields
from itertools import chain
from pathlib import Path
from typing import Any

from django.conf import settings

from newsroom.core.text import clean_text
from newsroom.intake.files import walk
from newsroom.intake.importer import Importer
from newsroom.management.base import HomeCommand, harmless
from newsroom.models.stories import MAX_ABOUT
from newsroom.operations.finishing import ranking_in
from newsroom.pipeline import enqueueing
from newsroom.stories import editing, lookup
from newsroom.stories.outcomes import Outcome, outcomes_of
from newsroom.tables.writing import write_csv
from ranking.errors import Refusal
from ranking.vision import ocr


class Command(HomeCommand):
    help = "Take pictures, folders, ZIPs and post files into a story, and print their ranking."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("paths", nargs="+", type=Path, metavar="PATH")
        parser.add_argument("--story", metavar="NAME", help="default: one named after the paths")
        parser.add_argument("--about", metavar="TEXT", help="what happened, so that pictures of it come first")
        parser.add_argument("--format", choices=["table", "csv", "jsonl"], default="table")
        parser.add_argument("--jobs", type=int, default=settings.JOBS, metavar="N", help="default: one a core")
        parser.add_argument("--quick", action="store_true", help="stop before the deep analysis")

    def handle(
        self,
        *args: Any,
        paths: list[Path],
        story: str | None,
        jobs: int,
        quick: bool,
        about: str | None,
        **options: Any,
    ) -> None:
        if jobs < 1:
            raise Refusal("--jobs must be 1 or more.")
        if len(about or "") > MAX_ABOUT:
            raise Refusal(f"--about can have {MAX_ABOUT} characters.")
        if not any(path.exists() for path in paths):
            raise Refusal(f"There is no such file or folder: {', '.join(map(str, paths))}")
        target = lookup.story_for(paths) if story is None else lookup.find_or_create(story)
        if about is not None:
            with enqueueing.without_workers():
                target = editing.change(target, {"about": clean_text(about).strip()})
        if not ocr.available():
            self.note("Tesseract is not installed, so captions are judged without reading their text.")

        with ranking_in(target, jobs, not quick) as pool:
            importer = Importer(target, on_saved=pool.scale)
            importer.take(chain.from_iterable(map(walk, paths)))

        outcomes, remarks = outcomes_of(target, importer.names)
        getattr(self, f"print_{options['format']}")(outcomes)
        # A folder of sidecars has one for each picture, and all say the same.
        alike: dict[str, list[str]] = {}
        for name, note in importer.notes.items():
            alike.setdefault(note, []).append(name)
        for note, (name, *others) in alike.items():
            self.note(f"{name} and {len(others):,} more: {note}" if others else f"{name}: {note}")
        for remark in remarks:
            self.note(f"Passed over in {remark.file}: {remark.reason}")
        counts = Counter(outcome.verdict for outcome in outcomes)
        self.note(f'Story "{target}": ' + (", ".join(f"{n:,} {verdict}" for verdict, n in counts.items()) or "empty"))
        if counts["refused"] == len(outcomes):
            raise Refusal(f"No picture could be read. {outcomes[0].reason}" if outcomes else "No picture was found.")

    def note(self, text: str) -> None:
        print(harmless(text), file=sys.stderr)

    def print_jsonl(self, outcomes: list[Outcome]) -> None:
        for outcome in outcomes:
            self.stdout.write(json.dumps(vars(outcome)))

    def print_csv(self, outcomes: list[Outcome]) -> None:
        write_csv(self.stdout, [field.name for field in fields(Outcome)], map(astuple, outcomes))

    def print_table(self, outcomes: list[Outcome]) -> None:
        self.stdout.write(f"{'Rank':>5}  Score  {'Verdict':9}  {'Size':>11}  File")
        for row in outcomes:
            score, size = ("", "") if row.score is None else (f"{row.score:.3f}", f"{row.width}x{row.height}")
            about = f"{row.file}  ({row.reason})" if row.reason else row.file
            self.stdout.write(f"{row.rank or '':>5}  {score:5}  {row.verdict:9}  {size:>11}  {harmless(about)}")
