from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.models import Training
from newsroom.models import Arrival
from newsroom.models.operations import Process
from newsroom.models.sources import Source
from ranking import pictures
from ranking.models import Picture
from tests.support.pictures import photo
from tests.support.pipeline import add_photos, upload, work
from tests.support.servers import Postgres, free_port, wait_for
from tests.support.site import Site


@pytest.fixture
def read(client, admin):
    client.force_login(admin)
    return lambda: client.get("/api/status/").json()


def test_the_status_tells_backlog_rate_disk_and_model(story, read):
    add_photos(story, [1, 2, 3])
    late = pictures.store(photo(4))
    Picture.objects.filter(pk=late.pk).update(due_at=timezone.now() - timedelta(hours=1))
    status = read()
    assert (status["waiting"], status["pictures_a_second"], status["live_model"]) == (1, 3 / 60, None)
    assert 3600 <= status["backlog_age_seconds"] < 3700
    assert status["disk"]["originals_bytes"] == sum(len(photo(seed)) for seed in (1, 2, 3, 4))
    assert status["disk"]["database_bytes"] > 0


def test_a_silent_worker_and_a_lost_broker_are_problems(read, settings):
    Process.objects.create(supervisor="a", host="one", name="worker", tesseract=False)
    assert (read()["tesseract"], "No worker" in str(read()["problems"])) == (False, False)
    Process.objects.update(seen_at=timezone.now() - timedelta(minutes=1))
    settings.REDIS_URL = f"redis://127.0.0.1:{free_port()}"
    assert [problem.split()[:2] for problem in read()["problems"][:2]] == [["No", "worker"], ["Redis", "does"]]


def test_only_what_another_try_could_cure_is_offered_and_retried(story, client, read):
    for name in ("http://127.0.0.1/1.jpg", "http://127.0.0.1/2.jpg", "empty.jpg"):
        Arrival.objects.create(story=story, key=name, name=name, state="refused", reason="It failed.", attempts=3)
    Arrival.objects.create(story=story, key="4", name="http://127.0.0.1/4.jpg", state="refused", reason="Otherwise.")
    Picture.objects.create(sha256="0" * 64, size=1, state="refused", reason="Its post was deleted.", erased=True)
    Training.objects.bulk_create(Training(state="refused", reason="It stopped its worker.") for _ in range(2))
    failures = read()["failures"]
    assert [(row["kind"], row["count"]) for row in failures] == [("arrival", 2), ("arrival", 1), ("training", 2)]

    chosen = {"kind": "arrival", "like": failures[0]["latest"]}
    assert client.post("/api/status/retry/", chosen).json() == {"retried": 2}
    assert set(Arrival.due().values_list("attempts", flat=True)) == {0}
    assert client.post("/api/status/retry/", chosen).status_code == 400
    assert client.post("/api/status/retry/").json() == {"retried": 2}
    assert Training.waiting().count() == 1


def test_the_retry_button_brings_a_picture_into_its_gallery(visit, admin, story, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("ranking.reading.read", lambda data: 1 / 0)
        patch.setattr(Picture, "MAX_ATTEMPTS", 1)
        upload(story, {"<b>1.jpg": photo(1)})
        Picture.objects.update(due_at=timezone.now())
        work()
    Source.objects.create(story=story, kind="bluesky", failed=True, last_error="The stream refused us.")
    page = visit(admin, "/status/")
    assert all(words in page.inner_text("main") for words in ("<b>1.jpg", "The stream refused us.", "Starter"))
    page.get_by_role("button", name="Retry", exact=True).click()
    page.get_by_text("Nothing has failed").wait_for()
    work()
    assert story.entries.count() == 1


def test_health_follows_the_database_and_tells_nothing_else(tmp_path):
    with Postgres() as postgres, Site(tmp_path, DATABASE_URL=postgres.url) as site:
        site.start("web")

        def health():
            reply = site.client().get("/health")
            return reply.status_code, reply.json()

        assert health() == (200, {"database": True, "workers": False})
        postgres.stop()
        assert health() == (503, {"database": False, "workers": False})
        postgres.start()
        wait_for(lambda: health()[0] == 200, what="health")
