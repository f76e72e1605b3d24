import pytest
from playwright.sync_api import expect

from newsroom.models.operations import Process
from tests.support.pipeline import add_photos, deepen

PLACES = "tiles => tiles.map(tile => [tile.dataset.id, tile.offsetLeft, tile.offsetTop])"


@pytest.mark.slow
def test_deep_scores_arrive_in_place_and_the_editor_sorts_by_them(visit, story, editor):
    add_photos(story, range(1, 7))
    page = visit(editor, f"{story.get_absolute_url()}?fold=none")
    count, tiles = page.locator(".count"), page.locator(".tile")
    expect(count).to_contain_text("The deep analysis is not running")
    Process.objects.create(name="worker", tesseract=True, deep_model=0.4)
    expect(count).to_have_text("6 pictures. 6 provisional (~), until the deep model has downloaded (40%).")
    before = tiles.evaluate_all(PLACES)

    deepen()
    expect(count).to_have_text("6 pictures.")
    expect(page.locator(".score.provisional")).to_have_count(0)
    assert tiles.evaluate_all(PLACES) == before

    button = page.get_by_role("button", name="New order")
    button.click()
    expect(button).to_be_hidden()
    order = [int(place[0]) for place in tiles.evaluate_all(PLACES)]
    assert order == list(story.entries.order_by("-score").values_list("pk", flat=True))
    assert order != [int(place[0]) for place in before]
