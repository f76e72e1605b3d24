import gzip
import socket
import ssl
import subprocess
import time
import traceback
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from newsroom.core import fetcher, ssrf
from newsroom.core.fetcher import TransientError, fetch
from ranking.errors import Refusal
from tests.support.webserver import WebServer

PRIVATE = [
    *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1", "192.0.0.100"),
    *("198.18.0.1", "224.0.0.1", "240.0.0.1", "255.255.255.255", "::", "::1", "fe80::1", "fc00::1", "fec0::1"),
    *("ff0e::1", "::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "64:ff9b:1::1", "2002:a00:1::", "2001::1"),
    *("2001:db8::1", "3fff::1"),
]
PUBLIC = ["93.184.216.34", "2606:4700::1", "::ffff:93.184.216.34", "64:ff9b::5db8:d822"]


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """A fake resolver that can answer with loopback only, so that even a broken guard reaches nothing else."""
    known = {"pictures.test", "other.test", "inside.test", "127.0.0.1"}

    def resolve(host, port):
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        return [(socket.AF_INET, ("127.0.0.1", port))]

    monkeypatch.setattr(ssrf, "resolve", resolve)
    monkeypatch.setenv("PHOTODESK_FETCH_ALLOW", "Pictures.test, other.test")
    ssrf._pools.cache_clear()
    yield
    ssrf._pools.cache_clear()


@pytest.fixture
def server():
    with WebServer({"/a.jpg": b"picture"}) as server:
        server.url = f"http://pictures.test:{server.server_port}"
        yield server


def refusal(url, max_bytes=1000):
    with pytest.raises(Refusal) as caught:
        fetch(url, max_bytes=max_bytes)
    return caught.value


def test_only_global_unicast_addresses_are_public():
    assert [address for address in PRIVATE + PUBLIC if ssrf.is_public(address)] == PUBLIC


def test_a_name_with_mixed_answers_keeps_only_the_public_ones(monkeypatch):
    answers = [(socket.AF_INET, ("127.0.0.1", 80)), (socket.AF_INET, (PUBLIC[0], 80))]
    monkeypatch.setattr(ssrf, "resolve", lambda host, port: answers)
    assert ssrf.permitted_addresses("mixed.test", 80) == answers[1:]


def test_connections_are_reused_and_proxies_ignored(server, monkeypatch):
    with WebServer() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        assert [fetch(f"{server.url}/a.jpg", max_bytes=7) for _ in range(3)] == [b"picture"] * 3
    assert len({request.client_address for request in server.seen}) == 1
    assert not proxy.seen


def test_threads_get_their_own_replies(server):
    server.routes["/echo"] = lambda request: request.query["n"].encode()
    with ThreadPoolExecutor(8) as pool:
        replies = pool.map(lambda n: int(fetch(f"{server.url}/echo?n={n}", max_bytes=9)), range(60))
        assert list(replies) == list(range(60))


@pytest.mark.parametrize("host", ["inside.test", "127.0.0.1", "pictures.test@inside.test"])
def test_a_private_host_is_blocked_directly_and_after_a_redirect(server, host):
    target = f"http://{host}:{server.server_port}/a.jpg"
    server.routes["/hop"] = (302, b"", {"Location": target})
    for url in (target, f"{server.url}/hop"):
        error = refusal(url)
        assert "not a public address" in str(error) and not isinstance(error, TransientError)
    assert not server.requests("/a.jpg")


@pytest.mark.parametrize("url", ["file:///a.jpg", "ftp://pictures.test/a", "a.jpg", "http://", "http://[x", ""])
def test_other_kinds_of_address_are_refused(server, url):
    assert "address" in str(refusal(url))


def test_redirects_are_followed_but_not_for_ever(server):
    server.routes |= {"/hop": (301, b"", {"Location": "a.jpg"}), "/loop": (302, b"", {"Location": "/loop"})}
    assert fetch(f"{server.url}/hop", max_bytes=10) == b"picture"
    assert "redirected more than 5" in str(refusal(f"{server.url}/loop"))


def test_a_token_does_not_follow_a_redirect_to_another_server(server):
    server.routes["/hop"] = (302, b"", {"Location": f"http://other.test:{server.server_port}/a.jpg"})
    fetcher.request(f"{server.url}/hop", max_bytes=10, headers={"Authorization": "Bearer secret"})
    assert [request.headers["Authorization"] for request in server.seen] == ["Bearer secret", None]


def test_size_is_capped_whether_declared_streamed_or_compressed(server):
    def endless(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        while True:
            request.wfile.write(bytes(65536))

    bomb = gzip.compress(gzip.compress(bytes(30_000_000), 1))
    server.routes |= {"/big": bytes(100_001), "/endless": endless}
    server.routes["/bomb"] = (200, bomb, {"Content-Encoding": "gzip, gzip"})
    tracemalloc.start()
    for path in ("/big", "/endless", "/bomb"):
        assert "larger than the limit of 0.1 MB" in str(refusal(server.url + path, 100_000))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10_000_000
    assert fetch(f"{server.url}/a.jpg", max_bytes=10) == b"picture"


def drip(opening):
    def route(request):
        request.wfile.write(opening)
        while True:
            request.wfile.write(b"x")
            time.sleep(0.02)

    return route


@pytest.mark.parametrize("opening", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_a_dripping_server_runs_out_of_time(server, monkeypatch, opening):
    monkeypatch.setattr(fetcher, "TOTAL_SECONDS", 0.3)
    server.routes["/drip"] = drip(opening)
    error = refusal(f"{server.url}/drip")
    assert isinstance(error, TransientError) and "in time" in str(error)


def test_time_that_runs_out_between_requests_is_no_reason_to_give_an_address_up(server, monkeypatch):
    monkeypatch.setattr(fetcher, "TOTAL_SECONDS", 0)
    error = refusal(f"{server.url}/gone")
    assert isinstance(error, TransientError) and "in time" in str(error)


def test_passing_faults_are_told_from_permanent_ones(server):
    server.routes |= {
        "/busy": (429, b"", {"Retry-After": "7"}),
        "/down": (503, b"", {"Retry-After": formatdate(time.time() + 100, usegmt=True)}),
        "/cut": lambda request: request.reply(200, b"half", {"Content-Length": 99}),
    }
    assert refusal(f"{server.url}/busy").retry_after == 7
    assert 60 < refusal(f"{server.url}/down").retry_after <= 100
    assert refusal(f"{server.url}/cut").retry_after is None
    assert str(refusal("http://unknown.test/a.jpg")) == "The name unknown.test could not be found."
    gone = refusal(f"{server.url}/gone")
    assert type(gone) is Refusal and str(gone) == "pictures.test answered 404 (Not Found)."


def test_a_secret_in_the_address_is_in_no_message_traceback_or_log(server, caplog):
    caplog.set_level("DEBUG")
    server.routes["/drop"] = lambda request: None
    secret = "s3cret"
    for url in (f"{server.url}/gone", f"{server.url}/drop", "http://unknown.test/", "http://pictures.test:x/"):
        assert secret not in "".join(traceback.format_exception(refusal(f"{url}?key={secret}")))
    assert secret not in caplog.text


def test_https_checks_the_certificate_and_keeps_the_deadline(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=pictures.test"
    names = ["-addext", "subjectAltName=DNS:pictures.test", "-keyout", key, "-out", certificate]
    subprocess.run([*command.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    with WebServer({"/a.jpg": b"picture", "/drip": drip(b"HTTP/1.1 200 OK\r\nX: ")}, tls) as server:
        assert fetch(f"https://pictures.test:{server.server_port}/a.jpg", max_bytes=10) == b"picture"
        assert "is not trusted" in str(refusal(f"https://other.test:{server.server_port}/a.jpg"))
        assert "not a public address" in str(refusal(f"https://inside.test:{server.server_port}/a.jpg"))
        monkeypatch.setattr(fetcher, "TOTAL_SECONDS", 0.3)
        assert "in time" in str(refusal(f"https://pictures.test:{server.server_port}/drip"))
