"""What 0.1.0 should not have stored, and that its small data folder happens to lack."""

import sqlite3
from contextlib import closing

from tests.releases.test_releases import ONE_MACHINE, RELEASES
from tests.support.records import unpack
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
