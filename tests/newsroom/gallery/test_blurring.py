from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from newsroom.gallery.decisions import decide
from newsroom.pipeline import signal_words, warning_words
from newsroom.pipeline.signals import warns
from newsroom.sources import feed
from newsroom.tables.writing import csv_bytes
from ranking.models import DeepAnalysis
from ranking.sensitive import Sensitive
from ranking.vision import phrases
from tests.support.pictures import photo
from tests.support.pipeline import add_photos, deepen, upload

WARNINGS = [
    *("GRAPHIC WARNING: dead bodies", "Warning: graphic", "[graphic] the scene", "GRAPHIC: the scene", "#NSFW"),
    *(
        "CW: blood",
        "IMÁGENES FUERTES",
        "Attention, images choquantes",
        "Шок-контент 18+",
        "【閲覧注意】現場",
        "现场血腥",
    ),
]
HARMLESS = [
    *(
        "Al Gore on the storm",
        "A graphic of the storm's path",
        "GRAPHIC DESIGN jobs",
        "a body of water",
        "$18+ tickets",
    ),
    *("https://example.org/nsfw", "@corpse_party", "#graphicdesign", "Storm warning"),
]


def test_warning_words_are_known_in_every_language_of_the_disputes():
    assert warning_words.WARNINGS.keys() == signal_words.DISPUTES.keys()
    listed = ", ".join([*warning_words.WARNINGS.values(), warning_words.UNSPACED_WARNINGS]).split(", ")
    assert [text for text in (*listed, *WARNINGS) if not warns(text)] == []
    assert list(filter(warns, HARMLESS)) == []


def test_a_post_that_warns_blurs_its_picture(story):
    posts = csv_bytes(["text", "images"], [[WARNINGS[0], "1.jpg"], [HARMLESS[0], "2.jpg"]])
    upload(story, {"1.jpg": photo(1), "2.jpg": photo(2), "posts.csv": posts})
    assert dict(story.entries.values_list("file_name", "sensitive")) == {"1.jpg": True, "2.jpg": False}


def test_a_channels_rating_holds_for_entries_that_have_none():
    rating = "<media:rating>{}</media:rating>".format
    items = "".join(
        f'<item><guid>{n}</guid><media:content url="https://a.test/{n}.jpg"/>{own}</item>'
        for n, own in enumerate(["", rating("nonadult")])
    )
    body = f'<rss version="2.0" xmlns:media="http://search.yahoo.com/mrss/"><channel>{rating("adult")}{items}</channel></rss>'
    assert [record.sensitive for record in feed.read(body.encode(), "https://a.test/")[1]] == [True, False]


def test_the_guess_follows_what_a_picture_means(deep_model):
    meanings = phrases.embed(["the corpses of victims", "a man bleeding from a head wound", "a flooded street"])
    assert Sensitive.shipped().guess(meanings).tolist() == [True, True, False]


def test_a_guess_blurs_a_picture_until_an_editor_says_otherwise(story, editor, monkeypatch):
    suspicious = replace(Sensitive.shipped(), threshold=np.array(-100))
    monkeypatch.setattr(Sensitive, "shipped", lambda: suspicious)
    (entry,) = add_photos(story, [1])
    deepen()
    assert story.entries.get().sensitive
    decide(story, editor, "unveil", [entry.pk])
    DeepAnalysis.objects.update(version="0")
    deepen()
    deepen()
    assert not story.entries.get().sensitive


@pytest.mark.parametrize(("choice", "effect"), [("Blur every", "blur"), ("in grey", "grayscale")])
def test_a_person_can_blur_everything_or_see_it_in_grey(visit, story, editor, admin, choice, effect):
    add_photos(story, [1])
    page = visit(editor, "/viewing/")
    page.get_by_label(choice).check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved.")).to_be_visible()

    def filters(page, selector):
        return page.locator(selector).first.evaluate("image => getComputedStyle(image).filter")

    page.goto(page.url.replace("/viewing/", "/"))
    assert effect in filters(page, ".covers img")
    page.locator(".story-card").click()
    assert effect in filters(page, ".tile img")
    page.wait_for_selector(".grid.ready")
    page.keyboard.press("Enter")
    assert effect in filters(page, ".canvas img")
    page.keyboard.press("b")
    assert "blur" not in filters(page, ".canvas img")
    assert filters(visit(admin, story.get_absolute_url()), ".tile img") == "none"
