"""Tests of the built site, in real browsers. `make editor` builds it."""

import pytest
from kinetiq_backend.editor.site import site_folder
from playwright.sync_api import sync_playwright

from benchmarks.browsing import SMALL, Editor, file_host, launch


@pytest.fixture(scope="module")
def playwright():
    """For a module only, since it keeps an event loop running in this thread."""
    with sync_playwright() as running:
        yield running


@pytest.fixture(scope="module")
def chromium(playwright):
    """Reduced motion keeps clips from playing by themselves, which is slow without a GPU."""
    with launch(playwright) as browser:
        yield browser.new_context(viewport=SMALL, reduced_motion="reduce")


@pytest.fixture(scope="module")
def site():
    with file_host(site_folder()) as hosted:
        yield hosted


@pytest.fixture(scope="module")
def open_page(chromium, site):
    return Editor(chromium.new_page()).visit(site[0])


@pytest.fixture
def editor(open_page):
    """The module's page with no work in it, which saves starting the engine for each test."""
    faults = []
    open_page.page.on("pageerror", lambda error: faults.append(error))
    yield open_page
    while open_page.button("Undo").is_enabled():
        open_page.button("Undo").dispatch_event("click")
    open_page.settle()
    open_page.button("Dismiss").evaluate_all("buttons => buttons.forEach((button) => button.click())")
    open_page.set("Export format", "gltf")
    assert not faults
