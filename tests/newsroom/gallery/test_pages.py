import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from newsroom.gallery.decisions import decide
from newsroom.gallery.urls import urlpatterns
from newsroom.models import Arrival, Entry, Story
from newsroom.pipeline.reasons import REASONS
from ranking.learning.spam import KINDS
from ranking.models import Picture
from tests.support.pictures import photo
from tests.support.pipeline import add_photos, entry_of, upload

MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def desk(client, editor):
    client.force_login(editor)
    return client


def tiles(response):
    grid = response.text.partition('class="grid"')[2].partition('class="grid-foot')[0]
    return [int(pk) for pk in re.findall(r'class="tile" data-id="(\d+)"', grid)]


def listed(response):
    return [entry["id"] for entry in response.json()["results"]]


def test_posts_authors_labels_and_file_names_are_searched(story, desk):
    posts = f"author,text,images\nwitness-1,Flooded tunnel {MARKUP},a.jpg\nwitness-2,Fallen tree,harbour.jpg\n"
    upload(story, {"a.jpg": photo(1), "harbour.jpg": photo(2), "posts.csv": posts.encode()})
    tunnel, tree = entry_of(story, "a.jpg"), entry_of(story, "harbour.jpg")
    for words, entry in {"floods": tunnel, "witness-2": tree, "harbour": tree}.items():
        assert tiles(desk.get(f"/stories/{story.pk}/", {"q": words})) == [entry.pk]
        assert listed(desk.get("/api/entries/", {"q": words})) == [entry.pk]
    details = desk.get(f"/api/entries/{tunnel.pk}/").json()
    assert tunnel.pk in tiles(desk.get("/search/", {"q": details["labels"][0]}))
    assert details["posts"][0]["author"] == "witness-1"

    page = desk.get(f"/entries/{tunnel.pk}/").text
    assert details["reasons"][0]["text"] in page
    assert "Flooded tunnel &lt;script&gt;" in page
    assert MARKUP not in page


def test_a_dropped_picture_finds_its_copy_in_any_story_and_is_not_kept(story, editor, desk):
    add_photos(story, [1, 2])
    other = Story.objects.create(name="Other")
    (wanted,) = add_photos(other, [3])
    decide(other, editor, "spam", [wanted.pk])

    look = desk.post("/api/looks/", {"file": SimpleUploadedFile("a.jpg", photo(3, (600, 400), 60))}).json()
    assert tiles(desk.get(look["page"]))[0] == wanted.pk
    assert listed(desk.get("/api/entries/", {"like": wanted.pk}))[0] == wanted.pk
    assert wanted.pk not in listed(desk.get(f"/api/stories/{story.pk}/entries/", {"look": look["look"]}))
    assert Picture.objects.count() == 3
    assert desk.post("/api/looks/", {"file": SimpleUploadedFile("a.jpg", b"not a picture")}).status_code == 400


def test_the_shortlist_is_shared_and_says_who_did_what(story, admin, desk):
    first, _ = add_photos(story, [1, 2])
    decide(story, admin, "pick", [first.pk])
    note = {"action": "note", "entries": [first.pk], "text": f"Front page {MARKUP}"}
    made = desk.post(f"/api/stories/{story.pk}/decisions/", note, content_type="application/json").json()

    page = desk.get(f"/stories/{story.pk}/shortlist/")
    assert tiles(page) == [first.pk]
    assert "Picked by admin" in page.text
    assert "<b>editor:</b> <bdi>Front page &lt;script&gt;" in page.text
    assert desk.post(made["undo"]).status_code == 201
    assert "Front page" not in desk.get(f"/stories/{story.pk}/shortlist/").text
    history = desk.get(f"/api/stories/{story.pk}/decisions/").json()["results"]
    assert [(row["by"], row["action"]) for row in history] == [
        ("editor", "undo"),
        ("editor", "note"),
        ("admin", "pick"),
    ]


def test_the_tray_counts_what_is_set_aside_and_names_refusals(story, desk):
    upload(story, {"a.jpg": photo(1, (150, 100)), "b.jpg": photo(2, (150, 100)), "broken.jpg": b"\xff\xd8\xff"})
    Arrival.objects.create(story=story, key="k", name="https://example.org/a.jpg", state="refused", reason="Timed out.")
    page = desk.get(f"/stories/{story.pk}/aside/")
    assert tiles(page) == list(story.entries.order_by("-score").values_list("pk", flat=True))
    assert "Too small <b>2</b>" in page.text
    assert "Refused files <b>2</b>" in page.text
    assert REASONS.keys() >= set(KINDS)

    refusals = {row["name"]: row["cause"] for row in desk.get(f"/api/stories/{story.pk}/refusals/").json()["results"]}
    assert refusals["broken.jpg"] == Picture.objects.get(state="refused").reason
    assert "Timed out." in desk.get(f"/stories/{story.pk}/aside/refused/").text
    desk.post(f"/stories/{story.pk}/aside/refused/")
    assert [arrival.name for arrival in Arrival.waiting()] == ["https://example.org/a.jpg"]


def test_news_tells_of_arrivals_top_pictures_and_colleagues(story, admin, desk):
    (old,) = add_photos(story, [1])
    since = {"newest": desk.get(f"/api/stories/{story.pk}/entries/").json()["newest"], "decided": 0}
    decide(story, admin, "pick", [old.pk])
    good, poor = add_photos(story, [2, 3])
    Entry.objects.filter(pk__in=[old.pk, good.pk]).update(news=True)
    Entry.objects.filter(pk=poor.pk).update(news=False)

    news = desk.get(f"/api/stories/{story.pk}/news/", since).json()
    assert (news["total"], news["new"], news["changed"]) == (3, 2, [old.pk])
    assert [entry["id"] for entry in news["top"]] == [good.pk]
    filtered = desk.get(f"/api/stories/{story.pk}/news/", {**since, "orientation": "portrait"}).json()
    assert (filtered["new"], filtered["top"]) == (0, [])


def test_an_id_too_large_for_the_database_is_not_found(desk):
    for pattern in urlpatterns:
        if "<int:pk>" in (route := str(pattern.pattern)):
            path = "/" + route.replace("<int:pk>", "9" * 30)
            assert {desk.get(path).status_code, desk.post(path).status_code} <= {404, 405}, path


def test_an_annotator_reaches_none_of_it(story, annotator, client):
    client.force_login(annotator)
    for pattern in urlpatterns:
        arguments = (
            ["0" * 64, "full"] if pattern.name == "picture-file" else [story.pk] * len(pattern.pattern.converters)
        )
        path = reverse(pattern.name, args=arguments)
        assert (client.get(path).status_code, client.post(path).status_code) == (403, 403), path
