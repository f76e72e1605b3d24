"""The running site, and what every case needs: clients, waiting, and a table of figures beside their targets."""

import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Self

import httpx
from django.apps import apps
from django.db import connection
from django.test import Client

from benchmarks.night.plan import STORM, Plan
from benchmarks.night.probe import Probe
from benchmarks.stopwatch import Cost, measure, row, table
from newsroom.models import Story, User
from newsroom.pipeline import placing, relevance
from ranking.models import Job
from tests.support.crowd import CSRF
from tests.support.site import Site

WRITER_SECONDS, SITE_MEGABYTES = 0.5, 2000
REQUESTS = 5
NEVER = float("inf")


class Night:
    def __init__(self, site: Site, plan: Plan, patience: float) -> None:
        self.site, self.plan, self.patience = site, plan, patience
        self.longest_wait, self.most_memory = 0.0, Cost()

    def __enter__(self) -> Self:
        self.pid = self.site.start().pid
        self.probe = Probe()
        self.site.stack.callback(self.probe.close)
        self.admin = self.client("admin", "admin")
        self.storm = self.story(STORM)
        print("Memory counts shared pages once, and RSS in each process. PostgreSQL's memory and CPU are left out.")
        table(f"On {connection.display_name}, at scale {self.plan.scale:g}", "Figure", "Target", "")
        return self

    def __exit__(self, *_: object) -> None:
        row("**All these cases**", "", "", "")
        self._costs(self.longest_wait, self.most_memory)

    def story(self, name: str) -> Story:
        return Story.objects.get(name=name)

    def client(self, name: str, role: str) -> httpx.Client:
        """Signed in, and keeping its connection as a browser does."""
        browser = Client()
        user = User.objects.get_or_create(username=name, defaults={"role": role})[0]
        browser.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
        return self.site.client(
            cookies={"sessionid": browser.cookies["sessionid"].value, "csrftoken": CSRF},
            headers={"X-CSRFToken": CSRF},
            limits=httpx.Limits(max_connections=None),
            timeout=self.patience,
            event_hooks={"response": [_check]},
        )

    @contextmanager
    def case(self, name: str) -> Iterator[None]:
        busy = self.until(_is_quiet) == NEVER
        row(f"**{name}**", "the workers are still busy with earlier work" if busy else "", "", "")
        self.case_wait = 0.0
        self.write_in(self.storm)
        try:
            with measure(self.pid) as cost:
                yield
        finally:
            self.write_in(None)
            self._costs(self.case_wait, cost)
            self.longest_wait = max(self.longest_wait, self.case_wait)
            self.most_memory = max(self.most_memory, cost, key=_megabytes)

    def write_in(self, story: Story | None) -> None:
        """Move the probe to the story that is being worked on."""
        self.case_wait = max(self.case_wait, self.probe.watch(story and story.pk))

    def until(self, condition: Callable[[], object], start: float | None = None) -> float:
        """Seconds from `start`, or from now, until it holds."""
        start = start or time.perf_counter()
        while not condition():
            if (spent := time.perf_counter() - start) > self.patience:
                return NEVER
            time.sleep(min(0.5, 0.02 + spent / 20))  # asking costs the site something too
        return time.perf_counter() - start

    def progress(self, story: Story) -> dict[str, Any]:
        return self.admin.get(f"/api/stories/{story.pk}/progress/").json()

    def time(self, name: str, seconds: float, target: float | None = None) -> None:
        figure = f"over {self.patience:g} s" if seconds == NEVER else duration(seconds)
        self.report(name, figure, duration(target) if target else "", seconds <= target if target else None)

    def read(self, name: str, path: str, target: float | None = None, **sent: Any) -> httpx.Response:
        """The median of a few requests. With something to send, they are POSTs."""
        replies = [self.admin.request("POST" if sent else "GET", path, **sent) for _ in range(REQUESTS)]
        self.time(name, statistics.median(reply.elapsed.total_seconds() for reply in replies), target)
        return replies[-1]

    def once(self, name: str, method: str, path: str, target: float | None = None, **sent: Any) -> httpx.Response:
        reply = self.admin.request(method, path, **sent)
        self.time(name, reply.elapsed.total_seconds(), target)
        return reply

    def command(self, name: str, *arguments: object) -> None:
        start = time.perf_counter()
        try:
            self.site.run(*arguments, timeout=self.patience)
        except subprocess.TimeoutExpired:
            start = -NEVER
        self.time(name, time.perf_counter() - start)

    def memory(self, name: str, cost: Cost) -> None:
        figure = f"{_megabytes(cost) / 1000:.2f} GB (RSS {cost.megabytes / 1000:.2f})"
        self.report(name, figure, f"{SITE_MEGABYTES / 1000:g} GB", _megabytes(cost) < SITE_MEGABYTES)

    def report(self, name: str, figure: object, target: object = "", met: bool | None = None) -> None:
        row(name, figure, target, {None: "", True: "met", False: "MISSED"}[met])

    def _costs(self, wait: float, cost: Cost) -> None:
        self.time("The longest that a writer waited", wait, WRITER_SECONDS)
        self.memory("The site's peak memory", cost)


def _megabytes(cost: Cost) -> float:
    return cost.proportional or cost.megabytes


def duration(seconds: float) -> str:
    return f"{1000 * seconds:.0f} ms" if seconds < 1 else f"{round(seconds, 1):g} s"


def _check(reply: httpx.Response) -> None:
    """An error is quick, and must not pass for a figure."""
    if reply.is_error or "/sign-in/" in reply.headers.get("Location", ""):
        reply.read()
        message = f"{reply.request.method} {reply.url.path}: {reply.status_code} {reply.text[:200]!r}"
        raise httpx.HTTPStatusError(message, request=reply.request, response=reply)


def _is_quiet() -> bool:
    jobs = (model for model in apps.get_models() if issubclass(model, Job))
    return not (any(job.waiting().exists() for job in jobs) or placing.has_work() or relevance.due().exists())
