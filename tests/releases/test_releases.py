"""What any release stored opens whole in this one. "today" is made afresh, and so covers the newest models too."""

import csv
import io
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from unittest.mock import ANY

import pytest

from tests.support.pictures import drawing, photo
from tests.support.records import ROOT, TOKEN, record_of, unpack
from tests.support.site import PASSWORD, Site

RELEASES = {path.name.removesuffix(".tar.xz"): path for path in sorted(Path(__file__).parent.glob("*.tar.xz"))}
ONE_MACHINE = {"DATABASE_URL": "", "REDIS_URL": "", "PHOTODESK_S3_BUCKET": ""}
USE = f"""
from django.test import Client
from ranking import predicting
from ranking.learning.tuned import Tuned

client = Client(SERVER_NAME="localhost")
def get(path):
    reply = client.get(path)
    assert reply.status_code == 200, path
    return reply

assert client.get("/api/users/", headers={{"Authorization": "Bearer {TOKEN}"}}).status_code == 200
assert client.login(username="admin", password={PASSWORD!r})
for model, page in ((Story, "stories"), (Campaign, "campaigns"), (ModelVersion, "models"), (Publisher, "publishers")):
    for pk in model.objects.values_list("pk", flat=True):
        get(f"/{{page}}/{{pk}}/")
for entry in Entry.objects.filter(story=1):
    get(f"/entries/{{entry.pk}}/panel/")
    get(f"/pictures/{{entry.picture.sha256}}/thumbnail")
Tuned.loads(bytes(ModelVersion.objects.get(live=True).weights))
answer = {{
    "found": len(get("/api/entries/?q=bridges").json()["results"]),
    "stack": Arrival.objects.filter(name="1.jpg").first().picture.stack_id,
}}
"""
LATER = """
from django.db import migrations, models


def shout(apps, editor):
    apps.get_model("newsroom", "Decision").objects.update(text=models.functions.Upper("text"))


class Migration(migrations.Migration):
    dependencies = [("newsroom", "{latest}")]
    operations = [
        migrations.AddField("story", "desk", models.TextField(null=True)),
        migrations.RunPython(shout),
    ]
"""


@pytest.fixture
def today(tmp_path):
    path = tmp_path / "today.tar.xz"
    subprocess.run([sys.executable, "-m", "tests.releases.make", path], cwd=ROOT, check=True)
    return path


def without_refused_files(recorded):
    for row in recorded["rows"]["ranking_picture"].values():
        if row["reason"].startswith("The file is not a readable"):
            row["erased"] = True
            recorded["files"].pop(f"originals/{row['sha256'][:2]}/{row['sha256']}", None)


def with_decisions_on_files(recorded):
    """The copies that were decided on wait to be refreshed. The pick goes to an attached original."""
    copies = recorded["rows"]["newsroom_copy"]
    for pk in ("1", "2", "4", "5", "9", "13"):
        copies[pk]["dirty"] = True
    copies["4"]["chosen"] = True
    copies["9"]["status"], copies["13"]["status"] = "undecided", "picked"


def held_still(recorded):
    """What a restore changes on purpose."""
    for row in recorded["rows"]["newsroom_source"].values():
        row["paused"] = True
    for table, clock in {"newsroom_expiry": "set_at", "newsroom_services": "vision_due_at"}.items():
        for row in recorded["rows"][table].values():
            row[clock] = ANY
    # A backup leaves out the key, and so the secrets that it seals.
    recorded["files"] = {name: digest for name, digest in recorded["files"].items() if not name.startswith("keys/")}
    for row in recorded["rows"].get("newsroom_witnesslink", {}).values():
        row["token"] = ""
    return recorded


# One function for each migration that renames or rewrites something, which does the same to a release's record.
REWRITES = {"0.1.0": [without_refused_files, with_decisions_on_files]}


def assert_holds(site, recorded, release):
    """Later releases may add tables and columns, and change only what REWRITES does."""
    for rewrite in REWRITES.get(release, []):
        rewrite(recorded)
    found = record_of(site)
    assert found["files"] == recorded["files"]
    for table, rows in recorded["rows"].items():
        assert found["rows"][table].keys() == rows.keys(), table
        for pk, row in rows.items():
            assert {name: found["rows"][table][pk][name] for name in row} == row, table


def assert_works(site, release="today"):
    picture = drawing if release == "0.1.0" else photo
    seen = site.ask(USE)
    assert seen["found"] == 1
    story = "Flood, Zürich 洪水"
    (site.folder / "copy.jpg").write_bytes(picture(1, (420, 280)))
    (row,) = site.rank(site.folder / "copy.jpg", "--story", story)
    assert row["stack"] == seen["stack"]
    site.run("export", story, site.folder / "picks.zip")
    with zipfile.ZipFile(site.folder / "picks.zip") as picks:
        (manifest,) = (name for name in picks.namelist() if name.endswith(".csv"))
        rows = csv.DictReader(io.StringIO(picks.read(manifest).decode("utf-8-sig")))
    assert "witness-1" in {row["credit"] for row in rows}
    site.run("integrity")


@pytest.mark.parametrize("name", RELEASES)
def test_a_releases_data_folder_opens_whole(name, tmp_path):
    recorded = unpack(RELEASES[name], tmp_path)
    with Site(tmp_path, **ONE_MACHINE) as site:
        site.run("integrity")
        assert_holds(site, recorded, name)
        assert_works(site, name)


@pytest.mark.parametrize("name", RELEASES)
@pytest.mark.servers_only
def test_a_releases_backup_restores_whole_on_either_set_up(name, site, tmp_path):
    recorded = unpack(RELEASES[name], tmp_path)
    site.run("restore", tmp_path / "backup.tar")
    assert_holds(site, held_still(recorded), name)
    assert_works(site, name)


@pytest.mark.one_set_up
@pytest.mark.slow
def test_a_later_release_migrates_a_backup_forward_and_its_own_backup_is_too_new(site, tmp_path):
    *_, name = RELEASES
    recorded = unpack(RELEASES[name], tmp_path)
    migrations = shutil.copytree(ROOT / "newsroom" / "migrations", tmp_path / "later_migrations")
    latest = max(path.stem for path in migrations.glob("0*.py"))
    (migrations / "9000_later.py").write_text(LATER.format(latest=latest))
    (tmp_path / "later.py").write_text(
        "from newsroom.settings import *\nMIGRATION_MODULES = {'newsroom': 'later_migrations'}"
    )

    def later(*arguments):
        command = [sys.executable, "-m", "django", *arguments, "--settings=later"]
        subprocess.run(command, cwd=tmp_path, env=site.env, check=True)

    later("restore", "backup.tar")
    for row in recorded["rows"]["newsroom_decision"].values():
        row["text"] = row["text"].upper()
    assert_holds(site, held_still(recorded), name)
    assert "newer release" in site.run("integrity", check=False).stderr

    later("backup", "later.tar")
    with Site(tmp_path / "earlier", **ONE_MACHINE) as earlier:
        assert "newer release" in earlier.run("restore", tmp_path / "later.tar", check=False).stderr


@pytest.mark.slow
@pytest.mark.s3
def test_todays_data_goes_to_either_set_up_and_comes_back(today, site, tmp_path):
    recorded = unpack(today, tmp_path)
    site.run("restore", tmp_path / "backup.tar")
    site.run("backup", tmp_path / "again.tar")
    with Site(tmp_path / "laptop", **ONE_MACHINE) as laptop:
        laptop.run("restore", tmp_path / "again.tar")
        assert record_of(laptop) == held_still(recorded)
    assert_works(site)
