"""Finishing, handover, readers, post files, retraining and Compare, each at ten times its usual size."""

import io
import json
import re
import secrets
import time
import zipfile

import httpx

from annotation.models import Training
from benchmarks.night.plan import CHANNEL, DESK, READERS, START
from benchmarks.night.running import Night
from newsroom.models import Publisher, Status, Story
from newsroom.models.sending import Send
from ranking.models import State
from tests.support.analytics import zipped
from tests.support.pictures import photo

HEADLINE = "Floods cut off a town as the river bursts its banks"


def features(night: Night) -> None:
    for part in (_shortlist, _delivery, _handover, _readers, _telegram, _retraining, _compare):
        part(night)


def _shortlist(night: Night) -> None:
    story = night.story(DESK)
    night.write_in(story)
    picks = list(story.entries.filter(status=Status.PICKED).values_list("pk", flat=True))
    night.read(f"A shortlist of {len(picks)} with captions: page", f"/stories/{story.pk}/shortlist/")
    night.read("The same: API", f"/api/stories/{story.pk}/entries/?shortlist=true&limit=200")
    night.once("Saving a caption", "POST", f"/api/entries/{picks[0]}/caption/", json={"caption": "A flooded quay"})
    move = {"action": "move", "entries": picks[:1]}
    night.once("Moving a pick to the end", "POST", f"/api/stories/{story.pk}/decisions/", json=move)


def _delivery(night: Night) -> None:
    story, out = night.story(DESK), night.site.folder / "sent"
    count = story.entries.filter(status=Status.PICKED).count()
    night.read("Its export: page", f"/stories/{story.pk}/export/")
    archive = night.once("Its ZIP: API", "POST", f"/api/stories/{story.pk}/export/", json={"confirm": True})
    assert len(zipfile.ZipFile(io.BytesIO(archive.content)).namelist()) > count, "The ZIP lacks pictures."
    night.command("Its ZIP: command", "export", story.pk, night.site.folder / "shortlist.zip")
    out.mkdir()
    folder = night.admin.post("/api/destinations/", json={"name": "Out", "kind": "folder", "folder": str(out)}).json()
    asked, start = {"confirm": True, "destination": folder["id"]}, time.perf_counter()
    night.once("Sending it: the request", "POST", f"/api/stories/{story.pk}/sends/", json=asked)
    sent = Send.objects.filter(destination=folder["id"], state=State.DONE)
    night.time("Until all are in the folder", night.until(lambda: sent.count() == count, start))


def _handover(night: Night) -> None:
    story = night.story(DESK)
    night.read(f"A log of {night.plan(2000):,} decisions: page", f"/stories/{story.pk}/handover/")
    night.read("The same: API", f"/api/stories/{story.pk}/decisions/")
    night.read(f"Home, with {Story.objects.count()} stories and {night.plan(1600):,} things waiting: page", "/")
    night.read("What waits: the page's poll", "/waiting/")
    night.read("The same: API", "/api/waiting/")


def _readers(night: Night) -> None:
    story = night.story(READERS)
    night.write_in(story)
    night.read(f"{night.plan(1000):,} readers' answers: page", f"/stories/{story.pk}/readers/")
    opened = night.read("The same: API", f"/api/stories/{story.pk}/readers/")
    night.read("Their gallery", f"/stories/{story.pk}/")
    path = httpx.URL(opened.json()["url"]).path
    terms = re.search(r'name="terms_seen" value="(\w+)"', night.read("The public page", path).text)[1]
    form = {"receipt": secrets.token_urlsafe(16), "terms_seen": terms, "reply": "agreed", "own_work": "on"}
    night.once("One more answer", "POST", path, data=form | {"credit": "A"}, files={"uploads": ("a.jpg", photo(1))})


def _telegram(night: Night) -> None:
    """One message in five has a photo. They are few files, so that the time is the export's and not the analysis's."""
    story, count = night.story(CHANNEL), night.plan(50_000)
    night.write_in(story)
    photos = {f"photos/{number}.jpg": photo(10 + number) for number in range(10)}
    messages = [
        {"id": n, "type": "message", "date_unixtime": str(int(START.timestamp()) + n), "from": f"member-{n % 500}"}
        | {"text": ["The water is rising in street ", {"type": "bold", "text": str(n)}]}
        | ({} if n % 5 else {"photo": f"photos/{n // 5 % len(photos)}.jpg"})
        for n in range(count)
    ]
    chat = {"id": 1, "name": "Storm watch", "type": "public_supergroup", "messages": messages}
    file = night.site.folder / "telegram.zip"
    file.write_bytes(zipped({"result.json": json.dumps(chat), **photos}))
    start = time.perf_counter()
    night.admin.post(f"/api/stories/{story.pk}/uploads/", files={"files": (file.name, file.read_bytes())})
    seconds = night.until(lambda: not night.progress(story)["waiting"], start)
    night.time(f"A Telegram export of {count:,} messages, {story.posts.count():,} with photos: API", seconds)
    night.command("The same: command", "rank", file, "--story", "The channel again", "--quick")


def _retraining(night: Night) -> None:
    night.write_in(night.storm)
    start = time.perf_counter()
    run = Training.objects.filter(pk=night.admin.post("/api/trainings/").json()["id"])
    seconds = night.until(run.exclude(state=State.WAITING).exists, start)
    assert run.get().state != State.REFUSED, run.get().reason
    night.time(f"Retraining from {night.plan(3000):,} decisions: API", seconds)
    if version := run.get().version_id:
        night.read("Its report: page", f"/models/{version}/")
        night.command("Retraining: command", "retrain")


def _compare(night: Night) -> None:
    publisher, asked = Publisher.objects.get().pk, {"story": night.storm.pk, "headline": HEADLINE}
    api = f"/api/publishers/{publisher}/candidates/"
    name = f"Compare, with a headline and a story of {night.plan(20_000):,}"
    assert night.once(f"{name}: the first time", "POST", api, json=asked).json(), "Nothing was ranked."
    night.read("The same: page", f"/publishers/{publisher}/compare/?{httpx.QueryParams(asked)}")
    night.read("The same: API", api, json=asked)
    files = [("pictures", (f"{number}.jpg", photo(number))) for number in range(12)]
    night.once("Compare, with a headline and 12 files: API", "POST", api, data={"headline": HEADLINE}, files=files)
