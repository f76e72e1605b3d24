import subprocess

import pytest
from kombu import Connection
from kombu.exceptions import OperationalError

from newsroom.core import environment
from newsroom.operations.status import status
from tests.support.servers import Redis


class TlsRedis(Redis):
    """Its certificate names "localhost", and no authority has signed it."""

    def command(self):
        key, self.certificate = self.folder / "key.pem", self.folder / "certificate.pem"
        request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=DNS:localhost"
        subprocess.run([*request.split(), "-keyout", key, "-out", self.certificate], check=True, capture_output=True)
        tls = ["--tls-cert-file", self.certificate, "--tls-key-file", key, "--tls-auth-clients", "no"]
        return [*super().command(), "--port", "0", "--tls-port", str(self.port), *tls]


@pytest.fixture(scope="module")
def server():
    with TlsRedis() as running:
        yield running


@pytest.mark.one_set_up
@pytest.mark.parametrize(
    ("host", "trusted", "works"), [("localhost", True, True), ("localhost", False, False), ("127.0.0.1", True, False)]
)
def test_rediss_checks_the_certificate_and_its_name(server, settings, monkeypatch, db, host, trusted, works):
    query = f"?ssl_ca_certs={server.certificate}" if trusted else ""
    monkeypatch.setenv("REDIS_URL", f"rediss://{host}:{server.port}/0{query}")
    settings.REDIS_URL = environment.redis_address("REDIS_URL")
    assert any("Redis" in problem for problem in status().problems) != works
    with Connection(settings.REDIS_URL) as broker:
        if works:
            broker.ensure_connection(max_retries=0)
        else:
            with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
                broker.ensure_connection(max_retries=0)
