from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from ipaddress import ip_network

import pytest
from django.db import connection
from django.db.models import F
from django.test import Client

from newsroom.accounts import throttle
from newsroom.models.people import Guess
from tests.support.site import PASSWORD


@pytest.fixture(autouse=True)
def behind_a_proxy(settings, editor):
    settings.PROXIES = [ip_network("127.0.0.1")]
    editor.set_password(PASSWORD)
    editor.save()


def sign_in(password="wrong", name="editor", address="192.0.2.1", client=None):
    form = {"username": name, "password": password}
    return (client or Client()).post("/sign-in/", form, headers={"X-Forwarded-For": address}).status_code


def test_guessing_is_stopped_for_some_minutes_that_more_guesses_do_not_prolong():
    assert [sign_in() for _ in range(7)] == [200] * 5 + [429] * 2
    Guess.objects.update(at=F("at") - timedelta(minutes=throttle.MINUTES - 1))
    assert [sign_in(PASSWORD) for _ in range(6)] == [429] * 6
    Guess.objects.update(at=F("at") - timedelta(minutes=1))
    assert sign_in(PASSWORD) == 302
    throttle.forget_old()
    assert not Guess.objects.exists()


def test_one_stranger_does_not_lock_an_editor_out():
    for _ in range(30):
        sign_in()
    assert sign_in(PASSWORD, address="192.0.2.2") == 302


def test_many_strangers_are_stopped_but_do_not_lock_out_a_browser_that_the_editor_has_used():
    own = Client()
    sign_in(PASSWORD, client=own)
    own.post("/sign-out/")
    assert Counter(sign_in(address=f"192.0.2.{n}") for n in range(25)) == {200: throttle.FOR_NAME, 429: 5}
    assert sign_in(PASSWORD, client=own) == 302


def test_a_browser_known_for_one_name_has_no_more_guesses_at_another():
    own = Client()
    sign_in(PASSWORD, client=own)
    assert [sign_in(name="admin", client=own) for _ in range(6)][-2:] == [200, 429]


def test_trying_one_password_on_many_names_is_stopped_and_an_office_signing_in_is_not():
    assert {sign_in(PASSWORD) for _ in range(throttle.AT_ADDRESS + 1)} == {302}
    assert [sign_in(name=f"editor-{n}") for n in range(throttle.AT_ADDRESS + 1)][-2:] == [200, 429]


def test_parallel_guesses_gain_nothing(transactional_db):
    def guess(_):
        try:
            return sign_in()
        finally:
            connection.close()

    with ThreadPoolExecutor(12) as pool:
        assert Counter(pool.map(guess, range(12))) == {200: 5, 429: 7}


def test_the_password_page_is_no_way_round(client, editor):
    client.force_login(editor)
    pages = [client.post("/password/", {"old_password": "wrong"}).text for _ in range(6)]
    assert ["Too many" in page for page in pages] == [False] * 5 + [True]


def test_what_was_typed_is_not_logged(caplog):
    sign_in(name=PASSWORD)
    assert "192.0.2.1" in caplog.text
    assert PASSWORD not in caplog.text


@pytest.mark.parametrize(
    ("proxies", "peer", "forwarded", "address"),
    [
        ([], "127.0.0.1", "192.0.2.1", "127.0.0.1"),
        (["172.16.0.0/12"], "172.18.0.1", "192.0.2.9, 192.0.2.1", "192.0.2.1"),
        (["127.0.0.1"], "192.168.1.7", "192.0.2.1", "192.168.1.7"),
        (["127.0.0.1"], "127.0.0.1", "nonsense", "127.0.0.1"),
        (["127.0.0.1"], "::ffff:127.0.0.1", "2001:db8::1:2", "2001:db8::/64"),
        (["::1"], "::1", "::ffff:192.0.2.1", "192.0.2.1"),
    ],
)
def test_only_what_a_named_proxy_wrote_is_believed(settings, caplog, proxies, peer, forwarded, address):
    settings.PROXIES = list(map(ip_network, proxies))
    sign_in(address=forwarded, client=Client(REMOTE_ADDR=peer))
    assert f"came from {address}." in caplog.text
