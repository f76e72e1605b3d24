import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import huggingface_hub
import numpy as np
import pytest

from ranking.errors import Refusal
from ranking.vision import engine, shipped, weights
from ranking.vision.downloads import HubFile
from ranking.vision.graph import Graph

CONTENT = bytes(range(256)) * 40
FILE = HubFile("some/model", "0" * 40, "model.bin", len(CONTENT), hashlib.sha256(CONTENT).hexdigest())


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PHOTODESK_CACHE", str(tmp_path))


@pytest.fixture
def hub(monkeypatch):
    """A server that notes where each request starts, and sends its `content` from there up to its `stop`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            start = int(self.headers.get("Range", "0").removeprefix("bytes=").removesuffix("-"))
            server.starts.append(start)
            self.send_response(206 if start else 200)
            self.end_headers()
            self.wfile.write(server.content[start : server.stop])

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.starts, server.content, server.stop = [], CONTENT, None
    monkeypatch.setattr(huggingface_hub, "hf_hub_url", lambda *_, **__: f"http://127.0.0.1:{server.server_port}/")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_a_download_that_was_cut_short_goes_on_from_where_it_stopped(hub):
    hub.stop = len(CONTENT) // 4
    with pytest.raises(Refusal, match="Cannot download some/model"):
        FILE.fetch()
    assert FILE.progress() == 0.25
    hub.stop = None
    assert FILE.fetch().read_bytes() == FILE.fetch().read_bytes() == CONTENT
    assert (hub.starts, FILE.progress()) == ([0, len(CONTENT) // 4], None)


@pytest.mark.parametrize("name", ["path", "partial"])
def test_a_damaged_download_is_fetched_again(hub, name):
    FILE.path.parent.mkdir()
    getattr(FILE, name).write_bytes(bytes(len(CONTENT) if name == "path" else 100))
    assert FILE.fetch().read_bytes() == CONTENT


def test_a_file_that_arrives_damaged_is_refused_and_not_kept(hub):
    hub.content = CONTENT[::-1]
    with pytest.raises(Refusal, match="arrived damaged"):
        FILE.fetch()
    assert not FILE.path.exists() and not FILE.partial.exists()


def doubling():
    graph = Graph()
    return graph.serialise({"x": np.float32}, [graph.add("Mul", "x", np.full(1000, 2, np.float32))])


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:2000], lambda data: data[:2000] + b"\x55" * 8 + data[2008:]]
)
def test_a_damaged_model_is_built_again(damage):
    model = weights.Weights("doubling", shipped.RANGES, doubling)
    assert not model.is_ready()
    path = model.prepare()
    assert model.is_ready()
    path.write_bytes(damage(path.read_bytes()))
    assert (engine.session(model.prepare()).run(None, {"x": np.ones(1000, np.float32)})[0] == 2).all()


def test_a_model_that_the_first_release_built_is_kept():
    model = weights.Weights("doubling", shipped.RANGES, lambda: pytest.fail("built again"))
    model.path.write_bytes(doubling())
    assert model.prepare().read_bytes().startswith(doubling())
