"""Hillsides are the story, and restored drawings are the strays."""

import json
import random

import pytest
from playwright.sync_api import expect

from annotation import campaigns
from newsroom.export import delivery
from newsroom.gallery.decisions import decide
from newsroom.gallery.undoing import undo
from newsroom.listening import muting
from newsroom.models import Copy, Story
from newsroom.pipeline import enqueueing, relevance, subject
from newsroom.stories import editing
from newsroom.tables.writing import csv_bytes
from tests.support.pictures import drawing, photo
from tests.support.pipeline import deepen, entry_of, upload
from tests.support.site import Site

HILLS = {f"hill-{number}.jpg": photo(3 * number) for number in range(1, 5)}
DRAWINGS = {f"shapes-{seed}.jpg": drawing(seed) for seed in range(1, 5)}
SHAPES = "abstract colourful geometric shapes"


def fill(story, editor):
    upload(story, HILLS | DRAWINGS)
    decide(story, editor, "restore", [entry_of(story, name).pk for name in DRAWINGS])
    deepen()
    return story


@pytest.fixture
def mixed(story, editor, deep_model):
    return fill(story, editor)


def order(story):
    return [name.partition("-")[0] for name in story.entries.order_by("-overall").values_list("file_name", flat=True)]


def factors(story):
    return dict(story.entries.values_list("file_name", "relevance"))


def describe(story, about):
    editing.change(story, {"about": about})
    while relevance.update_next():
        pass


def test_a_description_orders_the_gallery_the_export_and_the_cover_and_sets_nothing_aside(mixed, editor, client):
    assert all(entry.overall == entry.score for entry in mixed.entries.all())
    describe(mixed, SHAPES)
    # The drawings are poorer pictures, so the worst of them may still follow the best hillside.
    assert min(map(factors(mixed).get, DRAWINGS)) > max(map(factors(mixed).get, HILLS))
    assert (order(mixed)[:2], order(mixed)[-2:]) == (["shapes"] * 2, ["hill"] * 2)
    client.force_login(editor)
    listed = client.get(f"/api/stories/{mixed.pk}/entries/?fold=none").json()["results"]
    first = mixed.entries.get(pk=listed[0]["id"])
    assert (len(listed), first.file_name in DRAWINGS, delivery.selection(mixed, top=1)) == (8, True, [first])
    assert client.get("/").context["cards"][0]["covers"][0] == first.picture.sha256
    details = client.get(f"/api/entries/{listed[-1]['id']}/").json()
    assert (details["rank"], details["reasons"][0]["text"]) == (8, "Does not look like what the story is about")
    by_quality = client.get(f"/api/stories/{mixed.pk}/entries/?sort=quality").json()["results"]
    assert mixed.entries.get(pk=by_quality[0]["id"]).file_name in HILLS

    before = factors(mixed)
    enqueueing.mark_dirty(Copy.objects.all())
    deepen()
    assert factors(mixed) == before
    describe(mixed, "")
    assert set(factors(mixed).values()) == {1}


def test_not_this_story_and_a_pick_move_their_like_at_once_in_this_story_alone_and_can_be_undone(mixed, editor):
    other = fill(Story.objects.create(name="Other"), editor)
    decide(mixed, editor, "reject", [entry_of(mixed, "hill-2.jpg").pk])
    assert set(factors(mixed).values()) == {1}
    rejection = decide(mixed, editor, "off_topic", [entry_of(mixed, "hill-1.jpg").pk])
    assert entry_of(mixed, "hill-1.jpg").status == "rejected"
    assert factors(mixed)["hill-3.jpg"] < 0.1 and factors(mixed)["shapes-1.jpg"] > 0.5
    sampled = campaigns.create([mixed], 4, name="Votes").items.values_list("picture__entries__file_name", flat=True)
    assert set(sampled) == set(DRAWINGS)
    undo(rejection, editor)
    assert set(factors(mixed).values()) == {1}
    decide(mixed, editor, "off_topic", [entry_of(mixed, "hill-1.jpg").pk])
    decide(mixed, editor, "pick", [entry_of(mixed, "hill-1.jpg").pk])
    assert factors(mixed)["hill-3.jpg"] > 2
    deepen()
    assert set(factors(other).values()) == {1}


def test_the_workers_take_a_judgement_to_the_far_end_of_a_large_story(mixed, editor, monkeypatch):
    for name in ("SAMPLE", "HEAD", "BATCH_SIZE"):
        monkeypatch.setattr(relevance, name, 3)
    decide(mixed, editor, "off_topic", [entry_of(mixed, "shapes-1.jpg").pk])
    assert factors(mixed)["shapes-2.jpg"] == 1
    while relevance.update_next():
        pass
    assert all(factors(mixed)[name] < 0.1 for name in DRAWINGS)


def test_the_subject_is_what_was_written_or_else_what_most_pictures_posts_say(story):
    texts = ["Look at this #HurricaneSandy https://t.co/storm", "hurricane sandy is here @storm", "Hurricane Sandy!"]
    posts = [[f"{text} {random.Random(n).random()}", name] for n, name in enumerate(HILLS) for text in texts]
    posts += [[f"free umbrellas {n}", "hill-1.jpg"] for n in range(50)]
    upload(story, HILLS | {"posts.csv": csv_bytes(["text", "images"], posts)})
    assert subject.phrases_of(story) == ["hurricane sandy"]
    story.about = "Hoboken"
    assert subject.phrases_of(story) == ["hurricane sandy hoboken"]
    story.about = "Hoboken floods"
    muting.set_words(story, {"keywords": '#sandy, "red hook"'})
    assert subject.phrases_of(story) == ["Hoboken floods", "sandy, red hook"]


def test_one_key_sinks_what_lies_ahead_and_leaves_what_was_passed(visit, mixed, editor):
    describe(mixed, "")
    page = visit(editor, f"{mixed.get_absolute_url()}?fold=none")
    names = page.locator(".tile .by bdi")
    expect(names.nth(2)).to_contain_text("hill")
    passed = names.all_inner_texts()[:2]
    page.keyboard.press("j")
    page.keyboard.press("t")
    expect(names.nth(2)).to_contain_text("shapes")
    assert (names.all_inner_texts()[:2], names.count()) == (passed, 8)
    page.keyboard.press("u")
    expect(names.nth(2)).to_contain_text("hill")


def test_one_form_starts_a_story_that_listens_or_makes_nothing(editor, client):
    client.force_login(editor)
    form = {"name": "Flood in Zürich", "keywords": "flood", "event_start": "2024-05-01T10:00", "bluesky": "on"}
    assert client.post("/", form | {"mastodon": "ftp://nowhere"}).context["form"].errors and not Story.objects.exists()
    assert client.post("/", form | {"mastodon": "example.org"}).url == Story.objects.get().get_absolute_url()
    story = Story.objects.get()
    assert (subject.phrases_of(story), story.event_start.hour) == (["Flood in Zürich", "flood"], 10)
    assert sorted(story.sources.values_list("kind", flat=True)) == ["bluesky", "mastodon"]
    assert b"Another story has this name." in client.post("/", form).content


@pytest.mark.one_set_up
@pytest.mark.slow
def test_the_commands_take_a_description_and_search_by_one(tmp_path, deep_model):
    (folder := tmp_path / "pictures").mkdir()
    for name, data in HILLS.items():
        (folder / name).write_bytes(data)
    with Site(tmp_path / "site", PHOTODESK_DEEP="on") as site:
        files = {row["file"] for row in site.rank(folder, "--quick", "--story=Hills", "--about=Landslide in the hills")}
        done = site.run("search", "hills", "eine Berglandschaft", "!", "hill-3", "--top=2", "--format=jsonl")
        assert site.ask("answer = Story.objects.get().topic.phrases") == ["Landslide in the hills"]
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(row["query"], row["rank"]) for row in rows[:2]] == [("eine Berglandschaft", 1), ("eine Berglandschaft", 2)]
    assert {row["file"] for row in rows} <= files and rows[2]["file"] == str(folder / "hill-3.jpg")
    assert "“!” was passed over" in done.stderr
