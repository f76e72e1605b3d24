"""How fast the stream and post files are read, and how soon a live post is ranked."""

import argparse
import asyncio
import csv
import io
import json
import logging
import multiprocessing
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import cycle
from multiprocessing.synchronize import Event
from pathlib import Path

import numpy as np
from django.conf import settings
from django.db import connections
from websockets.asyncio.server import ServerConnection

from benchmarks.home import DATA, labels_of, scratch_home
from benchmarks.stopwatch import row, table
from newsroom.sources import bluesky
from newsroom.sources.records import ImageRecord, PostRecord
from newsroom.sources.replay import TAG, Replay
from tests.support.servers import free_port, wait_for

STORIES = 20
WANTED_EVERY = 500  # events
RATE = 5
FORK = multiprocessing.get_context("fork")


class Flood(Replay):
    """Sends ready-made frames as fast as they are taken."""

    frames: list[str] = []

    async def _stream(self, connection: ServerConnection) -> None:
        for frame in self.frames:
            await connection.send(frame)


def serve(replay: Replay, port: int, ready: Event) -> None:
    async def forever() -> None:
        server = await replay.start(port)
        ready.set()
        await server.serve_forever()

    asyncio.run(forever())


@contextmanager
def beside(target: object, *arguments: object) -> Iterator[None]:
    connections.close_all()
    process = FORK.Process(target=target, args=arguments)  # type: ignore[arg-type]
    process.start()
    try:
        yield
    finally:
        process.kill()
        process.join()


def listening_story(name: str, keywords: str) -> int:
    from newsroom.listening import controls, muting
    from newsroom.models import Story

    story = Story.objects.create(name=name)
    muting.set_words(story, {"keywords": keywords, "excluded": "giveaway, nft"})
    controls.add_source(story, "bluesky")
    return story.pk


def recorded_frames(count: int) -> list[str]:
    """Recorded posts and deletions over and over, and now and then a picture that one of the stories wants."""
    lines = (DATA / "services/bluesky/jetstream_v2_CONVERTED.jsonl").read_text().splitlines()
    payloads = [json.loads(line)["payload"] for line in lines]
    posts = [payload for payload in payloads if payload.get("collection") == bluesky.POSTS]
    pictured = next(post for post in posts if "embed.images" in json.dumps(post))
    start, frames = datetime.now(UTC), []
    for number, post in zip(range(count), cycle(posts)):
        when = (start + timedelta(microseconds=number)).isoformat()
        if number % WANTED_EVERY == 0:
            wanted = {"text": f"#event{number // WANTED_EVERY % STORIES}", "createdAt": when}
            post = pictured | {"record": pictured["record"] | wanted}
        payload = post | {"rkey": str(number), "seq": number + 1, "time": when}
        frames.append(json.dumps({"$type": "message", "payload": payload}))
    return frames


def stream_rate(count: int) -> float:
    from newsroom.listening import streaming
    from newsroom.models import Post, Story

    flood, port, ready = Flood([], bytes, RATE), free_port(), FORK.Event()
    flood.frames = recorded_frames(count)
    settings.JETSTREAM_URL = f"ws://127.0.0.1:{port}"
    settings.BLUESKY_API_URL = settings.BLUESKY_CDN_URL = f"http://127.0.0.1:{port}"
    with beside(serve, flood, port, ready):
        for n in range(STORIES):
            listening_story(f"Story {n}", f'#event{n}, place{n} flood, "name{n} river", town{n}, word{n}')
        ready.wait()
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {min(cores)})
        start = time.perf_counter()
        streaming.listen()  # until the server hangs up
        seconds = time.perf_counter() - start
        os.sched_setaffinity(0, cores)
    # The last batch is left for the next connection.
    assert Post.objects.count() > 0.5 * count / WANTED_EVERY, "The stream was not read."
    Story.objects.all().delete()
    return count / seconds


def import_rate(home: Path, rounds: int) -> float:
    """The Sandy posts, several times over under new ids. Their pictures are URLs, which nothing fetches."""
    from newsroom.intake.files import walk
    from newsroom.intake.importer import Importer
    from newsroom.models import Story

    posts = labels_of("sandy", "posts.csv")
    with (home / "posts.csv").open("w", newline="") as stream:
        writer = csv.DictWriter(stream, list(posts[0]))
        writer.writeheader()
        for turn in range(rounds):
            for post in posts:
                images = "|".join(f"http://127.0.0.1/{turn}/{name}" for name in post["images"].split("|"))
                writer.writerow(post | {"id": f"{turn}-{post['id']}", "images": images})
    story = Story.objects.create(name="Posts")
    start = time.perf_counter()
    Importer(story).take(walk(home / "posts.csv"))
    rate = story.posts.count() / (time.perf_counter() - start)
    story.delete()
    return rate


def import_pictures(story: str, paths: list[Path], count: int) -> None:
    """Real pictures, each made a file of its own by a few bytes after its end."""
    from newsroom.intake.files import File, on_disk
    from newsroom.intake.importer import Importer
    from newsroom.models import Story
    from newsroom.pipeline import enqueueing

    def file(number: int, path: Path) -> File:
        name = f"{story}-{number}.jpg"
        return File(name, lambda: io.BytesIO(path.read_bytes() + name.encode()), on_disk(path).beside, name)

    Importer(Story.objects.create(name=story), on_saved=enqueueing.wake).take(map(file, range(count), cycle(paths)))


def delays(replay: Replay, story: int, first: int, last: int) -> float:
    """The 95th percentile of the seconds from a post's moment in the stream to its entry."""
    from newsroom.models import Copy

    due = {uri: number for number, uri in enumerate(replay.posts) if first <= number < last}
    found, end = [], time.monotonic() + (last - first) / RATE + 120
    while due:
        assert time.monotonic() < end, f"{len(due)} live posts were never ranked."
        time.sleep(0.05)
        placed = Copy.objects.filter(story=story, entry__isnull=False)
        for uri in due.keys() & placed.values_list("picture__arrivals__attachments__post__key", flat=True):
            found.append(time.time() - (replay.began_at + due.pop(uri) * replay.step) / 1e6)
    return float(np.percentile(found, 95))


def latencies(posts: int, imported: int) -> tuple[float, float, int]:
    """On a whole running site: alone, during an import, and how much of the import still waited at the end."""
    from newsroom.models import Copy
    from ranking.models import Picture

    warm_up = 2 * RATE  # while the listener starts its first jobs
    paths = sorted((DATA / "tweets").rglob("*.jpg"))
    live, others = paths[: warm_up + 2 * posts], paths[warm_up + 2 * posts :]
    records = [PostRecord("file", path.name, (ImageRecord(str(path)),), author=path.stem) for path in live]
    replay, ready = Replay(records, lambda location: Path(location).read_bytes(), RATE), FORK.Event()
    threading.Thread(target=serve, args=(replay, 0, ready), daemon=True).start()
    ready.wait()
    command = [sys.executable, "-m", "newsroom", "start", f"--port={free_port()}"]
    with subprocess.Popen(command, env=os.environ | replay.environment, stdout=subprocess.PIPE) as site:
        try:
            assert site.stdout and site.stdout.readline(), "The site did not start."
            # A desk's workers have their models loaded long before a story breaks.
            import_pictures("Earlier", others, 32)
            wait_for(lambda: not Copy.objects.filter(entry=None, picture__reason="").exists())
            story = listening_story("Live", f"#{TAG}")
            alone = delays(replay, story, warm_up, warm_up + posts)
            with beside(import_pictures, "Import", others, imported):
                # Those posted while the last ones above were being ranked came before the import.
                first = round((time.time() * 1e6 - replay.began_at) / replay.step) + 1
                # Not a number if the site fell so far behind that too few are left.
                during = delays(replay, story, first, len(live)) if first < len(live) - posts / 2 else np.nan
                return alone, during, Picture.waiting().count()
        finally:
            site.terminate()
            site.communicate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="only check that it works")
    small = parser.parse_args().small
    os.environ["PHOTODESK_FETCH_ALLOW"] = "127.0.0.1"
    with scratch_home() as home:
        logging.getLogger("newsroom.listening").setLevel(logging.ERROR)  # the flood ends by hanging up
        events = stream_rate(30_000 if small else 150_000)
        posts = import_rate(home, 1 if small else 3)
        imported = 300 if small else 10_000
        alone, during, waiting = latencies(30 if small else 80, imported)
    table("Figure", "Measured", "Target")
    row(f"Jetstream events a second, one core, {STORIES} stories", f"{events:,.0f}", "10,000")
    row("Posts imported a second, pictures aside", f"{posts:,.0f}", "5,000")
    row(f"Post to ranked entry at {RATE} pictures a second, 95th percentile", f"{alone:.2f} s", "2 s")
    row(f"The same during an import of {imported:,} ({waiting:,} still waiting)", f"{during:.2f} s", "2 s")


if __name__ == "__main__":
    main()
