import pytest

from newsroom.gallery.decisions import decide
from newsroom.models import Entry, Story
from newsroom.tables.writing import csv_bytes
from tests.support.pictures import drawing, page_of_text, photo
from tests.support.pipeline import deepen, entry_of, upload

POSTS = [
    ["ann_lee", "From the ridge", "1.jpg"],
    ["bob", "A windy walk", "2.jpg"],
    ["cat", "This is fake", "3.jpg"],
    ["dan", "My mountain landscape", "shapes.jpg"],
    ["shop", "Mountain landscape prints", "advert.png"],
]


@pytest.fixture
def find(story, editor, client, deep_model):
    files = {f"{seed}.jpg": photo(seed) for seed in (1, 2, 3)} | {
        "shapes.jpg": drawing(1),
        "advert.png": page_of_text(),
    }
    upload(story, files | {"posts.csv": csv_bytes(["author", "text", "images"], POSTS)})
    decide(story, editor, "restore", [entry_of(story, "shapes.jpg").pk])
    deepen()
    client.force_login(editor)

    def find(q="", path=f"/api/stories/{story.pk}/entries/", **more):
        page = client.get(path, {"q": q, **more}).json()
        return page | {"authors": [row["author"] for row in page["results"]]}

    return find


def test_a_description_in_any_language_finds_what_no_post_says(find):
    for path in ("/api/entries/", f"/api/stories/{Story.objects.get().pk}/entries/"):
        found = find("des collines rocheuses sous un ciel nuageux", path)
        assert (sorted(found["authors"]), found["weak"]) == (["ann_lee", "bob", "cat"], False)
    assert find("rocky hills", f"/api/stories/{Story.objects.create(name='Other').pk}/entries/")["authors"] == []
    assert sorted(find("hillside under cloud -windy -fake")["authors"]) == ["ann_lee"]


def test_words_still_count_after_pictures_that_show_them_and_handles_and_quotes_are_words_alone(find):
    found = find("mountain landscape")
    assert (found["authors"][3:], found["set_aside"]) == (["dan"], 1)
    assert [find(q)["authors"] for q in ("ann_lee", "@bob", '"windy walk"', "ridg*")] == [
        [author] for author in ("ann_lee", "bob", "bob", "ann_lee")
    ]


@pytest.mark.parametrize("sort", ["best", "newest"])
def test_pages_of_a_search_join_up(find, client, sort):
    page, authors = find("mountain landscape", limit=1, sort=sort), []
    while authors.extend(row["author"] for row in page["results"]) or page["next"]:
        page = client.get(page["next"]).json()
    assert authors == find("mountain landscape", sort=sort)["authors"] and len(authors) == 4


def test_a_poor_match_is_called_one_and_the_tray_says_what_it_holds(find, client, story):
    assert find("a plate of spaghetti bolognese")["weak"] or not find("a plate of spaghetti bolognese")["results"]
    assert b"1 more match is set aside" in client.get(story.get_absolute_url(), {"q": "mountain landscape"}).content
    tray = client.get(f"/stories/{story.pk}/aside/", {"q": "@nobody"}).content
    assert b"Nothing that is set aside matches" in tray and b"Nothing is set aside" not in tray


def test_a_picture_is_found_as_soon_as_it_has_its_deep_analysis(find, story):
    assert len(find("bewaldete Berge unter Wolken")["results"]) == 3
    upload(story, {"4.jpg": photo(4)})
    deepen()
    assert len(find("bewaldete Berge unter Wolken")["results"]) == 4


def test_a_suggested_set_keeps_the_picks_and_leaves_out_what_is_disputed_as_the_filter_does(find, story, editor):
    assert (find(warnings="some")["authors"], len(find(warnings="none", fold="none")["authors"])) == (["cat"], 3)
    decide(story, editor, "pick", [entry_of(story, "shapes.jpg").pk])
    assert sorted(find(suggested="true")["authors"]) == ["ann_lee", "bob", "dan"]


def test_an_angle_has_a_name_and_opens_in_the_gallery(find, story, client):
    (angle,) = client.get(f"/api/stories/{story.pk}/angles/").json()
    assert angle["name"] and angle["name"].encode() in client.get(f"/stories/{story.pk}/angles/").content
    shown = [row["id"] for row in find(angle=angle["entries"][-1])["results"]]
    assert shown == angle["entries"] == [entry.pk for entry in Entry.objects.filter(verdict="kept").order_by("-score")]
