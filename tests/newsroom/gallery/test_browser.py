import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from playwright.sync_api import expect

from benchmarks.bigstory import fill
from newsroom.gallery.decisions import decide
from newsroom.models import Entry
from ranking.models import Picture
from tests.support.pictures import photo
from tests.support.pipeline import add_photos, entry_of, upload

THUMBNAIL = photo(0, (30, 20))
PLACES = "[...document.querySelectorAll('.tile')].map((tile) => [tile.offsetLeft, tile.offsetTop, tile.offsetWidth])"


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def ids(page):
    return [int(pk) for pk in page.locator(".tile").evaluate_all("(all) => all.map((tile) => tile.dataset.id)")]


def gallery(visit, editor, story, **options):
    return visit(editor, f"/stories/{story.pk}/?fold=none", **options)


@pytest.fixture
def long_story(transactional_db):
    story = fill(300)
    for picture in Picture.objects.all():
        default_storage.save(picture.path("thumbnail"), ContentFile(THUMBNAIL))
    return story


def test_choosing_by_keyboard(visit, editor, story):
    add_photos(story, [1, 2, 3])
    page = gallery(visit, editor, story)
    first, second, third = ids(page)

    press(page, "p", "ArrowRight", "x", "ArrowRight", "x", "u")
    expect(page.locator(".toast")).to_have_text("Undone: rejected")
    assert dict(story.entries.values_list("pk", "status")) == {first: "picked", second: "rejected", third: "undecided"}
    expect(page.locator(".tile[data-status=undecided]")).to_have_attribute("data-id", str(third))

    press(page, "n")
    page.keyboard.type("Spare for page two\n")
    expect(page.locator(".toast")).to_contain_text("Note added")
    press(page, "Shift+ArrowLeft", "2")
    expect(page.locator(".pane")).to_have_count(2)
    press(page, "z")
    assert page.evaluate("[...document.querySelectorAll('.canvas')].map((each) => each.offsetWidth)") == [480, 480]
    press(page, "Escape", "Escape")
    expect(page.locator(".panel")).to_contain_text("Spare for page two")

    press(page, "k", "e")  # ahead of the panel
    expect(page.locator("#earliest")).to_be_focused()

    press(page, "Escape", "g")
    expect(page.locator(".tile")).to_have_count(2)
    press(page, "u")
    expect(page.locator(".tile")).to_have_count(3)
    press(page, "?")
    expect(page.get_by_role("dialog", name="Keys")).to_be_visible()


def test_the_grid_scrolls_on_and_keeps_its_place(visit, editor, long_story):
    story = long_story
    page = gallery(visit, editor, story)
    before = page.evaluate(PLACES)[:50]
    while len(ids(page)) < 150:
        press(page, "ArrowDown")
    assert page.evaluate(PLACES)[:50] == before
    ranked = story.entries.filter(verdict="kept").exclude(status="rejected").order_by("-score")
    assert ids(page)[:150] == [entry.pk for entry in ranked[:150]]

    press(page, "ArrowDown")  # it may have been in the last row, which grew when the next page filled it
    top, current = page.evaluate("scrollY"), page.locator(".tile.current").get_attribute("data-id")
    press(page, "Enter")
    assert page.url.endswith(f"?fold=none&picture={current}")
    press(page, "Escape", "Enter")
    page.wait_for_url("**&picture=*")
    expect(page.locator(".viewer")).to_be_visible()
    press(page, "Escape")
    page.wait_for_url("**/?fold=none")
    expect(page.locator(f".tile[data-id='{current}'] .frame")).to_be_focused()
    assert page.evaluate("scrollY") == top > 0
    page.reload()
    expect(page.locator(".tile.current")).to_have_attribute("data-id", current)
    assert page.evaluate("scrollY") == top


def test_filters_and_folded_shots_have_addresses(visit, editor, long_story):
    story = long_story
    page = visit(editor, f"/stories/{story.pk}/")
    page.get_by_text("More filters").click()
    page.get_by_label("Orientation").select_option("portrait")
    page.wait_for_url("**/?orientation=portrait")
    assert ids(visit(editor, page.url))[:20] == ids(page)[:20]
    assert all(entry.height > entry.width for entry in Entry.objects.filter(pk__in=ids(page)))

    page.go_back()
    expect(page.get_by_label("Orientation")).to_have_value("")
    leader = Entry.objects.get(pk=page.locator(".tile:has(.shots)").first.get_attribute("data-id"))
    page.locator(".shots").first.click()
    shots = story.entries.filter(scene=leader.scene, verdict="kept").exclude(status="rejected")
    expect(page.locator(".unfolded")).to_have_count(shots.count())


def test_arrivals_wait_behind_a_button_and_a_top_one_notifies(visit, editor, admin, story):
    (old,) = add_photos(story, [1])
    page = gallery(visit, editor, story)
    page.evaluate("""() => {
      window.told = [];
      window.Notification = class { static permission = "granted"; static requestPermission = async () => "granted";
        constructor(title) { told.push(title); } };
    }""")
    page.get_by_role("button", name="Notify me").click()
    before = page.evaluate(PLACES)
    decide(story, admin, "pick", [old.pk])
    (new,) = add_photos(story, [2])
    Entry.objects.filter(pk=new.pk).update(score=0.99, news=True)

    expect(page.get_by_role("button", name="1 new")).to_be_visible()
    expect(page.locator(".tile")).to_have_attribute("data-status", "picked")
    while not page.evaluate("told"):
        page.wait_for_timeout(100)
    assert page.evaluate("told") == ["Top picture in Flood"]
    assert page.evaluate(PLACES) == before
    press(page, ".")
    expect(page.locator(".tile").first).to_have_attribute("data-id", str(new.pk))


def test_a_sensitive_picture_is_blurred_in_every_view_until_asked_for(visit, editor, story):
    upload(story, {"a.jpg": photo(1), "b.jpg": photo(1, (960, 640))})
    entry = entry_of(story, "a.jpg")
    for action in ("pick", "veil"):
        decide(story, editor, action, [entry.pk])
    blurred = "[...document.querySelectorAll('img[src*=pictures]')].map((i) => getComputedStyle(i).filter != 'none')"
    page = visit(editor, "/")
    for path in ("/", f"/stories/{story.pk}/shortlist/", f"/search/?like={entry.pk}", f"/entries/{entry.pk}/"):
        page.goto(path)
        assert all(page.evaluate(blurred)), path
    expect(page.locator(".viewer .reveal")).to_be_visible()
    assert set(page.evaluate(blurred)) == {True}
    press(page, "b")
    assert set(page.evaluate(blurred)) == {False}


def test_one_click_restores_and_a_failure_is_not_shown_as_done(visit, editor, story):
    upload(story, {"a.jpg": photo(1, (150, 100))})
    page = visit(editor, f"/stories/{story.pk}/aside/")
    page.context.set_offline(True)
    press(page, "p")
    expect(page.locator(".toast")).to_have_text("The server cannot be reached.")
    expect(page.locator(".tile")).to_have_attribute("data-status", "undecided")

    page.context.set_offline(False)
    page.locator(".tile").get_by_role("button", name="Restore").click()
    expect(page.locator(".tile")).to_contain_text("Restored")
    assert story.entries.get().verdict == "kept"


@pytest.mark.parametrize("scheme", ["light", pytest.param("dark", marks=pytest.mark.slow)])
@pytest.mark.parametrize("width", [390, pytest.param(1280, marks=pytest.mark.slow)])
def test_no_page_has_a_serious_accessibility_finding_or_runs_off_the_screen(visit, admin, story, scheme, width):
    posts = b"created_at,author,text,images\n2026-01-01T10:00Z,witness-1,RT @a This is fake,a.jpg|b.jpg\n"
    upload(story, {"a.jpg": photo(1), "b.jpg": photo(1, (960, 640)), "c.jpg": photo(2), "posts.csv": posts})
    upload(story, {"small.jpg": photo(3, (150, 100)), "broken.jpg": b"\xff\xd8\xff"})
    entry = entry_of(story, "a.jpg")
    for action in ("pick", "note", "veil"):
        decide(story, admin, action, [entry.pk], "A note")

    page = visit(admin, f"/stories/{story.pk}/", color_scheme=scheme, viewport={"width": width, "height": 800})
    linked = page.locator("nav a").evaluate_all("(links) => links.map((link) => link.pathname)")
    others = [f"/stories/{story.pk}/aside/refused/", f"/entries/{entry.pk}/", "/missing/"]
    states = [(path, []) for path in linked + others] + [(f"/stories/{story.pk}/", [key]) for key in "a?"]
    found = []
    for path, keys in states:
        page.goto(path)
        press(page, *keys)
        violations = Axe().run(page, options={"resultTypes": ["violations"]}).response["violations"]
        serious = [each for each in violations if each["impact"] in ("serious", "critical")]
        found += [(path, each["id"], each["nodes"][0]["html"]) for each in serious]
        if page.evaluate("document.documentElement.scrollWidth") > width:
            found.append((path, "wider than the screen"))
    assert found == []
