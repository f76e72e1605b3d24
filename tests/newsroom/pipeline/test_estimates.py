import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.template import Context, Template

from newsroom.models import Publisher
from newsroom.models.services import Labelling, Services
from newsroom.pipeline.providers import own_words
from newsroom.stories import editing
from ranking.learning.interest.articles import trim
from tests.support.analytics import dark, illustrated, labelled, learn, trained
from tests.support.pictures import photo
from tests.support.pipeline import add_photos, entry_of, upload

pytestmark = pytest.mark.django_db


def shown(story, entry):
    tags = Template("{% load interest %}{% interest_notice story %}{% interest_panel entry %}")
    return tags.render(Context({"story": story, "entry": entry})).strip()


def assign(story, publisher, *entries):
    editing.change(story, {"publisher": publisher})
    learn(story, *entries)


def test_a_gallery_gets_estimates_with_its_publisher_and_loses_them_without(story, client, editor):
    (bright,) = add_photos(story, [0])
    assert shown(story, bright) == ""
    publisher = trained(*illustrated())
    assign(story, publisher, bright)
    upload(story, {"late.jpg": dark(1)})
    assert story.shows_interest
    assert bright.interest > 1 > entry_of(story, "late.jpg").interest
    assert f"{bright.interest:.2f}×" in shown(story, bright)

    client.force_login(editor)
    assert client.get(f"/api/entries/{bright.pk}/interest/").json()["estimate"]["ratio"] == pytest.approx(
        bright.interest
    )
    files = {"dark.jpg": dark(3), "notes.jpg": b"no picture", "bright.jpg": photo(2)}
    sent = {"pictures": [SimpleUploadedFile(*file) for file in files.items()]}
    ordered = client.post(f"/api/publishers/{publisher.pk}/candidates/", sent).json()
    assert [(row["name"], bool(row["reason"])) for row in ordered] == [
        ("bright.jpg", False),
        ("dark.jpg", False),
        ("notes.jpg", True),
    ]

    gallery, listed = story.get_absolute_url(), f"/api/stories/{story.pk}/entries/"
    assert client.get(listed, {"sort": "interest"}).json()["sort"] == "interest"
    publisher.delete()
    assert client.get(gallery).status_code == 200
    learn(story, bright)
    assert (story.shows_interest, bright.interest) == (False, None)

    best = client.get(listed).json()
    assert bright.pk in [entry["id"] for entry in best["results"]]
    for sort in ("interest", "interest_news"):
        assert client.get(listed, {"sort": sort}).json() == best
        for part in ({}, {"part": "tiles"}):
            page = client.get(gallery, {"sort": sort, **part}).text
            assert f'data-id="{bright.pk}"' in page and "no estimates of reader interest" in page
    assert client.get("/api/entries/", {"sort": "interest"}).json()["results"]


def test_the_page_and_the_api_give_whole_labels_against_one_typical_article(client, editor):
    publisher = trained(labelled(["Indian elephant", "Black and white"]))
    publisher.revise(period=30)
    learn()
    client.force_login(editor)
    typical = client.get(f"/api/publishers/{publisher.pk}/").json()["typical"]
    subjects = client.get(f"/api/publishers/{publisher.pk}/subjects/").json()["results"]
    assert {row["label"]: (row["articles"], row["typical"]) for row in subjects} == {
        "indian elephant": (15, pytest.approx(1000, rel=0.1)),
        "black and white": (15, pytest.approx(100, rel=0.1)),
    }
    page = client.get(publisher.get_absolute_url()).text
    assert f"draws {typical:,.0f} impressions" in page
    for row in subjects:
        assert row["typical"] / typical == pytest.approx(row["ratio"])
        assert all(text in page for text in (row["label"], f">{row['typical']:,.0f}<", f">{row['ratio']:.2f}×"))


def test_a_publisher_that_an_earlier_release_trained_shows_no_cut_label_and_is_trained_again(client, editor):
    publisher = trained(labelled())
    Publisher.objects.update(analysis_version="2", estimator={"values": {"police": 1009}}, stamp="old")
    publisher.subjects.filter(label="police car").update(label="police")
    client.force_login(editor)
    paths = [publisher.get_absolute_url(), f"/api/publishers/{publisher.pk}/subjects/"]
    assert not any("police" in client.get(path).text for path in paths)
    learn()
    assert all("police car" in client.get(path).text for path in paths)


def test_a_publisher_without_signal_shows_no_estimate(story):
    (entry,) = add_photos(story, [0])
    assign(story, trained(labelled(lift=1)), entry)
    assert (story.shows_interest, entry.interest) == (False, None)
    assert "did not clearly beat chance" in shown(story, entry)


def test_another_providers_labels_are_matched_only_when_an_admin_says_so(story):
    (entry,) = add_photos(story, [0])
    word = entry.picture.analysis.labels[0][0]
    publisher = trained(labelled([word, "zzz"]), provider="Google Vision")
    assign(story, publisher, entry)
    assert entry.interest is None
    assert "come from Google Vision" in shown(story, entry)

    publisher.revise(match_words=True)
    learn(story, entry)
    assert entry.interest > 1
    assert "by word" in shown(story, entry)


def test_a_publisher_labelled_by_google_uses_the_labels_bought_from_google(story):
    (entry,) = add_photos(story, [0])
    assign(story, trained(labelled(["zzz", "yyy"]), provider="Google Cloud Vision"), entry)
    assert entry.interest is None
    Labelling.objects.create(sha256=entry.picture.sha256, labels=[["zzz top", 0.9]])
    Services.objects.create(pk=1, vision_key="key")
    learn(story, entry)
    assert entry.interest > 1
    assert "by word" not in shown(story, entry)


def test_labels_that_do_not_overlap_are_said_not_to(story):
    (entry,) = add_photos(story, [0])
    assign(story, trained(labelled(["zzz", "yyy"])), entry)
    assert "do not overlap" in shown(story, entry)


def test_a_picture_with_no_known_label_gets_the_prior_and_says_so(story):
    (entry,) = add_photos(story, [0])
    other = min({*map(trim, own_words())} - {trim(label) for label, _ in entry.picture.analysis.labels})
    publisher = trained(labelled([other, "zzz"]))
    publisher.revise(match_words=True)
    assign(story, publisher, entry)
    assert entry.interest == 1
    assert "None of its labels is known" in shown(story, entry)
    assert "do not overlap" in shown(story, entry)


def test_only_an_admin_changes_publishers(client, editor, admin):
    def send():
        return client.post("/api/analytics/", {"file": SimpleUploadedFile("a.csv", labelled()), "publisher_column": ""})

    client.force_login(admin)
    receipt = send().json()
    pk = receipt["publishers"][0]["id"]
    assert (receipt["added"], receipt["publishers"][0]["name"]) == (90, "a")
    assert client.patch(f"/api/publishers/{pk}/", {"label_count": 11}, "application/json").status_code == 400
    learn()

    client.force_login(editor)
    assert client.get(f"/api/publishers/{pk}/").json()["evaluations"][0]["beats_chance"]
    assert {row["label"] for row in client.get(f"/api/publishers/{pk}/subjects/").json()["results"]} == {
        "police car",
        "building",
    }
    pages = ["/publishers/", "/publishers/columns/", f"/publishers/{pk}/", f"/publishers/{pk}/delete/"]
    replies = [send(), client.delete(f"/api/publishers/{pk}/"), *map(client.post, pages)]
    assert {reply.status_code for reply in replies} == {403}
    assert Publisher.objects.exists()
