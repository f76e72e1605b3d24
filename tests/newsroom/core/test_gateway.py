"""The real server, with visitors on bad lines."""

import io
import socket
from contextlib import ExitStack

import httpx
import numpy as np
import psutil
from PIL import Image

from newsroom.core import crew
from tests.support.servers import listening, wait_for
from tests.support.site import Site

STALLED = 100  # of each kind
FORM = {"Content-Type": "multipart/form-data; boundary=part"}
# No worker runs, so this stands for the analysis.
READ = "Picture.objects.update(width=2000, height=1500, format='PNG'); answer = Picture.objects.get().sha256"


def line(site, request):
    """Sends what there is of a request, and reads nothing."""
    own = socket.socket()
    own.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    own.settimeout(60)
    own.connect(("127.0.0.1", site.port))
    head = [b"%s %s HTTP/1.1" % (request.method.encode(), request.url.raw_path), *map(b": ".join, request.headers.raw)]
    own.sendall(b"\r\n".join([*head, b"", request.read()]))
    return own


def test_stalled_lines_hold_up_nobody_and_a_killed_supervisor_frees_its_port(tmp_path):
    noise = io.BytesIO()
    pixels = np.random.default_rng(0).integers(0, 256, (1500, 2000, 3), np.uint8)
    Image.fromarray(pixels).save(noise, "PNG", compress_level=0)
    with Site(tmp_path, PHOTODESK_JOBS="1", PHOTODESK_DEEP="off") as site, ExitStack() as lines:
        supervisor = site.start("web")
        admin = site.join()
        [web] = psutil.Process(supervisor.pid).children()
        story = admin.post("/api/stories/", json={"name": "Flood"}).json()["id"]
        uploads = f"/api/stories/{story}/uploads/"
        assert admin.post(uploads, files={"files": ("noise.png", noise.getvalue())}).status_code == 202
        full = f"/pictures/{site.ask(READ)}/full"
        opened = admin.put(f"/api/stories/{story}/readers/", json={"open": True, "prompt": "The flood"})
        readers = httpx.URL(opened.json()["url"]).path
        idle = lines.enter_context(line(site, admin.build_request("GET", "/health")))
        before = web.memory_info().rss

        huge = {"content": b"--part\r\n", "headers": FORM | {"Content-Length": str(2**32)}}
        for _ in range(STALLED):
            lines.enter_context(line(site, admin.build_request("POST", uploads, **huge)))
            assert lines.enter_context(line(site, admin.build_request("GET", full))).recv(12).endswith(b"200")
        assert admin.get("/health").json()["database"]
        assert admin.get(full).content == noise.getvalue()
        assert admin.head(full).headers["content-length"] == str(noise.tell())
        assert web.memory_info().rss - before < 100e6  # of 900 MB that are on their way

        for path, status in ((readers, b"413"), (uploads, b"401")):
            with line(site, httpx.Request("POST", site.url + path, **huge)) as stranger:
                assert stranger.recv(12).endswith(status)
        idle.sendall(b"GET /health HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
        assert idle.makefile("rb").read().count(b"HTTP/1.1 200") == 2

        lines.close()
        wait_for(lambda: web.num_threads() < crew.THREADS + 6, 60, "the waiting threads to end")
        assert admin.get(f"/api/stories/{story}/progress/").json()["refused"] == 0
        assert "Traceback" not in site.log

        supervisor.kill()
        wait_for(lambda: not listening(site.port), 30, "the port")
