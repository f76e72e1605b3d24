from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from newsroom.export import delivery
from newsroom.management.base import HomeCommand
from newsroom.stories import lookup
from ranking.errors import Refusal
from ranking.files import atomic_write


class Command(HomeCommand):
    help = "Write a story's shortlist, or its top pictures, to a ZIP with embedded credit and a CSV manifest."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("story", metavar="STORY", help="its name, or its number")
        parser.add_argument("out", type=Path, metavar="OUT.zip")
        parser.add_argument("--top", type=int, metavar="N", help="the N best pictures; default: the shortlist")
        parser.add_argument(
            "--release",
            type=int,
            action="append",
            default=[],
            metavar="ENTRY",
            help="include this manipulated, miscaptioned or refused picture; may be repeated",
        )

    def handle(self, *args: Any, story: str, out: Path, top: int | None, release: list[int], **options: Any) -> None:
        if top is not None and not 0 < top < 2**31:
            raise Refusal("--top must be from 1 to two billion.")
        if out.is_dir():
            raise Refusal(f"{out} is a folder. Name the ZIP to write.")
        found = lookup.find(story, loosely=True)
        entries = delivery.selection(found, top)
        out.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(out, mode=0o666) as stream:
            rows = delivery.write_zip(found, entries, stream, release)
        written = [row for row in rows if row["file"]]
        notes = [f"Wrote {len(written):,} of {len(rows):,} pictures to {out}."]
        if uncleared := sum(row["cleared"] == "no" for row in written):
            notes.append(f"Not cleared for publication, and marked so: {uncleared:,}.")
        left_out = [f"Left out entry {row['entry']}: {row['problem']}" for row in rows if not row["file"]]
        self.stderr.write("\n".join([" ".join(notes), *left_out]), style_func=str)
