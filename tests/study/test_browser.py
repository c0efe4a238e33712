"""The study's page in Chromium: each interaction, with no console error and no request."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from study_support import SHIPPED_CONFIG, make_study_results, run_demo

from hdlss.study.report.claims import judge_claims
from hdlss.study.report.document import render_study_page

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 360, "height": 740}
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")


@pytest.fixture(scope="module")
def report(figures, tmp_path_factory):
    results = make_study_results(SHIPPED_CONFIG["run"], missing=["rnaseq"])
    file = tmp_path_factory.mktemp("page") / "report.html"
    file.write_text(render_study_page(results, judge_claims(results), figures), encoding="utf-8")
    assert file.stat().st_size < 10_000_000
    return file


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, report):
    page, console_messages, requests = browser.new_page(offline=True, viewport=LAPTOP), [], set()
    page.on("console", lambda message: console_messages.append(message.text))
    page.on("pageerror", lambda error: console_messages.append(error.message))
    page.on("request", lambda request: requests.add(request.url.partition("#")[0]))
    page.goto(report.as_uri())
    yield page
    page.close()
    assert not console_messages
    assert {url for url in requests if not url.startswith("data:")} == {report.as_uri()}


def read_explorer_dimension(page):
    """Assert that the label, slider and both charts agree, and return their dimension."""
    d = int(page.locator("#shown-dimension").inner_text().replace(",", ""))
    table = run_demo("piling")["explorer"]
    angles = re.findall(r"([\d.]+)° from Bayes", page.locator("#projections").text_content())
    assert angles == [f"{angle:.1f}" for angle in table["angle"][table["dimension"] == d]]
    slider, line = (
        page.locator(selector).bounding_box() for selector in ("#dimension", "#angles .now")
    )
    position = float(page.locator("#dimension").input_value())
    assert slider["x"] + 8 + position * (slider["width"] - 16) == pytest.approx(line["x"], abs=3)
    return d


def test_explorer_responds_to_keys_buttons_and_slider(page):
    slider = page.locator("#dimension")
    assert read_explorer_dimension(page) == 82
    for key, d in [("Home", 2), ("ArrowLeft", 2), ("ArrowRight", 3), ("End", 1000)]:
        slider.press(key)
        assert read_explorer_dimension(page) == d
    page.get_by_role("button", name="39").click()
    assert read_explorer_dimension(page) == 39
    slider.click()  # in the middle
    assert read_explorer_dimension(page) == pytest.approx((2 * 1000) ** 0.5, abs=1)


def test_explorer_is_consistent_after_back_navigation(page):
    page.locator("#dimension").press("End")
    page.goto("about:blank")
    page.go_back()
    assert read_explorer_dimension(page) in (82, 1000)


def test_failed_claim_links_navigate(page):
    item = page.locator("#failed li", has_text="tells colon from lung")
    item.get_by_text("Evidence and cause").click()
    cause = page.locator(":target .cause")
    expect(cause).to_be_in_viewport()
    expect(cause).to_contain_text("below 40%")
    cause.get_by_text("See Figure 7").click()
    expect(page.locator("#experiment-rnaseq img")).to_be_in_viewport()
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")


def test_contents_work_at_laptop_and_phone_width(page):
    contents = page.locator("#contents")
    contents.get_by_text("How to cite").click()
    expect(page.locator("#references h2")).to_be_in_viewport()
    expect(contents).to_be_in_viewport()

    page.set_viewport_size(PHONE)
    page.get_by_role("button", name="Contents").click()
    contents.get_by_text("Data piling").click()
    expect(page.locator("#experiment-piling h2")).to_be_in_viewport()
    expect(contents).to_be_hidden()
    assert read_explorer_dimension(page) == 82
    page.locator("summary").evaluate_all("all => all.forEach(summary => summary.click())")
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


@pytest.mark.parametrize(("media", "width"), [("screen", 360), ("print", 680)])
def test_figures_and_explorer_are_not_cropped(page, media, width):
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 900})
    page.wait_for_function("document.querySelector('#angles').viewBox.baseVal.width < innerWidth")
    cropped = page.evaluate("""[...document.querySelectorAll("figure img, figure svg *")]
        .filter(element => {
            const box = element.getBoundingClientRect();
            const frame = element.closest("figure").getBoundingClientRect();
            return box.left < frame.left || box.right > frame.right + 1;
        }).map(element => element.outerHTML.slice(0, 200))""")
    assert cropped == []
