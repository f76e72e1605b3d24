import signal
import socket

import psutil
import pytest

from tests.support.pictures import photo
from tests.support.servers import listening, wait_for
from tests.support.site import Site


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path, new=True) as own:
        yield own


def test_a_new_home_serves_ranks_an_upload_and_stops_on_ctrl_c(site):
    server = site.start()
    assert site.client().get("/").headers["location"].startswith("/sign-in/")
    admin = site.join()
    assert site.client().get(site.link).status_code == 410

    story = admin.post("/api/stories/", json={"name": "Flood"}).json()["id"]
    files = [("files", (f"{seed}.jpg", photo(seed))) for seed in range(3)] + [("files", ("bad.jpg", b"not a picture"))]
    assert admin.post(f"/api/stories/{story}/uploads/", files=files).status_code == 202
    wait_for(lambda: not admin.get(f"/api/stories/{story}/progress/").json()["waiting"], what="the workers")
    progress = admin.get(f"/api/stories/{story}/progress/").json()
    assert (progress["ranked"], progress["refused"]) == (3, 1)

    family = psutil.Process(server.pid).children(recursive=True)
    bound = {c.laddr.ip for child in family for c in child.net_connections() if c.status == psutil.CONN_LISTEN}
    assert bound == {"127.0.0.1"}
    server.send_signal(signal.SIGINT)
    assert server.wait(60) == 0
    assert not [child for child in family if child.is_running() and child.status() != psutil.STATUS_ZOMBIE]
    assert not listening(site.port)
    assert "Traceback" not in site.log and "out of memory" not in site.log


@pytest.mark.one_set_up
def test_a_port_in_use_gives_one_sentence(site):
    with socket.create_server(("127.0.0.1", site.port)):
        done = site.run("start", "--port", site.port, check=False)
    assert done.returncode == 1
    assert (
        done.stderr
        == f"Port {site.port} on 127.0.0.1 cannot be used (address already in use). Choose another with --port.\n"
    )


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("PHOTODESK_JOBS", "two", "PHOTODESK_JOBS must be a whole number"),
        ("DATABASE_URL", "mysql://user:secret@host/db", "DATABASE_URL must be an address"),
        ("DATABASE_URL", "postgresql://user:secret@127.0.0.1:{port}/db", "The database cannot be used"),
        ("REDIS_URL", "localhost:6379", "REDIS_URL must be an address"),
        ("PHOTODESK_HOME", "/dev/null/home", "PHOTODESK_HOME"),
    ],
)
@pytest.mark.one_set_up
def test_a_bad_setting_gives_one_sentence(site, name, value, words):
    site.env[name] = value.format(port=site.port)
    done = site.run("start", check=False)
    assert done.returncode == 1
    assert words in done.stderr
    assert done.stderr.count("\n") == 1
    assert "secret" not in done.stderr
