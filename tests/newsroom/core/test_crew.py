from threading import Event

from newsroom import settings
from newsroom.core import crew, fetcher
from newsroom.core.memory import converting
from newsroom.listening import listener
from newsroom.operations import supervisor
from tests.support.servers import wait_for
from tests.support.webserver import WebServer


def test_conversions_run_one_at_a_time_and_those_that_wait_hold_up_no_other_request():
    own, go_on, inside = crew.Crew(), Event(), []

    def convert():
        with converting():
            inside.append(True)
            go_on.wait(60)
            company = len(inside)
            inside.pop()
        return company

    conversions = [own.submit(convert) for _ in range(5 * crew.THREADS)]
    assert own.submit(lambda: "answered").result(30) == "answered"
    assert not any(each.done() for each in conversions)
    go_on.set()
    assert {each.result(30) for each in conversions} == {1}


def test_requests_that_wait_for_another_server_hold_up_no_other(monkeypatch):
    monkeypatch.setenv("PHOTODESK_FETCH_ALLOW", "127.0.0.1")
    own, go_on = crew.Crew(), Event()
    with WebServer({"/slow": lambda _: go_on.wait(60) and b"late"}) as server:
        fetches = [own.submit(lambda: fetcher.fetch(f"{server.url}/slow", max_bytes=9)) for _ in range(crew.THREADS)]
        assert own.submit(lambda: "answered").result(20) == "answered"
        go_on.set()
        assert {each.result(30) for each in fetches} == {b"late"}


def test_requests_that_come_back_together_carry_on_a_few_at_a_time():
    own, go_on, back = crew.Crew(), Event(), []

    def upload():
        with crew.aside():
            pass
        back.append(True)
        go_on.wait(60)

    uploads = [own.submit(upload) for _ in range(20)]
    wait_for(lambda: not own.pressing and len(back) >= crew.RETURNING)
    assert len(back) == crew.RETURNING
    go_on.set()
    assert [each.result(30) for each in uploads] == [None] * 20


def test_the_largest_machine_stays_within_the_connections_that_postgresql_allows(monkeypatch):
    monkeypatch.setattr(supervisor.settings, "JOBS", settings.MAX_JOBS)
    with supervisor.listen("127.0.0.1", 0) as listening:
        web = len(supervisor.web(listening)) * (crew.THREADS + crew.RETURNING + 1)  # and one that converts
    waiting = int(supervisor.workers(1)["waiting worker"][-1].removeprefix("--concurrency="))
    heartbeat, reserved_for_superusers = 1, 3
    listening_process = listener.MAX_THREADS + 1
    assert web + settings.MAX_JOBS + waiting + listening_process + heartbeat + reserved_for_superusers <= 100
