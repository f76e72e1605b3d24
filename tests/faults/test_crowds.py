import pytest

from tests.support.crowd import Crowd, open_campaign, settle, sign_up
from tests.support.pictures import photo
from tests.support.servers import wait_for

# A process stacks whatever it analysed as soon as it can, and all start together.
RACE = """
import multiprocessing
from django.db import connections
from newsroom.pipeline import placing
from newsroom.intake.uploads import receive
from django.core.files.uploadedfile import SimpleUploadedFile
from ranking import analysis, stacking
from tests.support.pictures import photo

story = Story.objects.create(name="Race")
together = multiprocessing.Barrier(8)

def worker(number):
    data = photo(1, (480 + 30 * number, 320 + 20 * number), quality=60 + 4 * number)
    receive(story, [(f"{number}.jpg", SimpleUploadedFile("file", data))])
    together.wait()
    analysis.analyse(Picture.claim(1))
    together.wait()
    placing.BATCH = 1
    placing.place_next()

connections.close_all()
workers = [multiprocessing.Process(target=worker, args=(number,)) for number in range(8)]
for process in workers:
    process.start()
for process in workers:
    process.join()
answer = [process.exitcode for process in workers], Stack.objects.count(), list(Entry.objects.values_list("copy_count"))
"""


@pytest.mark.slow
def test_eight_workers_with_copies_of_one_picture_make_one_stack(site):
    assert site.ask(RACE) == [[0] * 8, 1, [[8]]]


@pytest.mark.slow
def test_twenty_editors_and_fifty_annotators_see_no_error_during_an_intake(site):
    site.start()
    admin = site.join()
    campaign, voted_on = open_campaign(site, admin, {f"{seed}.jpg": photo(seed) for seed in range(60)})
    story = admin.post("/api/stories/", json={"name": "Intake"}).json()["id"]
    files = [("files", (f"{seed}.jpg", photo(seed, (300, 200)))) for seed in range(100, 228)]
    annotators, editors = sign_up(site, "annotator", 50), sign_up(site, "editor", 20)

    with Crowd(pause=3) as crowd:
        crowd.vote(annotators, campaign)
        crowd.edit(editors, voted_on, story)
        for start in range(0, len(files), 32):
            crowd.insist(admin, "POST", f"/api/stories/{story}/uploads/", files=files[start : start + 32])
        settle(admin, story)
        wait_for(lambda: len(crowd.votes) >= 50, what="the votes")

    assert crowd.errors == []
    assert site.ask("answer = Vote.objects.count()") == len(crowd.votes)
    assert admin.get(f"/api/stories/{story}/progress/").json()["ranked"] == 128
    assert "Traceback" not in site.log
