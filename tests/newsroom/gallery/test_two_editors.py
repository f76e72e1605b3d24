"""A picture is open in a browser while a colleague, or the network, changes things."""

import pytest
from playwright.sync_api import expect

from newsroom.gallery.decisions import decide
from newsroom.models import Entry, Finding, Permission
from newsroom.trust import states
from ranking.models import Picture
from tests.support.pictures import doctored, photo
from tests.support.pipeline import add_photos, upload
from tests.support.trust import posted


@pytest.fixture
def opened(story, editor, visit):
    entry = posted(story)
    page = visit(editor, f"/entries/{entry.pk}/")
    expect(page.locator(".viewer")).to_be_visible()
    return entry, page


def test_a_draft_survives_a_pick_and_a_save_and_undo_takes_back_the_save(opened):
    _, page = opened
    note = page.get_by_label("Note on the permission")
    note.fill("Wrote to her")
    page.get_by_role("button", name="Pick p").first.click()
    expect(page.locator(".panel")).to_contain_text("editor picked")
    page.get_by_label("Verified").check()
    page.get_by_label("How it was checked").fill("Phoned")
    page.get_by_role("button", name="Save verification").dblclick()
    expect(page.locator(".panel")).to_contain_text("Verification: verified. Phoned")
    expect(note).to_have_value("Wrote to her")
    expect(page.get_by_label("How it was checked")).to_have_value("")
    assert Finding.objects.count() == 1
    page.keyboard.press("u")
    expect(page.locator(".toast")).to_contain_text("Undone: verification saved")
    assert Entry.objects.values_list("status", "verification").get() == ("picked", "unchecked")


def test_a_colleagues_changes_show_and_a_draft_that_they_overtook_is_refused_once(opened, story, admin):
    entry, page = opened
    page.get_by_label("Granted").check()
    page.get_by_label("Credit", exact=True).fill("A witness")
    states.clear(entry, admin, "refused")
    decide(story, admin, "note", [entry.pk], "She said no")
    expect(page.locator(".panel")).to_contain_text("She said no")
    expect(page.locator(".panel")).to_contain_text("Held back. Permission was refused.")
    expect(page.get_by_label("Credit", exact=True)).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".toast")).to_contain_text("permission was recorded as refused")
    expect(page.get_by_label("Credit", exact=True)).to_have_value("A witness")
    assert Permission.objects.count() == 1


def test_a_page_that_has_not_heard_of_a_mark_can_neither_lift_it_nor_download(opened, admin):
    entry, page = opened
    page.route("**/news/*", lambda route: route.abort())
    page.wait_for_event("requestfailed")
    states.verify(entry, admin, "manipulated")
    page.get_by_label("Let it go out anyway").check()
    page.get_by_role("button", name="Download with credit").click()
    expect(page.locator("body")).to_contain_text("it is now manipulated")
    page.get_by_label("Unchecked").check()
    page.get_by_role("button", name="Save verification").click()
    expect(page.locator(".toast")).to_contain_text("marked as manipulated in every story")
    assert Picture.objects.get().manipulated


def test_the_viewer_follows_a_merge_and_a_restored_picture_waits_behind_the_button(story, editor, admin, visit):
    kept, gone, aside = sorted(add_photos(story, [1, 2, 3]), key=lambda entry: entry.stack_id)
    decide(story, admin, "spam", [aside.pk])
    page = visit(editor, f"/stories/{story.pk}/?fold=none&picture={gone.pk}")
    expect(page.locator(".viewer")).to_be_visible()
    decide(story, admin, "merge", [kept.pk, gone.pk])
    expect(page.locator(".panel")).to_have_attribute("data-id", str(kept.pk))
    page.keyboard.press("Escape")
    decide(story, admin, "restore", [aside.pk])
    expect(page.get_by_role("button", name="1 new")).to_be_visible()


def test_failed_requests_never_leave_a_tile_picked(story, editor, visit):
    add_photos(story, [1])
    page = visit(editor, f"/stories/{story.pk}/")
    expect(page.locator(".grid.ready")).to_be_visible()
    page.route("**/decisions/", lambda route: route.abort())
    # All three are made before the first has failed.
    press = "key => document.body.dispatchEvent(new KeyboardEvent('keydown', { key, bubbles: true }))"
    page.evaluate(f"[...'pxp'].forEach({press})")
    expect(page.locator(".toast")).to_contain_text("cannot be reached")
    expect(page.locator(".tile")).to_have_attribute("data-status", "undecided")


def test_the_credit_follows_who_was_asked_and_a_reposter_gets_none(opened):
    _, page = opened
    page.get_by_label("Granted").check()
    credit = page.get_by_label("Credit", exact=True)
    for index, name in ((0, "witness"), (1, "doubter"), (2, "")):
        page.get_by_label("Who was asked").select_option(index=index)
        expect(credit).to_have_value(name)


def test_a_better_copy_is_offered_with_its_differences_and_can_be_marked(story, editor, visit):
    upload(story, {"small.jpg": photo(1, (330, 220))})
    decide(story, editor, "pick", [(entry := story.entries.get()).pk])
    page = visit(editor, f"/entries/{entry.pk}/")
    upload(story, {"large.jpg": doctored(1)})
    page.get_by_role("button", name="Show how it differs").click()
    expect(page.locator("#differences")).to_contain_text("They differ in 1 place")
    page.get_by_role("button", name="Mark the other as manipulated").click()
    expect(page.locator(".panel")).to_contain_text("A copy is manipulated")
    assert dict(Picture.objects.values_list("width", "manipulated")) == {330: False, 480: True}
