import shutil

import pytest


@pytest.fixture(scope="module")
def visit():
    """Open a file offline. The module fails on any console message, dialog or request."""
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on the PATH")
    errors, requests, files = [], [], []

    def open_page(file):
        page = browser.new_page(offline=True, has_touch=True)
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error.message))
        page.on("dialog", lambda dialog: (errors.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: requests.append(request.url))
        files.append(file.as_uri())
        page.goto(file.as_uri())
        if "<script" in file.read_text("utf-8") or len(page.frames) > 1:
            page.frames[-1].wait_for_selector("body[data-ready]")
        return page

    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        yield open_page
    assert not errors
    assert [url for url in requests if not url.startswith("data:")] == files
