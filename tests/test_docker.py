"""No engine builds the image here. The files are read, and their commands are run as plain processes."""

import json
import re
import signal
import tomllib

import pytest
import yaml

from tests.support.analytics import zipped
from tests.support.pictures import photo
from tests.support.records import ROOT
from tests.support.servers import newsroom_servers, wait_for
from tests.support.site import Site
from tests.support.webserver import WebServer

COMPOSE = (ROOT / "docker" / "compose.yaml").read_text()
SERVICES = yaml.safe_load(COMPOSE)["services"]
DOCKERFILE = (ROOT / "docker" / "Dockerfile").read_text()


def test_the_image_has_weights_and_tesseract_and_does_not_run_as_root():
    build, final = DOCKERFILE.split("\nFROM ")[-2:]
    cache = re.search(r"PHOTODESK_CACHE=(/opt/photodesk/\S+) photodesk weights", build)[1]
    assert "COPY --from=build /opt/photodesk /opt/photodesk" in final
    assert f"PHOTODESK_CACHE={cache} " in final
    assert "tesseract-ocr" in final
    assert re.findall(r"^USER (.*)", final, re.MULTILINE) == re.findall(r"useradd --uid ([1-9]\d*)", final) != []
    assert json.loads(final.partition("\nCMD ")[2])[:2] == ["photodesk", "start"]


def test_the_build_sees_all_that_the_package_needs_and_nothing_else():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packaged = project["tool"]["hatch"]["build"]["targets"]["wheel"]["only-include"]
    rules = re.findall(r"^[^#].*", (ROOT / "docker" / "Dockerfile.dockerignore").read_text(), re.MULTILINE)
    assert rules[0] == "*"
    assert {rule[1:] for rule in rules if rule[0] == "!"} == {
        *packaged,
        "pyproject.toml",
        "requirements.txt",
        "constraints.txt",
        "README.md",
    }


def test_no_password_has_a_default_and_only_the_site_has_a_port():
    assert set(SERVICES) == {"web", "worker", "listener", "postgres", "redis"}
    assert set(re.findall(r"\$\{(\w+)(..)", COMPOSE)) == {("POSTGRES_PASSWORD", ":?"), ("REDIS_PASSWORD", ":?")}
    assert SERVICES["postgres"]["environment"]["POSTGRES_PASSWORD"] == SERVICES["web"]["environment"]["PGPASSWORD"]
    assert "--requirepass" in SERVICES["redis"]["command"]
    assert [port for service in SERVICES.values() for port in service.get("ports", [])] == ["127.0.0.1:8000:8000"]


@pytest.mark.slow
def test_the_services_commands_rank_an_upload_on_machines_that_share_no_disk(tmp_path):
    files = {f"{seed}.jpg": photo(seed) for seed in range(16)} | {"copy.jpg": photo(0, quality=60)}
    settings = {"PHOTODESK_JOBS": "1", "PHOTODESK_FETCH_ALLOW": "127.0.0.1"}
    with newsroom_servers() as servers, Site(tmp_path, **servers, **settings) as site, WebServer() as wire:

        def start(service, machine, *more):
            program, *arguments = SERVICES[service]["command"]
            assert program == "photodesk"
            return site.spawn(*arguments, *more, PHOTODESK_HOME=str(tmp_path / machine))

        # All at once on an empty database, as Compose starts them.
        started = [
            start("web", "web", "--host=127.0.0.1", "--port", site.port),
            start("worker", "first"),
            start("worker", "second"),
            start("listener", "listener"),
        ]
        admin = site.join(link=wait_for(lambda: re.search(r"http\S+/join/\S+", site.log), what="the link")[0])
        story = admin.post("/api/stories/", json={"name": "Flood", "min_side": 1}).json()["id"]
        feed = {"kind": "feed", "address": f"{wire.url}/secret"}
        admin.post(f"/api/stories/{story}/sources/", json=feed).raise_for_status()
        admin.post(f"/api/stories/{story}/uploads/", files={"files": ("all.zip", zipped(files))}).raise_for_status()
        wait_for(lambda: admin.get(f"/api/stories/{story}/progress/").json()["ranked"] == 17, what="the workers")

        wait_for(lambda: wire.requests("/secret"), what="the listener, with the address that the web server sealed")

        stacks = site.ask("answer = list(Entry.objects.values_list('picture__sha256', flat=True))")
        assert len(stacks) == 16
        assert admin.get(f"/pictures/{stacks[0]}/thumbnail").content.startswith(b"\xff\xd8")
        assert not [path for path in tmp_path.glob("*/files/**/*") if path.is_file()]

        def workers():
            return [row for row in admin.get("/api/status/").json()["processes"] if row["name"] == "worker"]

        wait_for(lambda: len(workers()) == 2, what="both workers' word")
        assert site.client().get("/health").json() == {"database": True, "workers": True}
        assert admin.delete(f"/api/stories/{story}/").status_code in (202, 204)
        wait_for(lambda: not admin.get("/api/status/").json()["disk"]["pictures"], what="the deletion")
        site.run("integrity")

        started[1].send_signal(signal.SIGTERM)
        assert started[1].wait(60) == 0
        assert len(workers()) == 1
        assert [process.poll() for process in started] == [None, 0, None, None]
        assert "Traceback" not in site.log
