"""Suggested crops against a face detector of another kind, and the time that finishing and sending take."""

import sys
import time
from statistics import median

import cv2
from django.test import Client

from benchmarks.home import DATA, scratch_home
from benchmarks.stopwatch import row, table, timed

PICTURES, PICKS, REQUESTS = 400, 60, 9


def faces_kept() -> None:
    from newsroom.export.crops import SHAPES
    from ranking import cropping
    from ranking.vision import renditions, weights
    from ranking.vision.decode import decode

    weights.prepare()
    detector = cv2.CascadeClassifier(f"{cv2.data.haarcascades}haarcascade_frontalface_alt2.xml")
    kept = {shape: [] for shape in SHAPES}
    for path in sorted((DATA / "press" / "images").iterdir())[:PICTURES]:
        frame = decode(path.read_bytes(), 800)
        height, width = frame.rgb.shape[:2]
        least = (min(width, height) // 15,) * 2
        faces = detector.detectMultiScale(cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY), minNeighbors=5, minSize=least)
        if not len(faces):
            continue
        importance = cropping.importance(decode(renditions.thumbnail(frame)).rgb)
        for shape, ratio in SHAPES.items():
            box = cropping.suggest(importance, width, height, ratio)
            centred = box._replace(x=(width - box.width) // 2, y=(height - box.height) // 2)
            kept[shape] += [(_holds(box, face), _holds(centred, face)) for face in faces]
    table("Shape", "Faces", "Whole in the suggestion", "Whole in a centred crop")
    for shape, pairs in kept.items():
        row(shape, len(pairs), *(f"{sum(column) / len(pairs):.0%}" for column in zip(*pairs, strict=True)))


def _holds(box, face) -> bool:
    x, y, width, height = face
    return box.x <= x and x + width <= box.x + box.width and box.y <= y and y + height <= box.y + box.height


def times(folder) -> None:
    from newsroom.models import Story, User
    from newsroom.models.sending import Destination
    from newsroom.sending import delivering

    timed(sys.executable, "-m", "newsroom", "rank", DATA / "sandy" / "posts.csv", "--quick")
    ids = list(Story.objects.get().entries.order_by("-overall").values_list("pk", flat=True)[:PICKS])
    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.create(username="editor", role="editor"))
    client.post("/api/stories/1/decisions/", {"action": "pick", "entries": ids})
    link = client.post(f"/api/entries/{ids[0]}/witnesses/").json()["links"][0]["url"]
    requests = {
        f"A shortlist of {PICKS}": lambda n: client.get("/stories/1/shortlist/"),
        "A picture's panel": lambda n: client.get(f"/entries/{ids[n]}/panel/"),
        "Saving a caption": lambda n: client.post(f"/api/entries/{ids[n]}/caption/", {"caption": "A flood"}),
        "Suggesting crops": lambda n: client.get(f"/api/entries/{ids[n]}/crop/"),
        "A move to the end": lambda n: client.post("/api/stories/1/decisions/", {"action": "move", "entries": ids[n]}),
        "The witness's page": lambda n: client.get(link),
        "Home": lambda n: client.get("/"),
        "The log": lambda n: client.get("/stories/1/handover/"),
    }
    table("", "Milliseconds")
    for name, request in requests.items():
        row(name, round(median(_milliseconds(request, n) for n in range(REQUESTS))))
    Destination.objects.create(name="Folder", kind="folder", folder=folder)
    row(f"Asking to send {PICKS}", _milliseconds(client.post, "/api/stories/1/sends/", {"confirm": True}))
    start = time.perf_counter()
    while delivering.deliver_next():
        pass
    row("Delivering them to a folder", round(1000 * (time.perf_counter() - start)))


def _milliseconds(request, *arguments) -> int:
    start = time.perf_counter()
    assert request(*arguments).status_code < 300
    return round(1000 * (time.perf_counter() - start))


if __name__ == "__main__":
    with scratch_home() as home:
        faces_kept()
        (home / "out").mkdir()
        times(home / "out")
