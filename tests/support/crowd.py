"""People using a running site over HTTP, each in a thread."""

import itertools
import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.support.servers import wait_for

SIGN_UP = """
from django.test import Client
answer = []
for number in range({count}):
    client = Client()
    user = User.objects.create(username=f"{role}-{{number}}", role="{role}")
    client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
    answer.append(client.cookies["sessionid"].value)
"""
CSRF = "c" * 32


def sign_up(site, role, count):
    """A signed-in client for each of `count` new accounts."""
    return [
        site.client(
            cookies={"sessionid": session, "csrftoken": CSRF},
            # A kept connection may be closed just as it is used again, which a browser hides by retrying.
            headers={"X-CSRFToken": CSRF, "Connection": "close"},
        )
        for session in site.ask(SIGN_UP.format(role=role, count=count))
    ]


def open_campaign(site, admin, pictures):
    """A campaign on {name: bytes}, and the story that holds them."""
    story = admin.post("/api/stories/", json={"name": "Voted on"}).json()["id"]
    admin.post(
        f"/api/stories/{story}/uploads/", files=[("files", item) for item in pictures.items()]
    ).raise_for_status()
    settle(admin, story)
    asked = {"name": "Campaign", "stories": [story], "size": len(pictures), "sampling": "random"}
    return admin.post("/api/campaigns/", json=asked).raise_for_status().json()["id"], story


def settle(client, story, seconds=360):
    wait_for(lambda: not client.get(f"/api/stories/{story}/progress/").json()["waiting"], seconds, "the intake", 0.5)


class Crowd:
    """Keeps every vote that was acknowledged, and every error that anybody saw."""

    def __init__(self, pause):
        self.pause = pause
        self.votes, self.errors = [], []
        self.leaving = threading.Event()
        self.pool = ThreadPoolExecutor(100)
        self.people = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.leaving.set()
        self.pool.shutdown()
        for person in self.people:
            person.result()

    def insist(self, client, method, path, **options):
        """As the pages do, send again until the site answers."""
        end = time.monotonic() + 180
        while True:
            try:
                reply = client.request(method, path, **options)
                if reply.status_code < 500:
                    if reply.is_error:
                        self.errors.append(f"{method} {path}: {reply.status_code} {reply.text[:200]}")
                    return reply
                self.errors.append(f"{method} {path}: {reply.status_code}")
            except httpx.TransportError as error:
                self.errors.append(f"{method} {path}: {error!r}")
            assert time.monotonic() < end, self.errors[-1]
            time.sleep(0.3)

    def vote(self, clients, campaign):
        self.people += [self.pool.submit(self._vote, n, client, campaign) for n, client in enumerate(clients)]

    def edit(self, clients, story, live_story):
        self.people += [self.pool.submit(self._edit, n, client, story, live_story) for n, client in enumerate(clients)]

    def _vote(self, number, client, campaign):
        chance = random.Random(number)
        while not self.leaving.wait(chance.uniform(0, 2 * self.pause)):
            for ballot in self.insist(client, "POST", f"/api/voting/{campaign}/hand/", json={}).json()["ballots"][:1]:
                answer = chance.choice(["yes", "no"])
                if self.insist(client, "PUT", f"/api/ballots/{ballot['id']}/", json={"answer": answer}).is_success:
                    self.votes.append([f"annotator-{number}", ballot["id"], answer])

    def _edit(self, number, client, story, live_story):
        chance = random.Random(number)
        for action in itertools.cycle(["pick", "reject", "clear"]):
            if self.leaving.wait(chance.uniform(0, 2 * self.pause)):
                return
            self.insist(client, "GET", f"/stories/{live_story}/")
            entries = self.insist(client, "GET", f"/api/stories/{story}/entries/").json()["results"]
            decision = {"action": action, "entries": [chance.choice(entries)["id"]]}
            self.insist(client, "POST", f"/api/stories/{story}/decisions/", json=decision)
