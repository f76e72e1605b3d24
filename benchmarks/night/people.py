"""Editors and voters who ask what the pages' scripts ask, each in a thread."""

import html
import random
import re
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import httpx
import numpy as np

from annotation.models import Campaign
from benchmarks.night.running import NEVER, Night

# Seconds of thought before each action, evenly between these. An editor picks twice for each page that they load.
EDITOR_THINKS, VOTER_THINKS = (2, 6), (1, 3)
# The poll follows the gallery's own script, whose numbers are in milliseconds.
SCRIPT = (Path(__file__).parents[2] / "static" / "gallery" / "updates.js").read_text()
PACE = {name: float(value) for name, value in re.findall(r"^const ([A-Z_]+) = ([\d_]+);", SCRIPT, re.MULTILINE)}
ALERTS_EVERY = 10  # seconds, as in templates/notices.html
EAGER_THUMBNAILS = 20

Routine = tuple[Callable[[], float], float]  # a step, which returns the pause before the next; and the first pause


class Person:
    def __init__(self, crowd: "Crowd", name: str, role: str) -> None:
        self.crowd, self.client, self.chance = crowd, crowd.night.client(name, role), random.Random(name)
        self.cached: set[str] = set()

    def ask(self, what: str, method: str, path: str, **sent: Any) -> httpx.Response:
        seconds, times = NEVER, self.crowd.times
        try:
            reply = self.client.request(method, path, **sent)
            seconds = reply.elapsed.total_seconds()
        except httpx.HTTPStatusError as error:
            seconds = error.response.elapsed.total_seconds() if error.response.status_code == 409 else NEVER
            raise
        finally:
            times[what].append(seconds)
        return reply

    def look_at(self, pictures: list[str]) -> None:
        for path in set(pictures) - self.cached:
            self.ask("picture", "GET", path)
            self.cached.add(path)


class Editor(Person):
    def open(self) -> None:
        page = self.ask("gallery", "GET", f"/stories/{self.crowd.night.storm.pk}/").text
        self.state, self.tiles = _data(re.search(r'<div id="results"[^>]*>', page)[0]), _tiles(page)
        self.stamp, self.answered, self.stirred = "", _now(), _now()
        self.look_at(re.findall(r'<img src="([^"]+/thumbnail)"', page)[:EAGER_THUMBNAILS])

    def routines(self, working: bool) -> list[Routine]:
        watching = [(self.poll, PACE["EVERY"] / 1000), (self.alerts, ALERTS_EVERY)]
        return [*watching, (self.act, EDITOR_THINKS[1])] if working else watching

    def poll(self) -> float:
        start, state = _now(), self.state
        unless = self.stamp if self.stamp and start - self.answered < PACE["STAMP_LASTS"] else ""
        asked = f"{state['query']}&newest={state['newest']}&decided={state['decided']}&unless={unless}"
        if (reply := self.ask("poll", "GET", f"{state['news']}?{asked}")).content:
            news, self.answered = reply.json(), _now()
            if not self.stamp or self.stamp != news["stamp"]:
                self.stirred = self.answered
            self.redraw([pk for pk in map(str, news["changed"]) if pk in self.tiles])
            moving = news["waiting"] or (news["provisional"] and news["deep_model"] is not None)
            state["decided"], self.stamp = news["decided"], "" if moving else news.get("stamp", "")
        quiet = self.stamp and start - self.stirred > PACE["QUIET_AFTER"]
        every = PACE["EVERY_WHEN_QUIET" if quiet else "EVERY"]
        return min(max(every, PACE["REST"] * (_now() - start)), PACE["EVERY_WHEN_BUSY"]) / 1000

    def alerts(self) -> float:
        self.ask("alerts", "GET", "/alerts/")
        return ALERTS_EVERY

    def act(self) -> float:
        if self.chance.random() < 1 / 3:
            self.open()
        else:
            undecided = [tile for tile in self.tiles.values() if tile["status"] != "picked"]
            tile = self.chance.choice(undecided or list(self.tiles.values()))
            path = self.state["decisions"].replace("/0/", f"/{tile['story']}/")
            try:
                self.ask("pick", "POST", path, json={"action": "pick", "entries": [tile["id"]], "seen": [tile["seen"]]})
            except httpx.HTTPStatusError as error:
                if error.response.status_code != 409:  # a colleague was first
                    raise
            self.redraw([tile["id"]])
        return self.chance.uniform(*EDITOR_THINKS)

    def redraw(self, ids: list[str]) -> None:
        if ids:
            path = httpx.URL(self.state["address"]).copy_merge_params({"only": ids, "part": "tiles"})
            self.tiles = self.tiles | _tiles(self.ask("tiles", "GET", str(path)).text)


class Voter(Person):
    def open(self) -> None:
        self.hand = self.ask("hand", "POST", f"/api/voting/{self.crowd.campaign}/hand/", json={}).json()["ballots"]
        self.look_at([ballot["image"] for ballot in self.hand])

    def routines(self, working: bool) -> list[Routine]:
        return [(self.vote, VOTER_THINKS[1])]

    def vote(self) -> float:
        for ballot in self.hand[:1]:
            answer = {"answer": self.chance.choice(["yes", "no"]), "seconds": 2}
            self.ask("vote", "PUT", f"/api/ballots/{ballot['id']}/", json=answer)
        self.open()
        return self.chance.uniform(*VOTER_THINKS)


class Crowd:
    """Everyone has their page open before the clock starts."""

    def __init__(self, night: Night, editors: int, voters: int = 0) -> None:
        self.night, self.campaign = night, Campaign.objects.get().pk
        self.times: dict[str, list[float]] = defaultdict(list)
        self.errors: list[str] = []
        self.leaving = threading.Event()
        self.people = [Editor(self, f"editor-{n}", "editor") for n in range(editors)]
        self.people += [Voter(self, f"voter-{n}", "annotator") for n in range(voters)]
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda person: person.open(), self.people))
        self.times = defaultdict(list)

    @contextmanager
    def present(self, *others: Routine, working: bool = True) -> Iterator[Self]:
        routines = [*others, *(routine for person in self.people for routine in person.routines(working))]
        with ThreadPoolExecutor(len(routines)) as pool:
            running = [pool.submit(self._repeat, number, *routine) for number, routine in enumerate(routines)]
            try:
                yield self
            finally:
                self.leaving.set()
        for each in running:
            each.result()

    def _repeat(self, number: int, step: Callable[[], float], pause: float) -> None:
        wait = random.Random(number).uniform(0, pause)
        while not self.leaving.wait(wait):
            try:
                wait = step()
            except httpx.HTTPError as error:
                self.errors.append(f"{type(error).__name__}: {error}")
                wait = pause

    def report(self, targets: dict[str, float | None]) -> None:
        """A request that fails counts as endless."""
        for what, target in targets.items():
            times = self.times[what]
            self.night.time(
                f"p95 of {len(times)}: {what}", np.percentile(times or [NEVER], 95, method="higher"), target
            )
        first = f", the first being {self.errors[0]}" if self.errors else ""
        self.night.report("Requests that failed", f"{len(self.errors)}{first}", 0, not self.errors)


def _now() -> float:
    return 1000 * time.perf_counter()


def _data(tag: str) -> dict[str, str]:
    return {name: html.unescape(value) for name, value in re.findall(r'data-([\w-]+)="([^"]*)"', tag)}


def _tiles(page: str) -> dict[str, dict[str, str]]:
    return {tile["id"]: tile for tile in map(_data, re.findall(r'<li class="tile"[^>]*>', page))}
