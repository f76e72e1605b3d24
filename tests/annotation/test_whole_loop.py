"""From an invite link to a re-ordered gallery, in a browser, against the real server and its Celery workers."""

import io
import re

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.browser import Visitor
from tests.support.crowd import sign_up
from tests.support.pictures import photo
from tests.support.servers import wait_for
from tests.support.site import PASSWORD

PICTURES = 50
# All that a simulated annotator knows is what the page shows: the picture's brightness.
LOOK = """() => {
  const picture = document.querySelector("#booth img");
  const canvas = new OffscreenCanvas(16, 16).getContext("2d");
  canvas.drawImage(picture, 0, 0, 16, 16);
  const greens = canvas.getImageData(0, 0, 16, 16).data.filter((_, place) => place % 4 === 1);
  return greens.reduce((sum, green) => sum + green, 0) / greens.length;
}"""


def write_photos(folder):
    """Every other one is dusk."""
    folder.mkdir()
    for seed in range(PICTURES):
        picture = Image.open(io.BytesIO(photo(seed)))
        picture.point(lambda value, seed=seed: value * (1 if seed % 2 else 0.55)).save(folder / f"{seed}.jpg")


def join(visitor, link, name):
    page = visitor.visit(None, link, viewport={"width": 900, "height": 600})
    page.locator("[name=username]").fill(name)
    page.locator("[name=password1]").fill(PASSWORD)
    page.locator("[name=password2]").fill(PASSWORD)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    return page


def likes(brightness, random):
    return brightness + random.normal(0, 22) < 115


def vote_through_the_api(client, random):
    while ballots := client.post("/api/voting/1/hand/", json={}).json()["ballots"]:
        for ballot in ballots:
            picture = Image.open(io.BytesIO(client.get(f"/api/ballots/{ballot['id']}/picture/").content))
            answer = "yes" if likes(np.asarray(picture)[..., 1].mean(), random) else "no"
            client.put(f"/api/ballots/{ballot['id']}/", json={"answer": answer}).raise_for_status()


def vote_for_dusk(site, page, random):
    """A few pictures in the browser, which takes no answer faster than a person could give it. Then the rest."""
    for _ in range(5):
        expect(page.get_by_role("button", name="Yes")).to_be_enabled()
        brightness = page.evaluate(LOOK)
        page.keyboard.press("y" if likes(brightness, random) else "n")
    expect(page.get_by_text("Your votes: 5")).to_be_visible()
    page.wait_for_function("() => !Object.keys(localStorage).some((key) => key.includes('.vote.'))")
    cookies = {cookie["name"]: cookie["value"] for cookie in page.context.cookies()}
    vote_through_the_api(site.client(cookies=cookies, headers={"X-CSRFToken": cookies["csrftoken"]}), random)


def gallery_order(page):
    return page.locator(".tile").evaluate_all("tiles => tiles.map(tile => tile.dataset.id)")


@pytest.mark.slow
def test_seven_simulated_annotators_teach_a_model_that_reorders_the_gallery(site, browser, tmp_path):
    write_photos(tmp_path / "Dusk")
    site.rank(tmp_path / "Dusk")
    entries = site.ask("answer = list(Arrival.objects.values_list('picture__copies__entry', 'name'))")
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

        vote_for_dusk(site, join(visitor, link, "first"), np.random.default_rng(1))
        for number, client in enumerate(sign_up(site, "annotator", 6), 2):
            vote_through_the_api(client, np.random.default_rng(number))

        admin.goto("/campaigns/1/")
        expect(admin.get_by_text(f"{PICTURES} of {PICTURES} pictures graded")).to_be_visible()
        admin.get_by_role("button", name="Retrain").click()
        admin.wait_for_url("**/models/1/")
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
