"""Retake the screenshots of the reports. Run it in the directory of the tutorial's files."""

import shutil
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page, sync_playwright


def open_section(page: Page, file: str, section: str, height: int, width: int = 940) -> None:
    """Open `file` at the anchor `section`, in a viewport of `width` by `height` pixels."""
    page.set_viewport_size({"width": width, "height": height})
    page.goto(Path(file).absolute().as_uri() + section)
    page.wait_for_selector("body[data-ready]")
    page.add_style_tag(content="button.contents { display: none }")


def save_screenshot(page: Page, name: str) -> None:
    """Save the viewport of `page` as ``<name>.png`` beside this script."""
    image = Image.open(BytesIO(page.screenshot())).quantize(128, Image.Quantize.FASTOCTREE)
    image.save(Path(__file__).parent / f"{name}.png", optimize=True)


with sync_playwright() as driver:
    page = driver.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    open_section(page, "my_run/report.html", "", 1000, width=1200)
    save_screenshot(page, "report")
    open_section(page, "my_run/report.html", "#genes", 640)
    page.locator(".markers button.gene").first.click()
    save_screenshot(page, "report_genes")
    open_section(page, "my_panel/report.html", "#panel", 720)
    save_screenshot(page, "report_panel")
    open_section(page, "validation.html", "", 900)
    save_screenshot(page, "report_prediction")
