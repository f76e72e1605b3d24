import pytest
from playwright.sync_api import expect

from annotation import campaigns
from annotation.models import Vote
from ranking.models import Picture
from tests.support.pipeline import add_photos
from tests.support.servers import wait_for
from tests.support.voting import campaign_of

BALLOT = "**/api/ballots/*/"


@pytest.fixture
def campaign(transactional_db, story):
    add_photos(story, range(3))
    return campaign_of(story, 3)


def press(page, key):
    """Answer the picture on screen, and return its ballot."""
    expect(page.get_by_role("button", name="Yes")).to_be_enabled()
    ballot = page.locator("#booth img").get_attribute("data-ballot")
    page.keyboard.press(key)
    return ballot


def saved(expected):
    def answers():
        return {str(token): answer for token, answer in Vote.objects.values_list("item__token", "answer")}

    wait_for(lambda: answers() == expected, seconds=30, what=f"the votes {expected}")


def test_one_key_votes_skips_or_undoes(campaign, annotator, visit):
    page = visit(annotator, "/")
    first, second = press(page, "y"), press(page, "y")
    page.keyboard.press("u")
    assert press(page, "n") == second
    saved({first: "yes", second: "no", press(page, "s"): "skip"})
    expect(page.get_by_text("Nothing is left for you")).to_be_visible()
    expect(page.get_by_text("Your votes: 2")).to_be_visible()


def test_a_vote_that_fails_to_save_is_shown_kept_and_sent_later(campaign, annotator, visit):
    page = visit(annotator, "/vote/")
    page.route(BALLOT, lambda route: route.fulfill(status=503))
    page.on("dialog", lambda dialog: dialog.accept())
    votes = {press(page, "y"): "yes", press(page, "n"): "no"}
    expect(page.get_by_text("2 not saved yet")).to_be_visible()
    page.reload()
    expect(page.get_by_text("2 not saved yet")).to_be_visible()
    page.unroute(BALLOT)
    expect(page.get_by_text("not saved yet")).to_be_hidden()
    saved(votes)

    campaigns.change(campaign, {"is_open": False})
    press(page, "y")
    expect(page.get_by_text("could not be counted. This campaign has been closed.")).to_be_visible()


def test_on_a_phone_a_sensitive_picture_is_blurred_until_asked_for(campaign, annotator, visit):
    Picture.objects.update(sensitive=True)
    page = visit(annotator, "/vote/", viewport={"width": 360, "height": 640}, has_touch=True, is_mobile=True)
    picture, yes = page.locator("#booth img"), page.get_by_role("button", name="Yes")
    assert "blur" in picture.evaluate("img => getComputedStyle(img).filter")
    expect(yes).to_be_disabled()
    expect(yes).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Show it").tap()
    expect(picture).to_have_css("filter", "none")
    ballot = picture.get_attribute("data-ballot")
    yes.tap()
    assert "blur" in picture.evaluate("img => getComputedStyle(img).filter")
    page.get_by_label("Leave out sensitive pictures").check()
    expect(page.get_by_text("Nothing is left for you")).to_be_visible()
    saved({ballot: "yes"})


def test_slips_cast_no_votes_and_troubles_are_told_truly(campaign, story, annotator, visit):
    page = visit(annotator, "/vote/", viewport={"width": 390, "height": 700})
    yes, count = page.get_by_role("button", name="Yes"), page.locator("[data-part=count]")
    yes.dblclick()
    expect(yes).to_be_enabled()
    page.keyboard.down("Enter")
    expect(yes).to_be_enabled()
    page.keyboard.down("Enter")  # as a held key repeats
    page.keyboard.up("Enter")
    wait_for(lambda: Vote.objects.count() == 2)
    expect(count).to_have_text("2")

    campaigns.change(campaign, {"is_open": False})
    page.keyboard.press("u")
    expect(page.get_by_text("could not be taken back, and stands")).to_be_visible()
    expect(count).to_have_text("2")

    other = campaign_of(story, 3, question="Is it sharp?")
    page.goto("/vote/")
    expect(yes).to_be_enabled()
    page.context.set_offline(True)
    page.keyboard.type("yy")
    banner = page.get_by_text("1 not saved yet")
    expect(banner).to_be_visible()
    frame = page.locator(".frame").bounding_box()
    assert banner.bounding_box()["y"] >= frame["y"] + frame["height"]
    campaigns.delete(other)
    page.context.set_offline(False)
    expect(page.get_by_text("This campaign has been deleted.")).to_be_visible()
    expect(page.get_by_text("Trying again")).to_be_hidden()
