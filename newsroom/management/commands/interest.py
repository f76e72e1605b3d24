import json
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from django.conf import settings

from newsroom.intake.files import on_disk
from newsroom.interest import illustrations, training
from newsroom.interest.analytics import NAMES
from newsroom.interest.importing import Options, import_export
from newsroom.interest.tasks import learn_next
from newsroom.management.base import HomeCommand
from newsroom.management.options import column
from newsroom.models import Article, Publisher
from newsroom.operations import inline
from newsroom.tables.writing import write_csv
from ranking.learning.interest.articles import MAX_LABELS

FIGURES = {
    "spearman": "Spearman",
    "precision_at_10": "P@10",
    "precision_at_10_percent": "P@10%",
    "average_precision_at_10_percent": "AP@10%",
    "coverage": "Coverage",
}
MAX_PERIOD = 32_767


def period(text: str) -> str:
    if text in ("all", "auto") or (text.isdecimal() and int(text) <= MAX_PERIOD):
        return "0" if text == "all" else text
    raise ArgumentTypeError("give a number of days, all or auto")


class Command(HomeCommand):
    help = "Import a publisher's analytics export, and test how well pictures predict its readers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", type=Path, help="CSV, XLSX or JSON Lines, or a ZIP of one with its pictures")
        add("--format", choices=["table", "csv", "jsonl"], default="table")
        add("--pictures", type=Path, metavar="ZIP", help="holds the pictures that the file names by path")
        add("--publisher", default="", help="if no column gives it; the default is the file's name")
        add("--provider", default="", help="who made the file's labels")
        add("--column", type=column, action="append", default=[], help=f"FIELD=HEADING, for: {', '.join(NAMES)}")
        add("--day-first", action="store_true", default=None, help="01/02/2024 is 1 February")
        add("--month-first", action="store_false", default=None, dest="day_first", help="01/02/2024 is January 2")
        add("--replace", action="store_true", help="forget what earlier uploads said of these publishers")
        add("--labels", choices=["auto", *map(str, range(1, MAX_LABELS + 1))], help="labels a picture; at first 5")
        add("--period", type=period, help="days of training, all (at first) or auto")
        add("--quick", action="store_true", help="do not wait for the pictures' deep analysis")

    def handle(self, *args: Any, **given: Any) -> None:
        options = Options(
            given["publisher"], given["provider"], dict(given["column"]), given["day_first"], given["replace"]
        )
        archive = on_disk(given["pictures"]) if given["pictures"] else None
        receipt = import_export(on_disk(given["file"], named=True), archive, options)
        self.note(str(receipt))
        chosen = {"label_count": given["labels"], "period": given["period"]}
        if chosen := {name: None if value == "auto" else int(value) for name, value in chosen.items() if value}:
            for publisher in receipt.publishers:
                publisher.revise(**chosen)

        ids = [publisher.pk for publisher in receipt.publishers]
        self.await_pictures(ids, not given["quick"])
        while learn_next(wait=True):
            pass
        publishers = Publisher.listed().filter(pk__in=ids)
        for publisher in publishers:
            if left_out := publisher.report["articles"] - publisher.report["used"]:
                self.note(f"{publisher}: {left_out:,} articles left out, for want of a picture or comparable labels.")
        lines = [
            {"publisher": publisher.name, **evaluation, "chosen": evaluation["method"] == publisher.method}
            for publisher in publishers
            for evaluation in publisher.evaluations
        ]
        getattr(self, f"print_{given['format']}")(lines)

    def note(self, text: str) -> None:
        self.stderr.write(text, style_func=str)

    def await_pictures(self, ids: list[int], deeply: bool) -> None:
        articles = Article.objects.filter(publisher__in=ids)
        if not articles.exclude(illustration=None).exists():
            return
        awaiting = Article.awaiting_pictures().filter(publisher__in=ids)
        if count := awaiting.count():
            self.note(f"Pictures to read: {count:,}.")
        with inline.worker_pool(settings.JOBS, deeply) as pool:
            inline.work_until(lambda: not awaiting.exists(), [illustrations.fetch_next], pool)
            training.request_deep_analyses(articles)
            deepening = Article.awaiting_deep_analysis().filter(publisher__in=ids)
            inline.work_until(lambda: not (pool.is_deepening() and deepening.exists()), pool=pool)

    def print_jsonl(self, lines: list[dict[str, Any]]) -> None:
        for line in lines:
            self.stdout.write(json.dumps(line))

    def print_csv(self, lines: list[dict[str, Any]]) -> None:
        keys = ["publisher", "method", *FIGURES, "split", "tested", "beats_chance", "chosen"]
        chances = list(FIGURES)[:-1]
        rows = ([*(line[key] for key in keys), *(line["chance"][key] for key in chances)] for line in lines)
        write_csv(self.stdout, [*keys, *(f"chance_{key}" for key in chances)], rows)

    def print_table(self, lines: list[dict[str, Any]]) -> None:
        rows = [["Publisher", "Method", "Tested", *FIGURES.values(), "(chance in brackets)"]]
        for line in lines:
            name = "".join(filter(str.isprintable, line["publisher"]))
            figures = [_beside(line[key], line["chance"][key]) for key in FIGURES]
            rows.append([name, line["method"], str(line["tested"]), *figures, _verdict(line)])
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        for row in rows:
            self.stdout.write("  ".join(map(str.ljust, row, widths)).rstrip())


def _beside(figure: float | None, chance: float | None) -> str:
    return "-" if figure is None else f"{figure:.2f}" + ("" if chance is None else f" ({chance:.2f})")


def _verdict(line: dict[str, Any]) -> str:
    if not line["tested"]:
        return "too few articles"
    return "in use" if line["chosen"] else "beats chance" if line["beats_chance"] else "does not beat chance"
