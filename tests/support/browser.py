import os
import shutil
from contextlib import contextmanager

from django.test import Client
from playwright.sync_api import expect, sync_playwright

# Playwright's own limits are too short for a busy machine, and a test that passes waits no longer for this.
PATIENCE_MS = 120_000
expect.set_options(timeout=PATIENCE_MS)


@contextmanager
def chromium():
    """The system's Chromium. Its headless shell opens a window for a sixth of the CPU time."""
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    path = os.environ.get("PHOTODESK_CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    assert path, "Chromium is not on the PATH: install it, or set PHOTODESK_CHROMIUM."
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=["--disable-quic", "--disable-gpu"])
        yield browser
        browser.close()


class Visitor:
    def __init__(self, browser, url):
        self.browser, self.url = browser, url
        self.contexts, self.faults = [], []

    def visit(self, user, path, **options):
        context = self.browser.new_context(base_url=self.url, **options)
        context.set_default_timeout(PATIENCE_MS)
        self.contexts.append(context)
        if user:
            client = Client()
            client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
            context.add_cookies([{"name": "sessionid", "value": client.cookies["sessionid"].value, "url": self.url}])
        page = context.new_page()
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and self.faults.append(line.text))
        page.goto(path)
        return page

    def close(self):
        for context in self.contexts:
            context.close()
