"""Helpers that read a page, with and without a browser."""

import base64
import csv
import gzip
import html
import io
import json
import re
from pathlib import Path

LAYOUTS = {"laptop": (1280, 720), "phone": (360, 740), "print": (670, 1000)}  # A4 within margins


def extract_text(page, section=None):
    """Extract the visible text of `page`, or of its `section`, without the figures."""
    if section:
        (page,) = re.findall(rf'<section id="{section}"[^>]*>(.*?)</section>', page, re.DOTALL)
    page = re.sub(r"<(script|style|svg)\b.*?</\1>", "", page, flags=re.DOTALL)
    page = re.sub(r"</?(a|strong|code|span)\b[^>]*>", "", page)
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


def assert_valid_page(page):
    """Assert that ids are unique, links resolve, and no value failed to format."""
    ids = re.findall(r' id="([^"]+)"', page)
    assert len(ids) == len(set(ids))
    links = re.findall(r'href="(?!data:|https://doi\.org/)([^"]*)"', page)
    assert set(links) <= {f"#{name}" for name in ids}
    assert not re.search(r"\b(nan|None|inf|Undefined)\b(?! of)", extract_text(page))
    assert not re.search(r"[a-z]{2}\.[A-Z][a-z]", extract_text(page))  # a space lost in a template


def decode_payload(text):
    return json.loads(gzip.decompress(base64.b64decode(text)))


def download_file(page, button):
    """Click `button`, and return the name and text of the downloaded file."""
    with page.expect_download() as saved:
        button.click()
    return saved.value.suggested_filename, Path(saved.value.path()).read_bytes().decode()


def parse_tsv(tsv):
    return list(csv.DictReader(io.StringIO(tsv, newline=""), delimiter="\t"))


def get_center(locator):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def decode_page(page):
    """Return `page` followed by the decoded text of all its payloads."""
    payloads = re.findall(r"H4sI[A-Za-z0-9+/=]+", page)
    return page + "".join(gzip.decompress(base64.b64decode(text)).decode() for text in payloads)


def set_layout(page, layout):
    """Switch the browser `page` to one of `LAYOUTS`, and return its width."""
    width, height = LAYOUTS[layout]
    page.set_viewport_size({"width": width, "height": height})
    page.emulate_media(media="print" if layout == "print" else "screen")
    page.evaluate(f"dispatchEvent(new Event('{'before' if layout == 'print' else 'after'}print'))")
    return width


def assert_layout_fits(page, layout):
    """Assert that nothing overflows in `layout`, that figures are legible, and print is static."""
    assert set_layout(page, layout) == page.evaluate("document.documentElement.scrollWidth")
    script = "texts => texts.map(t => parseFloat(t.style.fontSize) * t.getScreenCTM().a)"
    font_sizes = page.locator("section figure:visible text[transform*='rotate(-0']")
    assert min(font_sizes.evaluate_all(script), default=99) > 8
    if layout == "print":
        assert page.locator(".controls:visible, button.link:visible, nav:visible").count() == 0
