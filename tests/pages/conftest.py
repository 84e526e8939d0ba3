"""One Chromium for all the tests, and windows in it that tolerate no error."""

import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from support.pages import PASSWORD

PATIENCE_MS = 120_000


@pytest.fixture(scope="session")
def chromium():
    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def browse(chromium, lab):
    """Opens a window, signed in as a person if one is given. Its `audit()` checks the page.

    The test fails if a window logs an error, or asks for anything that is not the lab's.
    """
    faults, contexts = [], []

    def audit(page):
        found = Axe().run(page).response["violations"]
        serious = [one for one in found if one["impact"] in ("serious", "critical")]
        assert [(one["id"], one["nodes"][0]["html"]) for one in serious] == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    def window(person=None, width=1280, **options):
        contexts.append(chromium.new_context(viewport={"width": width, "height": 800}, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda said: said.type == "error" and faults.append(said.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda asked: asked.url.startswith(lab.url) or faults.append(asked.url))
        page.audit = lambda: audit(page)
        if person:
            page.goto(person.user["link"])
            page.get_by_label("password").fill(PASSWORD)
            page.get_by_role("button", name="Sign in").click()
            page.get_by_role("navigation", name="Main").wait_for()
        return page

    yield window
    seen = list(faults)
    for context in contexts:
        context.close()
    assert seen == []
