"""A story of 100,000 generated pictures: each view by page and by API, and the viewer's next picture in Chromium.

It runs on SQLite, or in a database of its own on the PostgreSQL server that DATABASE_URL names.
"""

import argparse
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

import django
import numpy as np
from django.db import connection

from benchmarks.stopwatch import row, table
from newsroom.cli import configure

TARGET_MS = 100
NEXT_TARGET_MS = 50
REQUESTS = 20
STEPS = 20
VIEWS = {
    "First page": [""],
    "Deep page, nine tenths down": ["cursor={deep}"],
    "Other sorts": [
        "sort=quality",
        "sort=plain",
        "sort=recent",
        "sort=newest",
        "sort=shared",
        "sort=interest",
        "sort=interest_news",
    ],
    "Time": ["within=1h", "within=24h", "until=2000-01-01T00:00"],
    "Source": ["source=mastodon", "source=feed"],
    "Orientation": ["orientation=landscape", "orientation=square"],
    "Least resolution": ["size=2000", "size=4000"],
    "Faces": ["faces=some", "faces=group"],
    "Predicted news quality": ["quality=news", "quality=below"],
    "Status": ["status=picked", "status=granted"],
    "No reposts or agency": ["origin=eyewitness"],
    "Filters together": ["sort=shared&source=x&orientation=portrait&size=2000&faces=one&quality=news"],
    "Warnings": ["warnings=none", "warnings=some"],
    "Text search": ["q=%23storm", 'q="w1+w2"', 'q="w20000"', "q=%23storm&source=feed"],
    "Text search in every story": ['all&q="w30"'],
    "A new description (200 ms)": ["q=a+flooded+street+at+{any}+main+road", "all&q=firefighters+at+work+on+day+{any}"],
    "Words and meaning (200 ms)": ["q=storm", "q=w30+-w1"],
    "Suggest eight": ["suggested=true"],
    "More like this": ["all&like={any}"],
}

# From the key's press to the end of the first frame that is drawn with the next preview decoded.
NEXT_PICTURE = """async () => {
  const start = performance.now();
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight", bubbles: true }));
  await document.querySelector(".canvas img[src$=preview]").decode();
  await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
  return performance.now() - start;
}"""


@contextmanager
def scratch_database() -> Iterator[None]:
    with TemporaryDirectory() as home:
        os.environ["PHOTODESK_HOME"] = home
        os.environ.pop("PHOTODESK_S3_BUCKET", None)
        configure()
        django.setup()
        connection.settings_dict["TEST"]["NAME"] = f"{home}/db" if connection.vendor == "sqlite" else "gallery_bench"
        real = connection.settings_dict["NAME"]
        connection.creation.create_test_db(verbosity=0, autoclobber=True, serialize=False)
        try:
            yield
        finally:
            connection.creation.destroy_test_db(real, verbosity=0)


def measure(client: Any, address: str, count: int, requests: int) -> tuple[float, set[int]]:
    """The 95th percentile in milliseconds, and the numbers of queries. A first request, not counted, warms up."""
    times, counts = [], []

    def counted(execute: Any, *arguments: Any) -> Any:
        counts[-1] += 1
        return execute(*arguments)

    for entry in np.random.default_rng(0).integers(1, count, requests + 1):
        counts.append(0)
        with connection.execute_wrapper(counted):
            start = time.perf_counter()
            response = client.get(address.replace("{any}", str(entry)))
            times.append(1000 * (time.perf_counter() - start))
        assert response.status_code == 200, address
    return float(np.percentile(times[1:], 95)), set(counts[1:])


def views(story: Any, user: Any, count: int, requests: int) -> None:
    from django.test import Client

    from newsroom.gallery.query import write_cursor

    client = Client(SERVER_NAME="localhost")
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    kept = story.entries.filter(verdict="kept").order_by("-overall")
    deep = write_cursor(*kept.values_list("pk", "overall")[kept.count() * 9 // 10], count)
    table(f"{connection.display_name}, slowest case", "Page, p95", "API, p95", "Target", "Queries: page", "API")
    for name, cases in VIEWS.items():
        figures = []
        for own, every in (
            (f"/stories/{story.pk}/", "/search/"),
            (f"/api/stories/{story.pk}/entries/", "/api/entries/"),
        ):
            addresses = [f"{every if case.startswith('all') else own}?{case}".replace("{deep}", deep) for case in cases]
            times, counts = zip(*(measure(client, address, count, requests) for address in addresses), strict=True)
            figures.append((f"{max(times):.0f} ms", max(set().union(*counts))))
        (page, page_queries), (api, api_queries) = figures
        row(name, page, api, f"{TARGET_MS} ms", page_queries, api_queries)


def judging(story: Any, user: Any) -> None:
    from newsroom.gallery.decisions import decide
    from newsroom.pipeline import relevance
    from newsroom.stories import editing

    table("Relevance", "Milliseconds", "Target")
    start = time.perf_counter()
    relevance.finish(editing.change(story, {"about": "a flooded street"}))
    row("A new description reaches every entry", f"{1000 * (time.perf_counter() - start):.0f}", "")
    for action in ("off_topic", "pick"):
        times = []
        for entry in story.entries.filter(verdict="kept", status="undecided").order_by("-overall")[:10]:
            start = time.perf_counter()
            decide(story, user, action, [entry.pk])
            relevance.learn(story)  # as a worker does after a pick
            times.append(1000 * (time.perf_counter() - start))
        row(f"`{action}` reaches the head of the gallery, median", f"{np.median(times):.0f}", "1,000")


def viewer(story: Any, user: Any) -> None:
    from django.core.files.base import ContentFile
    from django.core.files.storage import default_storage
    from django.test.testcases import LiveServerThread

    from newsroom.gallery import query
    from newsroom.gallery.params import Browsing
    from tests.support.browser import Visitor, chromium
    from tests.support.pictures import photo

    for entry in query.page(story, Browsing.read({})).entries:
        for kind, size in (("thumbnail", (600, 400)), ("preview", (1600, 1067))):
            default_storage.save(entry.picture.path(kind), ContentFile(photo(entry.pk, size)))
    connection.settings_dict["CONN_MAX_AGE"] = 0  # or the server's threads would keep the database from being dropped
    server = LiveServerThread("localhost", lambda application: application)
    server.start()
    server.is_ready.wait()
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright runs an event loop in this thread
    try:
        with chromium() as browser:
            page = Visitor(browser, f"http://localhost:{server.port}").visit(user, f"/stories/{story.pk}/")
            connection.close()  # signing in opened one for the event loop
            page.keyboard.press("Enter")
            times = []
            for _ in range(STEPS):
                page.wait_for_timeout(300)
                times.append(page.evaluate(NEXT_PICTURE))
    finally:
        server.terminate()
    table("Viewer, a picture every 0.3 s", "p95", "Target")
    row("Next picture", f"{np.percentile(times, 95):.0f} ms", f"{NEXT_TARGET_MS} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true")
    count, requests = (3000, 2) if parser.parse_args().small else (100_000, REQUESTS)
    with scratch_database():
        from benchmarks.bigstory import fill
        from newsroom.models import Role, User

        story, user = fill(count), User.objects.create(username="editor", role=Role.EDITOR)
        if connection.vendor == "postgresql":
            connection.cursor().execute("VACUUM ANALYZE")  # as autovacuum does within a minute
        views(story, user, count, requests)
        viewer(story, user)
        judging(story, user)


if __name__ == "__main__":
    main()
