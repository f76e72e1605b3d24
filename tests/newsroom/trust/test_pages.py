"""The trust panel and downloads in a real browser, by keyboard alone."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.urls import reverse
from playwright.sync_api import expect

from newsroom.models import Entry, Post, Story
from tests.support.pictures import photo
from tests.support.pipeline import upload
from tests.support.tagged import tags
from tests.support.trust import posted


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def tab_to(page, locator):
    for _ in range(40):
        if locator.evaluate("element => element === document.activeElement"):
            return
        press(page, "Tab")
    raise AssertionError(f"Tab never reaches {locator}")


def downloaded(page, key):
    with page.expect_download() as download:
        press(page, key)
    return download.value.path().read_bytes()


def assert_accessible(page, within=None):
    found = Axe().run(page, within, {"resultTypes": ["violations"]}).response["violations"]
    assert [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")] == []


@pytest.mark.slow
def test_from_sandy_to_a_credited_file_by_keyboard_alone(shared, editor, visit):
    sandy = shared / "sandy"
    # Every fifth picture keeps the test short. The posts of the others end in the tray.
    files = [*sorted(sandy.glob("images/*"))[::5], sandy / "posts.csv"]
    upload(Story.objects.create(name="Sandy"), {str(path.relative_to(sandy)): path.read_bytes() for path in files})
    page = visit(editor, "/")
    tab_to(page, page.get_by_role("link", name="Sandy").first)
    press(page, "Enter")
    page.wait_for_url("**/stories/*/")

    press(page, "/", *"flood", "Enter")
    page.wait_for_url("**q=flood*")
    press(page, "f")
    tab_to(page, page.locator("select[name=orientation]"))
    press(page, "l")
    page.wait_for_url("**orientation=landscape*")
    press(page, "Enter")
    expect(page.locator(".tile .frame:focus")).to_be_visible()
    press(page, "Enter", "e")
    expect(page.locator("#earliest")).to_be_focused()
    entry = Entry.objects.get(pk=page.locator(".panel").get_attribute("data-id"))
    posts = Post.objects.filter(attachments__arrival__picture__stack=entry.stack_id)
    assert entry.width > entry.height and any("flood" in post.text.lower() for post in posts)
    expect(page.locator("#earliest")).to_contain_text(min(posts, key=lambda post: post.created_at).author)

    press(page, "p")
    expect(page.locator(".panel")).to_contain_text("editor picked")
    press(page, "c", "ArrowRight", "ArrowRight", "Tab", *"A witness", "Enter")
    expect(page.locator(".panel")).to_contain_text("Granted with the credit “A witness”")
    read = tags(downloaded(page, "d"))
    assert read["XMP:Credit"] == read["IPTC:Credit"] == "A witness"
    assert read["XMP:UsageTerms"].startswith("Cleared")
    assert Entry.objects.get(status="picked") == entry


def test_the_panel_quotes_verifies_attaches_and_asks_before_an_uncleared_download(story, editor, visit):
    page = visit(editor, reverse("picture", args=[posted(story).pk]))
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    panel = page.locator(".trust")
    expect(panel).to_contain_text("Disputed in 2 posts")
    expect(panel).to_contain_text("<b>Our street</b>")
    assert_accessible(page)

    press(page, "v", "ArrowRight", "Tab", *"Phoned", "Enter")
    expect(panel).to_contain_text("Verification: verified. Phoned")
    tab_to(page, page.get_by_text("Attach the photographer’s original"))
    press(page, "Enter", "Tab")
    with page.expect_file_chooser() as chooser:
        press(page, "Space")
    page.evaluate("import('/static/gallery/viewer.js').then((viewer) => viewer.refresh(true))")  # as any change does
    chooser.value.set_files({"name": "original.jpg", "mimeType": "image/jpeg", "buffer": photo(1, (1500, 1000))})
    assert page.get_by_label("The original file").input_value().endswith("original.jpg")
    press(page, "Tab", "Enter")
    expect(panel).to_contain_text("The photographer’s original, 1,500 × 1,000")

    press(page, "d")
    expect(panel.locator("[name=confirm]")).to_be_focused()
    press(page, "Space")
    read = tags(downloaded(page, "Enter"))
    assert read["File:ImageWidth"] == 1500 and read["XMP:UsageTerms"].startswith("NOT CLEARED")
    assert all(url.startswith("http://localhost:") for url in asked)

    page.goto(reverse("export", args=[story.pk]) + "?top=3")
    assert_accessible(page)
    press(page, "Space")
    assert downloaded(page, "Enter").startswith(b"PK")


@pytest.mark.slow
def test_the_api_reference_works_under_the_content_policy(story, editor, visit):
    page = visit(editor, reverse("tokens"))
    assert_accessible(page)
    page.get_by_label("What will use it?").fill("Trial")
    page.keyboard.press("Enter")
    secret = page.locator("#secret").input_value()
    page.reload()
    assert page.locator("#secret").input_value() == secret and editor.tokens.count() == 1
    page.goto(reverse("api-docs"))
    page.get_by_role("button", name="Authorize").click()
    page.locator(".modal-ux input").fill(secret)
    page.locator(".modal-ux button.authorize").click()
    page.locator(".modal-ux .btn-done").click()
    creating = page.locator("#operations-stories-stories_create .opblock-summary-control")
    while not creating.count():  # only what is in view is drawn
        page.mouse.wheel(0, 400)
        page.wait_for_timeout(30)
    creating.click()
    page.get_by_role("button", name="Try it out").click()
    page.locator("textarea.body-param__text").fill('{"name": "Fire"}')
    with page.expect_response("**/api/stories/") as response:
        page.get_by_role("button", name="Execute").click()
    assert response.value.status == 201 and editor.tokens.get().used_at
    assert_accessible(page, "#operations-stories-stories_create")
