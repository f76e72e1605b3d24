"""The whole pipeline beside plain SigLIP 2, cleanvision and the paper's baseline, by command and by upload."""

import os
import shutil
import statistics
import subprocess
import sys
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import pillow_heif
from more_itertools import chunked
from PIL import Image

from benchmarks.home import DATA
from benchmarks.stopwatch import Cost, measure, row, table, timed
from ranking.vision import weights
from ranking.vision.downloads import cache_folder
from tests.support.servers import wait_for
from tests.support.site import Site

PEERS = Path(os.environ.get("PHOTODESK_PEERS") or cache_folder() / "peers")
PEER_PACKAGES = [
    "opencv-python-headless<5",
    "imagehash",
    "pytesseract",
    "cleanvision==0.3.7",
    "torch==2.13.0",
    "transformers==5.27.1",
]
CLEANVISION = "import sys, cleanvision; cleanvision.Imagelab(sys.argv[1]).find_issues()"
PARCEL_FILES = 32  # as in static/js/upload.js
SMALL = "--small" in sys.argv
homes = count()


def real_pictures() -> list[Path]:
    found = sorted([*(DATA / "tweets" / "images").iterdir(), *(DATA / "press" / "images").iterdir()])
    return found[::30] if SMALL else found


def peer_python() -> Path:
    """The peers run in an environment of their own."""
    python = PEERS / "bin" / "python"
    if not (PEERS / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PEER_PACKAGES], check=True)
        (PEERS / "installed").touch()
    return python


def rank(scratch: Path, path: Path, *flags: str, site: Site | None = None) -> Cost:
    site = site or Site(scratch / f"site-{next(homes)}")
    with measure() as cost:
        rows = site.rank(path, *flags)
    assert all(row["verdict"] != "refused" for row in rows)
    return cost


def send(client: httpx.Client, story: int, pictures: list[Path]) -> None:
    """In parcels, as the upload page sends them."""
    for parcel in chunked(pictures, PARCEL_FILES):
        files = [("files", (path.name, path.read_bytes())) for path in parcel]
        client.post(f"/api/stories/{story}/uploads/", files=files).raise_for_status()


def upload(client: httpx.Client, pictures: list[Path], name: str) -> Cost:
    """From the first byte sent until the last picture is in the gallery."""
    story = client.post("/api/stories/", json={"name": name}).json()["id"]
    with measure() as cost:
        send(client, story, pictures)
        wait_for(lambda: not client.get(f"/api/stories/{story}/progress/").json()["waiting"], 1800, every=0.5)
    assert client.get(f"/api/stories/{story}/progress/").json()["ranked"] == len({*map(Path.read_bytes, pictures)})
    return cost


def side_by_side(scratch: Path) -> None:
    folder = scratch / "pictures"
    folder.mkdir()
    pictures = [Path(shutil.copy(path, folder)) for path in real_pictures()]
    python = peer_python()
    plain_siglip, paper_recipe = (DATA.parent / "baseline" / name for name in ("plain_siglip.py", "paper_recipe.py"))
    # Nobody is timed while downloading a model, or while reading it from a cold disk.
    (few := scratch / "few").mkdir()
    shutil.copy(pictures[0], few)
    timed(python, plain_siglip, few)
    weights.prepare_deep()
    rank(scratch, few)
    baseline = timed(python, plain_siglip, folder)
    table(f"{len(pictures):,} pictures", "Seconds", "Pictures a second", "Times plain SigLIP 2", "Memory, MB", "Target")

    def show(name: str, cost: Cost, target: str = "") -> None:
        rate, times = len(pictures) / cost.seconds, baseline.seconds / cost.seconds
        row(name, f"{cost.seconds:.1f}", f"{rate:.1f}", f"{times:.1f}", f"{cost.megabytes:,.0f}", target)

    show("Plain SigLIP 2, which only embeds", baseline)
    show("`photodesk rank`, in a new home", rank(scratch, folder), "3 times; 2,000 MB")
    show("cleanvision, which runs no model", timed(python, "-c", CLEANVISION, folder))
    show("`photodesk rank --quick`, in a new home", command := rank(scratch, folder, "--quick"), "cleanvision's rate")
    show("The paper's baseline", timed(python, paper_recipe, folder))
    with Site(scratch / "served") as site:
        site.start()
        served = upload(site.join(), pictures, "Upload")
    show(
        "Upload and Celery, to a full gallery",
        served,
        f"80% of the quick rate: it is {command.seconds / served.seconds:.0%}",
    )


def small_and_large_files(scratch: Path) -> None:
    table("`photodesk rank`", "Seconds", "Memory, MB", "Target")
    pictures = real_pictures()
    with Site(scratch / "existing") as site:
        site.rank(pictures[0])
        existing = statistics.median(rank(scratch, path, site=site).seconds for path in pictures[1:6])
    new = statistics.median(rank(scratch, path).seconds for path in pictures[1:6])
    row("One picture, in an existing home (median of 5)", f"{existing:.2f}", "", "3 s")
    row("What a new home adds", f"{new - existing:.2f}", "", "2 s")

    pillow_heif.register_heif_opener()
    for suffix, number, options in (("jpg", 48, {"quality": 92}), ("heic", 8, {"enc_params": {"preset": "ultrafast"}})):
        folder = scratch / suffix
        folder.mkdir()
        for path in pictures[: 2 if SMALL else number]:
            Image.open(path).convert("RGB").resize((4032, 3024)).save(folder / f"{path.stem}.{suffix}", **options)
        cost = rank(scratch, folder)
        name = f"{len(list(folder.iterdir()))} files of 12 megapixels, `.{suffix}`"
        row(name, f"{cost.seconds:.1f}", f"{cost.megabytes:,.0f}", "2,000 MB")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        side_by_side(Path(scratch))
        small_and_large_files(Path(scratch))
