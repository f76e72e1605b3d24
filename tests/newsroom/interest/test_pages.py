from axe_playwright_python.sync_playwright import Axe
from django.core.files.storage import default_storage
from playwright.sync_api import expect

from tests.support.analytics import dark, illustrated, learn, zipped
from tests.support.pictures import photo


def file(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def serious_findings(page):
    return [
        found["id"] for found in Axe().run(page).response["violations"] if found["impact"] in ("serious", "critical")
    ]


def test_an_admin_uploads_an_export_and_compares_pictures(visit, admin):
    export, pictures = illustrated()
    page = visit(admin, "/publishers/")
    page.get_by_label("Analytics export").set_input_files(file("Courier.csv", export.replace(b"views", b"Leser")))
    page.get_by_label("ZIP of pictures").set_input_files(file("pictures.zip", zipped(pictures)))
    page.get_by_role("button", name="Preview columns").click()
    expect(page.get_by_label("Picture", exact=True)).to_have_value("image")
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_role("alert")).to_contain_text("no column for impressions")
    page.get_by_label("Impressions").select_option("Leser")
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("36 added")).to_be_visible()
    assert default_storage.listdir("analytics")[1] == []

    learn()
    expect(page.get_by_role("columnheader", name="Most readers")).to_be_visible()
    expect(page.locator(".examples img").first).to_be_visible()
    assert serious_findings(page) == []

    page.get_by_role("link", name="Compare pictures").click()
    page.wait_for_load_state()
    page.locator("#pictures").set_input_files([file("dark.jpg", dark(1)), file("bright.jpg", photo(0))])
    expect(page.locator(".candidates h2")).to_have_text(["1. bright.jpg", "2. dark.jpg"])
