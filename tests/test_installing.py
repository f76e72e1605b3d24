"""Both ways of installing, into a new environment outside the checkout. They need a package index."""

import json
import os
import re
import shutil
import subprocess
import sys
from itertools import product

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.pictures import photo
from tests.support.records import ROOT
from tests.support.servers import wait_for
from tests.support.site import Site

# uv links the dependencies from its cache, where pip would unpack them twice over.
UV = [sys.executable, "-m", "uv", "--quiet", "--system-certs"]
PIP = [sys.executable, "-m", "pip", "--quiet"]
PINNED = ["--constraint", ROOT / "constraints.txt"]
# As the README names them.
PLATFORMS = ("aarch64-apple-darwin", "aarch64-manylinux_2_28", "x86_64-manylinux_2_28")
PYTHONS = ("3.11", "3.12", "3.13", "3.14")


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert not done.returncode, done.stdout + done.stderr
    return done.stdout


def pins(text):
    found = (Requirement(line) for line in text.splitlines() if line and not line.startswith("#"))
    return {(canonicalize_name(each.name), str(each.specifier)) for each in found}


def test_every_requirement_is_pinned_at_its_own_version():
    wanted = "".join(path.read_text() for path in ROOT.glob("requirements*.txt"))
    assert not pins(wanted) - pins((ROOT / "constraints.txt").read_text()), "run `make pins`"


@pytest.mark.slow
def test_the_pins_cover_every_dependency_and_have_wheels():
    macos = {**os.environ, "MACOSX_DEPLOYMENT_TARGET": "15.0"}
    for platform, python in product(PLATFORMS, PYTHONS):
        target = ["--python-platform", platform, "--python-version", python, "--only-binary=:all:", "--no-annotate"]
        found = pins(run(*UV, "pip", "compile", ROOT / "requirements.txt", *PINNED, *target, env=macos))
        assert not found - pins((ROOT / "constraints.txt").read_text()), "run `make pins`"
        assert len(dict(found).keys() & {"xgboost", "xgboost-cpu"}) == 1


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as Git would hold it, committed or not."""
    folder = tmp_path_factory.mktemp("source") / "photodesk"
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".git", ".venv", "__pycache__", ".*_cache"))
    run("git", "init", folder)
    run("git", "add", ".", cwd=folder)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    run("git", *identity, "commit", "--message=Everything", cwd=folder)
    return folder


def installed_files(env):
    (packages,) = env.glob("lib/*/site-packages")
    paths = (path for app in ("annotation", "newsroom", "ranking") for path in (packages / app).rglob("*.*"))
    return {path: path.read_bytes() for path in paths if path.suffix != ".pyc"}


@pytest.mark.slow
def test_a_wheel_and_git_install_the_same_photodesk_which_ranks_and_serves(repository, tmp_path, monkeypatch):
    """Its processes are spawned, as on macOS. Every other test forks them."""
    python = tmp_path / "env" / "bin" / "python"
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    run(*PIP, "wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", tmp_path, repository)
    run(*UV, "pip", "install", "--python", python, *PINNED, *tmp_path.glob("*.whl"))
    from_the_wheel = installed_files(tmp_path / "env")
    run(*UV, "pip", "uninstall", "--python", python, "photodesk")
    run(*PIP, "--python", python, "install", *PINNED, f"git+{repository.as_uri()}")
    assert installed_files(tmp_path / "env") == from_the_wheel

    monkeypatch.setattr("tests.support.site.COMMAND", str(tmp_path / "env" / "bin" / "photodesk"))
    monkeypatch.chdir(tmp_path)
    (tmp_path / "1.jpg").write_bytes(photo(1))

    with Site(
        tmp_path / "site", new=True, PYTHONPATH=str(ROOT / "tests" / "support" / "spawning"), PHOTODESK_JOBS="1"
    ) as site:
        assert site.ask("import ranking; answer = ranking.__file__").startswith(f"{tmp_path / 'env'}{os.sep}")
        ranked = site.run("rank", "1.jpg", "--format=jsonl")
        assert 0 <= json.loads(ranked.stdout)["score"] <= 1 and "Spawned" in ranked.stderr

        site.start()
        admin = site.join()
        admin.post("/api/stories/1/uploads/", files={"files": ("2.jpg", photo(2))}).raise_for_status()
        wait_for(lambda: admin.get("/api/stories/1/progress/").json()["ranked"] == 2, what="the workers")
        for page in ("/", "/stories/1/", "/campaigns/", "/status/", "/api/docs/"):
            assets = re.findall(r'"(/static/[^"]+)"', admin.get(page).raise_for_status().text)
            assert {admin.get(asset).status_code for asset in assets} == {200}
        assert "Traceback" not in site.log and "Spawned" in site.log
