"""Drives the web editor in the system's browsers, for its benchmark and its tests."""

import base64
import os
import shutil
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Locator, Page, Playwright, ViewportSize

PATIENCE_MS = 180_000
SMALL: ViewportSize = {
    "width": 1100,
    "height": 560,
}  # the narrowest with both sidebars; without a GPU, each pixel costs
_PROGRAMS = {"chromium": ("chromium", "chromium-browser", "google-chrome"), "firefox": ("firefox-esr", "firefox")}
_CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
_FIREFOX_PREFERENCES: dict[str, Any] = {
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "ui.prefersReducedMotion": 1,
}
_DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of files) {
        dataTransfer.items.add(new File([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))], name));
    }
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


def launch(playwright: Playwright, name: str = "chromium", downloads: Path | None = None) -> Browser:
    """The program is that in CHROMIUM or FIREFOX, or else the one on the PATH."""
    program = os.environ.get(name.upper()) or next(filter(None, map(shutil.which, _PROGRAMS[name])), None)
    if not program:
        raise FileNotFoundError(f"{name} was not found. Install it, or name it in {name.upper()}.")
    if name == "chromium":
        return playwright.chromium.launch(executable_path=program, args=_CHROMIUM_FLAGS, downloads_path=downloads)
    # This channel speaks WebDriver BiDi, and so needs no Firefox of Playwright's own.
    return playwright.firefox.launch(
        channel="moz-firefox",
        executable_path=program,
        firefox_user_prefs=_FIREFOX_PREFERENCES,
        downloads_path=downloads,
    )


@contextmanager
def file_host(folder: Path) -> Iterator[tuple[str, list[str]]]:
    """A plain file server on loopback, with the site in a subfolder. Gives its address and the requests it gets."""
    requests: list[str] = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_: Any) -> None:
            requests.append(self.requestline)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=str(folder.parent))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{folder.name}/", requests
        finally:
            server.shutdown()


class Editor:
    """Each action waits until the page has done all that follows from it."""

    def __init__(self, page: Page) -> None:
        self.page = page
        page.set_default_timeout(PATIENCE_MS)

    def visit(self, url: str) -> "Editor":
        self.page.goto(url)
        return self.settle()

    def settle(self) -> "Editor":
        self.page.evaluate("new Promise((resolve) => setTimeout(resolve))")
        self.page.locator("[role=status][aria-busy=false]").wait_for()
        return self

    def start_drop(self, files: Mapping[str, bytes]) -> None:
        self.page.evaluate(_DROP, [(name, base64.b64encode(data).decode()) for name, data in files.items()])

    def drop(self, files: Mapping[str, bytes]) -> None:
        self.start_drop(files)
        self.settle()

    def button(self, name: str) -> Locator:
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, label: str) -> Locator:
        return self.page.locator(":is(input, select, textarea)").and_(self.page.get_by_label(label, exact=True))

    def click(self, name: str) -> None:
        self.button(name).click()
        self.settle()

    def tab(self, name: str) -> None:
        self.page.get_by_role("tab", name=name).click()

    def press(self, *keys: str) -> None:
        for key in keys:
            self.page.keyboard.press(key)
        self.settle()

    def set(self, label: str, value: str | float | bool) -> None:
        field = self.field(label)
        if isinstance(value, bool):
            field.set_checked(value)
        elif field.evaluate("field => field.tagName") == "SELECT":
            field.select_option(str(value))
        else:
            field.fill(str(value))
        field.blur()
        self.settle()

    def download(self, button: str = "Export") -> tuple[str, bytes]:
        with self.page.expect_download() as started:
            self.button(button).click()
        self.settle()
        return started.value.suggested_filename, Path(started.value.path()).read_bytes()

    def errors(self) -> list[str]:
        return self.page.get_by_role("alert").all_inner_texts()
