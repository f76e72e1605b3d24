"""One picture from a post, through its witness, to every kind of destination."""

import re

from playwright.sync_api import expect

from newsroom.gallery.decisions import decide
from newsroom.pipeline import shortlist
from newsroom.sending import delivering
from newsroom.witnesses import answers
from tests.support.destinations import KINDS
from tests.support.pictures import photo
from tests.support.pipeline import add_photos, work
from tests.support.tagged import tagged, tags
from tests.support.trust import posted

PHONE = {"viewport": {"width": 390, "height": 750}, "is_mobile": True, "has_touch": True}


def press(page, key, toast=None):
    page.keyboard.press(key)
    if toast:
        expect(page.locator(".toast")).to_contain_text(toast)


def test_from_a_post_through_its_witness_to_a_cropped_captioned_file(visit, story, editor, destination):
    roots = {made.pk: root for made, root in map(destination, KINDS)}
    entry = posted(story)
    desk = visit(editor, f"/entries/{entry.pk}/")
    press(desk, "p", "Picked")
    press(desk, "q")
    link = re.search(r"http\S+", desk.get_by_label("A reply to send").input_value())[0]

    phone = visit(None, link, **PHONE)
    expect(phone.locator("img")).to_have_js_property("naturalWidth", 480)
    original = tagged(photo(1, (1440, 960)), "-GPSLatitude*=40.7", "-ImageDescription=OLYMPUS DIGITAL CAMERA")
    phone.get_by_label("The original").set_input_files({"name": "a.jpg", "mimeType": "image/jpeg", "buffer": original})
    typed = {"Where": "Hoboken", "When": "2012-10-29T19:45", "Name to credit": "Zoë", "Email": "zoe@example.org"}
    for label, text in typed.items():
        phone.get_by_label(label).fill(text)
    phone.get_by_label("I took this myself").tap()
    assert phone.evaluate("document.documentElement.scrollWidth") == 390
    phone.get_by_role("button", name="I agree").tap()
    code = phone.locator(".figure").inner_text()

    work()
    answers.compare_next()
    expect(desk.locator(".answer")).to_contain_text("is the same picture, and larger")
    expect(desk.locator(".answer")).to_contain_text(code)
    desk.get_by_role("button", name="It is the right person").dblclick()
    expect(desk.locator(".panel")).to_contain_text("The photographer’s original, 1,440 × 960")

    press(desk, "i")
    desk.keyboard.press("ControlOrMeta+a")
    desk.keyboard.type("A street in Hoboken floods.")
    press(desk, "Tab")
    desk.keyboard.type("Water between houses")
    press(desk, "Enter", "Caption saved")
    press(desk, "l")
    expect(desk.locator("#cropper .box")).to_be_focused()
    for key in ("4", "Shift+ArrowLeft", "ArrowDown"):
        press(desk, key)
    press(desk, "Enter", "Crop saved")
    expect(desk.locator(".panel")).to_contain_text("cropped to 945 × 945")

    for pk in roots:
        desk.get_by_label("Send to").select_option(str(pk))
        desk.locator(".viewer").focus()
        press(desk, "y")
        expect(desk.locator(".sends li")).to_have_count(list(roots).index(pk) + 1)
    delivering.deliver_next()
    expect(desk.locator(".sends .success")).to_have_count(4)

    (data,) = {file.read_bytes() for root in roots.values() for file in root.iterdir()}
    assert all(len(list(root.iterdir())) == 1 for root in roots.values())
    read = tags(data)
    assert (read["File:ImageWidth"], read["File:ImageHeight"]) == (945, 945)
    assert read["XMP:Description"] == read["IPTC:Caption-Abstract"] == "A street in Hoboken floods."
    assert (read["XMP:AltTextAccessibility"], read["IPTC:Sub-location"]) == ("Water between houses", "Hoboken")
    assert (read["IPTC:Credit"], read["XMP:DateCreated"]) == ("Zoë", "2012:10:29 19:45:00")
    assert not any(word in repr(read) for word in ("GPS", "OLYMPUS", "zoe@", "NOT CLEARED"))


def test_the_shortlist_is_ordered_captioned_and_sent_in_place(visit, story, editor, admin, destination):
    _, root = destination("folder")
    a, b, c = (entry.pk for entry in add_photos(story, [1, 2, 3]))
    decide(story, editor, "pick", [a, b, c])
    page = visit(editor, f"/stories/{story.pk}/shortlist/", viewport={"width": 1280, "height": 1300})

    def shows(*order):
        for place, pk in enumerate(order):
            expect(page.locator(".tile").nth(place)).to_have_attribute("data-id", str(pk))

    press(page, "]", "Moved")
    page.locator(".frame").last.drag_to(page.locator(".frame").first)
    shows(c, b, a)
    press(page, "i")
    page.keyboard.type("Unfinished ")
    expect(page.locator(".log")).to_be_visible()
    decide(story, admin, "move", [a], before=c)
    decide(story, admin, "note", [a, b, c], "Seen")
    shows(a, c, b)
    expect(page.locator(".remarks").first).to_contain_text("Seen")
    page.keyboard.type("words: ")
    press(page, "Escape", "Caption saved")
    assert shortlist.entries(story) == [a, c, b]

    press(page, "y")
    expect(page.locator(".outgoing")).to_contain_text("Unfinished words: Flood")
    for key in ("Space", "y"):
        press(page, key)
    expect(page.locator(".message")).to_have_text("Sending 3 pictures to FOLDER.")
    delivering.deliver_next()
    assert sorted(file.name for file in root.iterdir()) == [
        f"00{n}-flood-{pk}.jpg" for n, pk in enumerate([a, c, b], 1)
    ]
