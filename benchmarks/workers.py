"""One worker against two on PostgreSQL and Redis, and what each part costs a picture.

Files go to a local S3 server, and then to a folder as in the Compose file. `--folder` runs the second alone.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed import real_pictures, send
from benchmarks.stopwatch import cpu_seconds, measure, row, table
from tests.support.servers import S3, Postgres, Redis, new_bucket, new_database, wait_for
from tests.support.site import Site


def run(
    scratch: Path, workers: int, postgres: Postgres, s3: S3 | None
) -> tuple[float, dict[str, float], dict[str, float]]:
    """Pictures a second through a waiting backlog, milliseconds of CPU a picture by part, and kilobytes a picture."""
    pictures, bucket = real_pictures()[::2], new_bucket(s3.url) if s3 else {}
    with (
        Redis() as redis,
        Site(scratch, DATABASE_URL=new_database(postgres.url), REDIS_URL=redis.url, **bucket) as site,
    ):
        site.start("web")
        client = site.join()
        story = client.post("/api/stories/", json={"name": "Backlog"}).json()["id"]
        send(client, story, pictures)
        homes = [scratch / f"own-{number}" if s3 else site.home for number in range(workers)]
        started = [site.spawn("worker", "--jobs=1", PHOTODESK_HOME=str(home)) for home in homes]
        parts = {"Workers": [worker.pid for worker in started], "PostgreSQL": [postgres.process.pid]}
        parts |= {"Redis": [redis.process.pid], "The local S3 server": [s3.process.pid] if s3 else []}

        def progress() -> dict[str, int]:
            return client.get(f"/api/stories/{story}/progress/").json()

        def spent() -> dict[str, float]:
            return {part: sum(map(cpu_seconds, pids)) for part, pids in parts.items()}

        # The clock starts once the workers have loaded their models.
        wait_for(lambda: progress()["ranked"] >= len(pictures) // 20, every=0.2)
        left, before = len(pictures) - progress()["ranked"], spent()
        with measure() as cost:
            wait_for(lambda: not progress()["waiting"], 1800, every=0.5)
        cpu = {part: (seconds - before[part]) * 1000 / left for part, seconds in spent().items()}
        stored = site.ask(SIZES) if s3 else {}
    return left / cost.seconds, cpu, {name: size / len(pictures) / 1000 for name, size in stored.items()}


SIZES = """
from django.core.files.storage import default_storage
from django.db import connection
cursor = connection.cursor()
cursor.execute("SELECT sum(pg_total_relation_size(relid))::float FROM pg_stat_user_tables")
answer = {"Database": cursor.fetchone()[0], "Files": sum(item.size for item in default_storage.bucket.objects.all())}
"""


def compare(postgres: Postgres, s3: S3 | None) -> None:
    with TemporaryDirectory() as scratch:
        one, cpu, stored = run(Path(scratch, "one"), 1, postgres, s3)
        two, *_ = run(Path(scratch, "two"), 2, postgres, s3)
    table(f"Workers of one process, files in {'S3' if s3 else 'a folder'}", "Pictures a second", "Times one", "Target")
    row(1, f"{one:.1f}", "", "")
    row(2, f"{two:.1f}", f"{two / one:.2f}", "1.7")
    table("Part", "For each picture")
    for part, milliseconds in cpu.items():
        row(part, f"{milliseconds:.1f} ms of CPU")
    for part, kilobytes in stored.items():
        row(part, f"{kilobytes:.0f} kB")


if __name__ == "__main__":
    with Postgres() as postgres:
        if "--folder" not in sys.argv:
            with S3() as s3:
                compare(postgres, s3)
        compare(postgres, None)
