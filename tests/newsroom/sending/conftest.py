from contextlib import ExitStack

import pytest

from tests.support.destinations import running


@pytest.fixture
def destination(db, tmp_path, monkeypatch):
    """`destination(kind)` starts a server, and gives the destination with the folder in which its files end."""
    monkeypatch.setenv("PHOTODESK_FETCH_ALLOW", "127.0.0.1")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate.pem"))
    with ExitStack() as stack:
        yield lambda kind: stack.enter_context(running(kind, tmp_path))
