"""From the key to the next picture on the voting page: real press photos, Chromium, and the real server."""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.home import DATA
from benchmarks.stopwatch import row, table
from tests.support.browser import chromium
from tests.support.site import Site

TARGET_MS = 50
PAUSE_MS = 300  # the page takes no key in a picture's first 250
# Times each key, from the moment the browser took it to the end of the first frame drawn with another picture.
STOPWATCH = """() => {
  window.times = [];
  const shown = () => document.querySelector("#booth img")?.dataset.ballot;
  addEventListener("keydown", async (key) => {
    const before = shown();
    do await new Promise(requestAnimationFrame); while (!shown() || shown() === before);
    setTimeout(() => times.push(performance.now() - key.timeStamp));
  }, { capture: true });
}"""


def main() -> None:
    votes = 8 if "--small" in sys.argv else 60
    with TemporaryDirectory() as folder, Site(folder) as site, chromium() as browser:
        photos = Path(folder, "press")
        photos.mkdir()
        for path in sorted((DATA / "press").rglob("*.jpg"))[::7][: votes + 10]:
            shutil.copy(path, photos)
        site.rank(photos, "--quick")
        site.start()
        client = site.join()
        client.post("/api/campaigns/", json={"name": "Press", "stories": [1], "size": 100}).raise_for_status()

        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.context.add_cookies([{"name": "sessionid", "value": client.cookies["sessionid"], "url": site.url}])
        page.goto(f"{site.url}/vote/")
        page.wait_for_selector("#booth img")
        page.evaluate(STOPWATCH)
        for vote in range(votes):
            page.wait_for_timeout(PAUSE_MS)
            page.keyboard.press("yn"[vote % 2])
            page.wait_for_function("count => times.length > count", arg=vote)
        times = page.evaluate("times")
    table(f"Voting, a picture every {PAUSE_MS / 1000} s", "Median", "p95", "Target")
    row("Key to next picture", *(f"{value:.0f} ms" for value in np.percentile(times, [50, 95])), f"{TARGET_MS} ms")


if __name__ == "__main__":
    main()
