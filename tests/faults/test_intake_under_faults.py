"""One intake, with voting and listening under way, through everything that can go wrong at once."""

import hashlib
import math
import os
import resource
import subprocess
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import psutil
import pytest

from tests.support.crowd import Crowd, open_campaign, settle, sign_up
from tests.support.pictures import photo
from tests.support.servers import Postgres, Redis, wait_for
from tests.support.site import Site

SIZE = (300, 200)
CONTENTS = """
from annotation.models import Vote
from django.db.models import F
from newsroom.pipeline.progress import refusals
story = Story.objects.get(name="Intake")
placed = story.copies.exclude(entry=None)
answer = {
    "arrivals": list(story.arrivals.values_list("picture__sha256", flat=True)),
    "copies": list(placed.values_list("picture__sha256", "entry", "picture__stack", "entry__stack")),
    "entries": list(story.entries.values_list("pk", "copy_count")),
    "posts": story.posts.count(),
    "refused": [(arrival.name, arrival.reason or arrival.picture.reason) for arrival in refusals(story)],
    "unsound": Stack.objects.exclude(anchor__stack=F("pk")).count(),
    "votes": list(Vote.objects.values_list("annotator__user__username", "item__token", "answer")),
}
"""


def family(supervisor, word):
    """The supervisor's child whose command has this word, and that child's own children."""

    def found():
        with suppress(psutil.Error):
            return next(([c, *c.children()] for c in supervisor.children() if word in " ".join(c.cmdline())), None)

    return wait_for(found, what=word)


@contextmanager
def own_disk(folder):
    """Mount a small disk on the folder, where that is allowed, and yield whether it was."""
    mounted = not subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=500m", "tmpfs", folder], capture_output=True
    ).returncode
    try:
        yield mounted
    finally:
        if mounted:
            subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def disk_full(folder, mounted, supervisor):
    if mounted:
        with suppress(OSError), (folder / "filler").open("wb", buffering=0) as filler:
            while filler.write(bytes(2**20)):
                pass
        yield
        (folder / "filler").unlink()
        return

    # Without a disk to fill, the processes are forbidden to write to any file.
    def limit(size):
        for process in supervisor.children(recursive=True):
            with suppress(psutil.Error):
                process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    limit(0)
    yield
    limit(resource.RLIM_INFINITY)


@pytest.fixture
def rig(tmp_path):
    """A site on a disk of its own and, where the tests run on servers, on servers of its own that may be restarted."""
    with ExitStack() as stack:
        servers = [stack.enter_context(kind()) for kind in (Postgres, Redis) if os.environ.get("DATABASE_URL")]
        variables = dict(zip(("DATABASE_URL", "REDIS_URL"), (server.url for server in servers), strict=False))
        home = tmp_path / "site" / "home"
        home.mkdir(parents=True)
        mounted = stack.enter_context(own_disk(home))
        mischief = str(Path(__file__).with_name("mischief"))
        site = Site(home.parent, PHOTODESK_S3_BUCKET="", PHOTODESK_LEASE_SECONDS="10", PYTHONPATH=mischief, **variables)
        yield stack.enter_context(site), servers, mounted


@pytest.mark.timeout(900)
@pytest.mark.slow
def test_every_accepted_picture_and_acknowledged_vote_is_there_exactly_once(rig, tmp_path):
    upload_count, post_count, voted_count = 1900, 100, 60
    site, servers, mounted = rig
    # Every tenth picture comes again as a poorer copy, much later.
    originals = {f"{seed}.jpg": photo(seed, SIZE) for seed in range(upload_count - upload_count // 10)}
    copies = {f"{seed}-copy.jpg": photo(seed, SIZE, quality=60) for seed in range(upload_count // 10)}
    uploads = [*originals.items(), *copies.items()]
    uploads.insert(10, ("poison.jpg", photo(9999) + b"crashes its decoder"))
    posted = {f"{seed}.jpg": photo(seed, SIZE) for seed in range(5000, 5000 + post_count)}
    for name, data in posted.items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "posts.csv").write_text("\n".join(["images", *posted]))

    site.spawn("replay", tmp_path / "posts.csv", "--port=0", "--rate=4")
    variables = wait_for(lambda: [word for word in site.log.split() if word.startswith("PHOTODESK_")])
    site.env |= dict(variable.split("=") for variable in variables)
    supervisor = psutil.Process(site.start().pid)
    admin = site.join()
    campaign, _ = open_campaign(site, admin, {f"{seed}.jpg": photo(seed) for seed in range(7000, 7000 + voted_count)})
    story = admin.post("/api/stories/", json={"name": "Intake"}).json()["id"]
    admin.patch(f"/api/stories/{story}/listening/", json={"keywords": "#replay"}).raise_for_status()
    admin.post(f"/api/stories/{story}/sources/", json={"kind": "bluesky"}).raise_for_status()

    with Crowd(pause=2) as crowd:
        crowd.vote(sign_up(site, "annotator", 7), campaign)

        def send(batch):
            for start in range(0, len(batch), 16):
                files = [("files", item) for item in batch[start : start + 16]]
                crowd.insist(admin, "POST", f"/api/stories/{story}/uploads/", files=files).raise_for_status()
                time.sleep(0.2)  # so that uploads too meet the faults

        def progress():
            return crowd.insist(admin, "GET", f"/api/stories/{story}/progress/").json()

        def kill(word):
            for process in family(supervisor, word):
                with suppress(psutil.NoSuchProcess):
                    process.kill()

        def fill_disk():
            with disk_full(site.home, mounted, supervisor):
                time.sleep(3)

        def restart(server):
            server.stop()
            time.sleep(1)
            server.start()

        faults = [partial(kill, word) for word in ("listen", "wsgi", "waiting@", "ranking@")]
        faults += [fill_disk, *(partial(restart, server) for server in servers)]
        share = math.ceil(len(uploads) / len(faults))
        for number, fault in enumerate(faults):
            # Each fault strikes while its own share of the pictures is on the way.
            batch = uploads[number * share : (number + 1) * share]
            send(batch[: share // 2])
            sending = crowd.pool.submit(send, batch[share // 2 :])
            fault()
            sending.result()
            goal = number * share + len(batch) * 3 // 4
            wait_for(lambda goal=goal: progress()["ranked"] >= goal, 180, "the intake to go on", 0.3)
        wait_for(
            lambda: progress()["ranked"] >= upload_count + post_count or progress()["refused"] > 1, 600, "the rest", 1
        )
        settle(admin, story)

    found = site.ask(CONTENTS)
    digests = {name: hashlib.sha256(data).hexdigest() for name, data in uploads}
    accepted = [*digests.values(), *(hashlib.sha256(data).hexdigest() for data in posted.values())]
    assert found["refused"] == [["poison.jpg", "It stopped its worker 4 times."]]
    assert Counter(found["arrivals"]) == Counter(accepted)
    assert Counter(sha256 for sha256, *_ in found["copies"]) == Counter(set(accepted) - {digests["poison.jpg"]})
    assert found["posts"] == post_count

    stacks = defaultdict(set)
    for sha256, entry, stack, entry_stack in found["copies"]:
        assert stack == entry_stack
        stacks[entry].add(sha256)
    assert dict(found["entries"]) == {entry: len(members) for entry, members in stacks.items()}
    pairs = {frozenset({digests[name], digests[name.replace("-copy", "")]}) for name in copies}
    assert {frozenset(members) for members in stacks.values() if len(members) > 1} == pairs
    assert not found["unsound"]

    assert len(crowd.votes) >= voted_count / 2
    assert sorted(found["votes"]) == sorted(crowd.votes)
