"""A post file played as a live stream, with the listener killed twice on the way, ends as its import does."""

import csv

import psutil
import pytest

from tests.support.pictures import photo
from tests.support.servers import wait_for
from tests.support.site import Site

CONTENTS = """
from collections import defaultdict
from newsroom.models import Attachment, Copy, Post, Story

def contents(story):
    pictures = defaultdict(list)
    for post, sha256 in Attachment.objects.filter(post__story=story).values_list("post", "arrival__picture__sha256"):
        pictures[post].append(sha256)
    fields = "pk", "author", "text", "created_at", "reposts", "hashtags", "mentions", "links"
    posts = sorted(str((*row[1:], sorted(pictures[row[0]]))) for row in story.posts.values_list(*fields))
    copies = story.copies.values_list("picture__sha256", "entry__picture__sha256", "entry__posts", "entry__verdict")
    return {"posts": posts, "pictures": sorted(copies)}

answer = [contents(Story.objects.get(name=name)) for name in ("Live", "File")]
"""


def made_up(folder):
    rows = [["id", "created_at", "author", "text", "images", "reposts"]]
    for number in range(3000):
        images = f"{number % 6}.jpg|{number % 5}.jpg"
        rows.append([number, "2012-10-29T20:00:00Z", f"user{number % 40}", f"Post {number} #storm", images, number])
    for seed in range(6):
        (folder / f"{seed}.jpg").write_bytes(photo(seed))
    with (folder / "posts.csv").open("w", newline="") as stream:
        csv.writer(stream).writerows(rows)
    return folder / "posts.csv", 3000


@pytest.fixture
def post_file(request, tmp_path, soak):
    return (request.getfixturevalue("shared") / "sandy/posts.csv", 9777) if soak else made_up(tmp_path)


@pytest.mark.slow
def test_a_replay_with_the_listener_killed_twice_ends_as_the_import(tmp_path, post_file):
    file, total = post_file
    with Site(tmp_path / "site") as site:
        site.spawn("replay", file, "--port=0", f"--rate={total / 6}")
        variables = wait_for(lambda: [word for word in site.log.split() if word.startswith("PHOTODESK_")])
        site.env |= dict(variable.split("=") for variable in variables)
        supervisor = psutil.Process(site.start().pid)
        editor = site.join()
        story = f"/api/stories/{editor.post('/api/stories/', json={'name': 'Live'}).json()['id']}"
        editor.patch(f"{story}/listening/", json={"keywords": "#replay"}).raise_for_status()
        editor.post(f"{story}/sources/", json={"kind": "bluesky"}).raise_for_status()

        def heard():
            return editor.get(f"{story}/sources/").json()["results"][0]["posts"]

        before = 0
        for _ in range(2):
            wait_for(lambda before=before: heard() > before, what="more posts")
            [listener] = [child for child in supervisor.children() if child.cmdline()[-1:] == ["listen"]]
            listener.kill()
            before = heard()
            assert before < total
        wait_for(lambda: heard() == total, 300, what="every post")
        wait_for(lambda: not editor.get(f"{story}/progress/").json()["waiting"], 300, what="the gallery")
        site.rank(file, "--story=File")
        live, imported = site.ask(CONTENTS)
        assert len(live["posts"]) == total
        assert live == imported
        assert "Traceback" not in site.log
