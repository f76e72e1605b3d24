import re
import sys

import httpx
import pytest

from tests.support.pictures import photo
from tests.support.records import ROOT
from tests.support.servers import free_port
from tests.support.site import PASSWORD, Site

URL = "https://desk.example"
# What the documented proxy adds.
PROXIED = {"Host": "desk.example", "X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.7"}


@pytest.fixture
def own(tmp_path):
    """Like `site`, for what the set-up makes no difference to."""
    with Site(tmp_path) as site:
        yield site


def test_behind_a_tls_proxy_the_checks_are_clean_and_signing_in_works(own):
    own.env["PHOTODESK_URL"] = URL
    assert "no issues (2 silenced)" in own.run("check", "--deploy", "--fail-level=WARNING").stdout
    own.start("web")
    assert own.link.startswith(f"{URL}/join/")
    link = own.link.replace(URL, own.url)
    assert own.client().get(link, headers={"Host": "desk.example"}).headers["location"] == own.link
    assert own.client().get(link, headers=PROXIED | {"Host": "other.example"}).status_code == 400
    assert own.client().get("/health").status_code == 200
    if sys.platform == "linux":  # elsewhere the loopback has one address
        stranger = own.client(transport=httpx.HTTPTransport(local_address="127.0.0.2"))
        assert "If 127.0.0.2 is this site's proxy" in stranger.get(link, headers=PROXIED).text

    token = own.client().get(link, headers=PROXIED).cookies["csrftoken"]
    headers = PROXIED | {"Origin": URL, "Cookie": f"csrftoken={token}", "X-CSRFToken": token}
    form = {"username": "admin", "password1": PASSWORD, "password2": PASSWORD}
    joined = own.client().post(link, headers=headers, data=form)
    assert joined.status_code == 302
    assert joined.headers["strict-transport-security"] == "max-age=31536000"
    assert ["Secure" in cookie for cookie in joined.headers.get_list("set-cookie")] == [True] * 3
    own.client().post("/sign-in/", headers=headers, data={"username": "admin", "password": PASSWORD})
    assert "admin signed in from 192.0.2.7" in own.log
    assert "'other.example'. If people use it, set PHOTODESK_URL." in own.log
    assert "Traceback" not in own.log


def test_an_address_without_tls_implies_no_proxy(own):
    own.env["PHOTODESK_URL"] = "http://desk.example"
    own.start("web")
    token = own.client().get("/sign-in/").cookies["csrftoken"]
    headers = PROXIED | {"Cookie": f"csrftoken={token}", "X-CSRFToken": token}
    assert own.client().post("/sign-in/", headers=headers, data={"username": "a", "password": "b"}).is_success
    assert "came from 127.0.0.1." in own.log


def test_an_error_on_a_joining_page_does_not_log_its_link(own):
    code = """
from django.db import connection
from django.test import Client
connection.cursor().execute("ALTER TABLE newsroom_invite RENAME TO broken")
Client(SERVER_NAME="localhost", raise_request_exception=False).get("/join/a-secret_token/")
"""
    logged = own.run("shell", "--command", code).stderr
    assert "/join/…/" in logged
    assert "a-secret_token" not in logged


def test_no_network_for_the_weights_gives_one_sentence(own, tmp_path):
    nowhere = {"HF_ENDPOINT": f"http://127.0.0.1:{free_port()}", "HF_HOME": str(tmp_path / "hub")}
    own.env |= nowhere | {"HF_HUB_CACHE": str(tmp_path / "hub"), "PHOTODESK_CACHE": str(tmp_path / "cache")}
    (tmp_path / "1.jpg").write_bytes(photo(1))
    done = own.run("rank", "1.jpg", check=False, cwd=tmp_path)
    assert done.returncode == 1
    assert re.fullmatch(r"Cannot download [^\n]+\n", done.stderr), done.stderr


def test_the_manual_names_every_setting():
    manual = (ROOT / "docs" / "operating.md").read_text()
    code = "".join(
        path.read_text() for app in ("ranking", "newsroom", "annotation") for path in (ROOT / app).rglob("*.py")
    )
    assert {name for name in re.findall(r"PHOTODESK_[A-Z0-9_]+", code) if f"`{name}`" not in manual} == set()
