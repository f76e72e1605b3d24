"""Finding one picture by its caption, through `photodesk search`."""

import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.home import DATA, labels_of
from benchmarks.stopwatch import row, table
from tests.support.site import Site

POOL = 989


def recall(site: Site, story: str, wanted: dict[str, str]) -> list[str]:
    """`wanted` has the file for each query. A picture that is set aside, or stacked behind a copy, is a miss."""
    done = site.run("search", "--top=5", "--format=jsonl", "--", story, *wanted)
    lines = list(map(json.loads, done.stdout.splitlines()))
    hits = [line for line in lines if line["file"].endswith(wanted[line["query"]])]
    shares = sum(line["rank"] == 1 for line in hits), len(hits), done.stderr.count("Nothing matches")
    return [f"{share / len(wanted):.0%}" for share in shares]


def main(scratch: Path) -> None:
    table("Query", "First", "In the top five", '"Nothing matches well"', "Target")
    with Site(scratch / "site") as site:
        captions, headlines = labels_of("captions"), labels_of("headlines")
        site.rank(DATA / "captions" / "images", "--story=Captions")
        for language, target in {"en": "80% first", "de": "73% first", "fr": "73% first", "cs": ""}.items():
            wanted = {line[language]: line["file"] for line in captions}
            row(f"Captions in `{language}`, among {len(captions)}", *recall(site, "Captions", wanted), target)
        press = sorted((DATA / "press" / "images").iterdir())[::2][: POOL - len(headlines)]
        site.rank(DATA / "headlines" / "images", *press, "--story=Headlines")
        wanted = {line["headline"]: line["file"] for line in headlines[1::2]}
        row(f"Headlines, among {POOL}", *recall(site, "Headlines", wanted), "75% in the top five")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.environ["PHOTODESK_HOME"] = folder
        main(Path(folder))
