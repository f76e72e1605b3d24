"""From an invite link to a re-ordered gallery, in a browser, against the real server and its Celery workers."""

import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.browser import Visitor
from tests.support.pipeline import photo
from tests.support.servers import wait_for
from tests.support.site import PASSWORD

PICTURES = 50
RESTORE_ALL = "from tests.support.pipeline import keep_all; keep_all(Story.objects.get())"
# All that a simulated annotator knows is what the page shows: the picture's brightness, or null when none is left.
LOOK = """() => {
  const picture = document.querySelector("#booth img");
  if (!picture) return document.querySelector("#booth").innerText.includes("Thank you") && { brightness: null };
  const canvas = new OffscreenCanvas(16, 16).getContext("2d");
  canvas.drawImage(picture, 0, 0, 16, 16);
  const greens = canvas.getImageData(0, 0, 16, 16).data.filter((_, place) => place % 4 === 1);
  return { brightness: greens.reduce((sum, green) => sum + green, 0) / greens.length };
}"""


def write_photos(folder):
    """Every other one is dusk."""
    folder.mkdir()
    for seed in range(PICTURES):
        picture = Image.open(io.BytesIO(photo(seed)))
        picture.point(lambda value, seed=seed: value * (1 if seed % 2 else 0.55)).save(folder / f"{seed}.jpg")


def join(visitor, link, name):
    page = visitor.visit(None, link, viewport={"width": 900, "height": 600})
    page.context.set_default_timeout(90_000)
    page.locator("[name=username]").fill(name)
    page.locator("[name=password1]").fill(PASSWORD)
    page.locator("[name=password2]").fill(PASSWORD)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    return page


def vote_for_dusk(page, random):
    while (brightness := page.wait_for_function(LOOK, polling=20).json_value()["brightness"]) is not None:
        page.keyboard.press("y" if brightness + random.normal(0, 22) < 98 else "n")


def gallery_order(page):
    return page.locator(".tile").evaluate_all("tiles => tiles.map(tile => tile.dataset.id)")


@pytest.mark.one_set_up
def test_seven_simulated_annotators_teach_a_model_that_reorders_the_gallery(site, browser, tmp_path):
    write_photos(tmp_path / "Dusk")
    site.rank(tmp_path / "Dusk")
    names = "list(Arrival.objects.values_list('picture__copies__entry', 'name'))"
    entries = site.ask(f"{RESTORE_ALL}\nanswer = {names}")
    dusk = {str(entry) for entry, name in entries if int(re.search(r"(\d+)\.jpg", name)[1]) % 2 == 0}
    site.start()
    visitor = Visitor(browser, site.url)
    try:
        gallery = join(visitor, site.link, "admin")
        gallery.goto("/stories/1/?fold=none")  # made-up pictures all pass for one scene
        before = gallery_order(gallery)
        admin = gallery.context.new_page()
        admin.goto("/campaigns/new/")
        admin.get_by_label("Name").fill("Dusk")
        admin.get_by_label("Dusk").check()
        admin.get_by_role("button", name="Start the campaign").click()
        admin.get_by_role("button", name="Invite annotators").click()
        link = admin.locator("#link").input_value()

        for number in range(1, 8):
            page = join(visitor, link, f"annotator-{number}")
            vote_for_dusk(page, np.random.default_rng(number))
            page.close()

        admin.goto("/campaigns/1/")
        expect(admin.get_by_text(f"{PICTURES} of {PICTURES} pictures graded")).to_be_visible()
        admin.get_by_role("button", name="Retrain").click()
        admin.wait_for_url("**/models/1/", timeout=120_000)
        admin.get_by_role("button", name="Make live").click()
        expect(admin.get_by_text("Version 1 is live")).to_be_visible()
        wait_for(lambda: "being rescored" not in admin.request.get("/models/").text(), every=0.3)

        assert gallery_order(gallery) == before
        gallery.reload()
        after = gallery_order(gallery)
        assert len(dusk & set(before[:20])) < 15 and len(dusk & set(after[:20])) >= 18
    finally:
        visitor.close()
    assert not visitor.faults
