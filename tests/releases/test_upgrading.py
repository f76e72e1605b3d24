"""What an upgrade from 0.1.0 does beyond opening its data."""

import sqlite3
from contextlib import closing

import pytest

from tests.releases.test_releases import ONE_MACHINE, RELEASES
from tests.support.pipeline import prepare_deep
from tests.support.records import unpack
from tests.support.servers import wait_for
from tests.support.site import SQLITE, Site

FEED = "https://desk:s3cret-1@wire.test/s3cret-2?key=s3cret-3"
STORED = f"""
UPDATE newsroom_services SET x_token = 's3cret x', bluesky_password = 's3cret-b', vision_key = 's3cret-g';
UPDATE newsroom_source SET kind = 'feed', address = '{FEED}', token = 's3cret-m';
CREATE TABLE removed AS SELECT printf('%.9000c', ' ') || 's3cret of a source that was removed';
DROP TABLE removed;
UPDATE ranking_picture SET metadata = '{{"c2pa": {{"state": "invalid"}}, "source_type": "a claim"}}' WHERE id = 1;
UPDATE ranking_picture SET state = 'refused', reason = 'The file is not a readable JPEG', width = 0 WHERE id = 2;
"""
READ = """
from ranking import analysis
analysis.analyse(list(Picture.waiting().filter(pk=1)))
source, services = Source.objects.get(), Services.current()
answer = {
    "secrets": [source.address, source.token, *(getattr(services, name) for name in Services.SECRETS)],
    "vision": list(set(Story.objects.values_list("vision", flat=True))),
    "metadata": Picture.objects.get(pk=1).metadata,
    "refused": list(Picture.retryable().values_list("pk", flat=True)),
}
"""


@pytest.mark.slow
def test_secrets_are_sealed_without_a_trace_manifests_are_read_again_and_a_damaged_picture_stays(tmp_path):
    unpack(RELEASES["0.1.0"], tmp_path)
    with closing(sqlite3.connect(tmp_path / "home" / SQLITE)) as database:
        database.executescript(f"PRAGMA secure_delete = OFF; {STORED}")
    with Site(tmp_path, **ONE_MACHINE) as site:
        site.run("backup", site.home / "new.tar")
        assert [path for path in site.home.rglob("*") if path.is_file() and b"s3cret" in path.read_bytes()] == []
        assert site.ask(READ) == {
            "secrets": [FEED, "s3cret-m", "s3cret-b", "s3cret x", "s3cret-g"],
            "vision": ["off"],
            "metadata": {},
            "refused": [2],
        }


@pytest.mark.slow
def test_stored_pictures_get_their_deep_analysis_and_the_trained_model_stays_live_with_its_scores(tmp_path):
    recorded = unpack(RELEASES["0.1.0"], tmp_path)["rows"]
    prepare_deep()
    with Site(tmp_path, PHOTODESK_DEEP="on", **ONE_MACHINE) as site:
        site.run("integrity")
        site.spawn("worker", "--jobs=1")
        with closing(sqlite3.connect(site.home / SQLITE)) as database:
            wait_for(lambda: not database.execute("SELECT 1 FROM newsroom_entry WHERE provisional").fetchall())
        assert site.ask("answer = DeepAnalysis.objects.filter(state='done').count()") >= len(recorded["newsroom_entry"])
        assert site.ask("answer = ModelVersion.objects.get().live")
        scores = site.ask("answer = dict(Entry.objects.filter(story__name='Voting').values_list('pk', 'score'))")
    assert scores and scores == pytest.approx({pk: recorded["newsroom_entry"][pk]["score"] for pk in scores}, abs=1e-4)
