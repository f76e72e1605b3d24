"""Moving a story of 100,000 pictures to another model, while an editor reads the gallery and someone writes."""

import json
import multiprocessing
import sys
import time
from itertools import cycle, islice
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
from django.db import connection, connections, transaction

from benchmarks.gallery import scratch_database
from benchmarks.home import DATA
from benchmarks.stopwatch import row, table

REAL = 100


def story_of(count: int) -> Any:
    """The generated story, with the whole analyses of real pictures in turn."""
    from benchmarks.bigstory import fill, insert
    from newsroom.models import Entry
    from ranking.models import Analysis
    from ranking.reading import read
    from ranking.vision import schema

    story, ids, then = fill(count), np.arange(1, count + 1), "2026-01-01 00:00:00"
    readings = [read(path.read_bytes()) for path in sorted((DATA / "press" / "images").iterdir())[:REAL]]
    columns = {
        "features": [reading.description.features.tobytes() for reading in readings],
        "labels": [json.dumps(reading.description.labels) for reading in readings],
        "fingerprint": [reading.fingerprint for reading in readings],
    }
    # Each is shaken a little, since pictures with one score would lie together in every index.
    embeddings = np.array([reading.description.embedding for reading in readings], np.float32)
    shakes = np.random.default_rng(0).normal(0, 0.01, (count // REAL + 1, embeddings.shape[1])).astype(np.float32)
    columns["embedding"] = [row.tobytes() for shake in shakes for row in (embeddings + shake).astype(np.float16)]
    with transaction.atomic():
        connection.cursor().execute(f"DELETE FROM {Analysis._meta.db_table}")
        repeated = {name: list(islice(cycle(values), count)) for name, values in columns.items()}
        insert(Analysis, count, picture=ids, version=schema.VERSION, phash=0, **repeated)
        Entry.objects.update(updated_at=then + "Z")
    return story


def retrained() -> str:
    """The key of a live model fitted to simulated votes. It does more work a picture than the starter."""
    from ranking import predicting
    from ranking.learning.model import Model
    from ranking.learning.retraining.fitting import fit
    from ranking.learning.retraining.graded import VOTED, Graded
    from ranking.models import ModelVersion
    from ranking.vision import schema
    from tests.support.voting import likes_bright, made_up

    batch = made_up(300)
    share = np.clip(likes_bright(batch), 0, 1)
    graded = Graded(batch, share, (share > 0.5).astype(float), np.ones(len(batch)), np.full(len(batch), VOTED))
    weights = fit(Model.starter(), graded)[0].dumps()
    stamps = {"analysis_version": schema.VERSION, "vocabulary": schema.VOCABULARY}
    predicting.promote(ModelVersion.objects.create(weights=weights, **stamps))
    return predicting.live_key()


def use_the_site(story: Any, user: Any, pipe: Connection) -> None:
    from django.test import Client

    client = Client(SERVER_NAME="localhost")
    client.force_login(user)
    client.get(f"/stories/{story.pk}/")
    pipe.send("ready")
    reads = []
    while not pipe.poll(0.2):
        start = time.perf_counter()
        assert client.get(f"/stories/{story.pk}/").status_code == 200
        reads.append(time.perf_counter() - start)
    pipe.send(max(reads, default=0))


def write(user: Any, pipe: Connection) -> None:
    pipe.send("ready")
    waits = []
    while not pipe.poll(0.05):
        start = time.perf_counter()
        user.save()
        waits.append(time.perf_counter() - start)
    pipe.send(max(waits, default=0))


def main() -> None:
    count = 3000 if "--small" in sys.argv else 100_000
    with scratch_database():
        from newsroom.models import Role, User
        from newsroom.pipeline.rescoring import rescore
        from ranking.predicting import starter_key

        story, user = story_of(count), User.objects.create(username="editor", role=Role.EDITOR)
        rescore(story, starter_key())
        key = retrained()
        connections.close_all()
        pipes = []
        for target, arguments in ((use_the_site, (story, user)), (write, (user,))):
            ours, theirs = multiprocessing.Pipe()
            multiprocessing.get_context("fork").Process(target=target, args=(*arguments, theirs)).start()
            ours.recv()
            pipes.append(ours)
        start = time.perf_counter()
        rescore(story, key)
        seconds = time.perf_counter() - start
        for pipe in pipes:
            pipe.send("stop")
        slowest_page, slowest_write = (pipe.recv() for pipe in pipes)
        for process in multiprocessing.active_children():
            process.join()
        table(f"Rescoring {count:,} pictures on {connection.display_name}", "Seconds", "Target")
        row("The whole story", f"{seconds:.1f}", 10)
        row("Slowest gallery page meanwhile", f"{slowest_page:.2f}", "usable")
        row("Longest wait to save a row, such as a vote", f"{slowest_write:.2f}", 0.5)


if __name__ == "__main__":
    main()
