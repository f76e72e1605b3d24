"""Large files, on bad lines and on good ones."""

import selectors
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx

from benchmarks.night.crowds import PEOPLE, TARGETS
from benchmarks.night.people import Crowd, Person
from benchmarks.night.plan import JPEG, LARGE, TIFF
from benchmarks.night.running import Night, duration
from benchmarks.stopwatch import measure
from tests.support.pipeline import entry_of

STALLED, DOWNLOADS, VIEWS = 200, 100, 8
STALL_SECONDS, SILENCE_SECONDS = 10, 10
PART = b'--part\r\nContent-Disposition: form-data; name="files"; filename="a.jpg"\r\n\r\n\xff\xd8\xff'


def stalled(night: Night) -> None:
    """Half are uploads that stop after 32 kB. The rest are full views and exports, of which nothing is read."""
    story = night.story(LARGE)
    entry, request = entry_of(story, JPEG), night.admin.build_request
    form = {"Content-Type": "multipart/form-data; boundary=part", "Content-Length": str(entry.picture.size)}
    upload = request("POST", f"/api/stories/{story.pk}/uploads/", content=PART.ljust(32_000), headers=form)
    view = request("GET", f"/pictures/{entry.picture.sha256}/full")
    export = request("POST", f"/api/entries/{entry.pk}/download/", json={"confirm": True})
    crowd = Crowd(night, PEOPLE, PEOPLE)
    monitor = Person(crowd, "monitor", "editor")

    def check_health() -> float:
        monitor.ask("/health", "GET", "/health")
        return 0.25

    with ExitStack() as lines:
        downloads = [lines.enter_context(_stall(night, each)) for each in [view, export] * (STALLED // 4)]
        for _ in range(STALLED // 2):
            lines.enter_context(_stall(night, upload))
        begun = _begun(downloads)
        with crowd.present((check_health, 0.25)):
            time.sleep(STALL_SECONDS)
            lines.close()  # a frozen site would keep the crowd from leaving
    night.report(f"{STALLED} stalled for {STALL_SECONDS} s", f"{begun} of the {len(downloads)} downloads had begun")
    crowd.report(TARGETS | {"/health": 0.3})


def _stall(night: Night, request: httpx.Request) -> socket.socket:
    line = socket.socket()
    line.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    line.settimeout(night.patience)
    line.connect(("127.0.0.1", night.site.port))
    head = [b"%s %s HTTP/1.1" % (request.method.encode(), request.url.raw_path), *map(b": ".join, request.headers.raw)]
    line.sendall(b"\r\n".join([*head, b"", request.content]))
    return line


def _begun(lines: list[socket.socket]) -> int:
    """Preparing a download is work and not a stall, so the clock waits for as long as downloads keep beginning."""
    begun, end = 0, time.perf_counter() + SILENCE_SECONDS
    with selectors.DefaultSelector() as silent:
        for line in lines:
            silent.register(line, selectors.EVENT_READ)
        while silent.get_map() and time.perf_counter() < end:
            for key, _ in silent.select(0.1):
                begun += key.fileobj.recv(12, socket.MSG_PEEK).endswith(b" 200")
                silent.unregister(key.fileobj)
                end = time.perf_counter() + SILENCE_SECONDS
    return begun


def memory(night: Night) -> None:
    story = night.story(LARGE)
    night.write_in(story)
    heavy, wide = entry_of(story, JPEG), entry_of(story, TIFF).picture
    name = f"{DOWNLOADS} downloads of {heavy.picture.size / 1e6:.0f} MB"
    _all_at_once(night, name, DOWNLOADS, "POST", f"/api/entries/{heavy.pk}/download/", json={"confirm": True})
    name = f"{VIEWS} full views of a {wide.width * wide.height / 1e6:.0f}-megapixel TIFF"
    _all_at_once(night, name, VIEWS, "GET", f"/pictures/{wide.sha256}/full")


def _all_at_once(night: Night, name: str, count: int, method: str, path: str, **sent: object) -> None:
    def fetch(_: int) -> bool:
        try:
            with night.admin.stream(method, path, **sent) as reply:
                return sum(map(len, reply.iter_raw())) > 0
        except httpx.HTTPError:
            return False

    with measure(night.pid) as cost, ThreadPoolExecutor(count) as pool:
        whole = sum(pool.map(fetch, range(count)))
    night.memory(f"{name}, at once", cost)
    night.report("Those that arrived", f"{whole}, in {duration(cost.seconds)}", count, whole == count)
