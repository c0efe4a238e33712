"""The interactions on the page of an analysis, with names that look like code."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from analysis_support import FAST_METHODS, simulate_log_values
from report_support import (
    LAYOUTS,
    assert_layout_fits,
    download_file,
    get_center,
    parse_tsv,
    set_layout,
)

from hdlss import analyze
from hdlss.analysis.setup import compute_log_values
from hdlss.report.analysis import genes as gene_module
from hdlss.report.style import CLASS_COLORS

pytestmark = pytest.mark.slow

SCRIPT = "</script><img src=x onerror=alert(1)>"
CLASSES = ["$(x) $y$", "<b>&amp;", "=1+1"]
GENES = [SCRIPT, '@cmd "x"', "__proto__", *(f"g{j}" for j in range(3, 120))]
SAMPLES = [SCRIPT, "-2+3", *(f"s{i}" for i in range(2, 36))]
Y = np.arange(36) % 3
SHEET = pd.DataFrame({"<i>ward": np.where(np.arange(36) < 18, "<u>north", "south")}, SAMPLES)
SHEET["age"] = [np.nan, *range(21, 56)]
GENES_WITH_VALUES = 60  # the others open as box plots


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    values = simulate_log_values(Y, shift=3)
    values[5, 1] = np.nan
    directory = tmp_path_factory.mktemp("inputs")
    (directory / "published.txt").write_text("g3\ng4\ng8\ng50\n")
    gene_sets = [["<b>set", "", *GENES[3:15]], ["other", "", *GENES[40:60]]]
    (directory / "sets.gmt").write_text("".join("\t".join(row) + "\n" for row in gene_sets))
    return analyze(
        pd.DataFrame(values, SAMPLES, GENES),
        [CLASSES[k] for k in Y],
        samples=SHEET,
        methods=FAST_METHODS,
        repeats=2,
        cores=1,
        keep=GENES[:3],
        report_columns=["age"],
        subgroups=["<i>ward"],
        learning_curve=True,
        signature=[directory / "published.txt"],
        gene_sets=directory / "sets.gmt",
    )


@pytest.fixture(scope="module")
def output_directory(result, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(gene_module, "MAX_GENES_WITH_VALUES", GENES_WITH_VALUES)
        result.save(directory := tmp_path_factory.mktemp("report"))
    return directory


@pytest.fixture(scope="module")
def loaded_page(visit, output_directory):
    return visit(output_directory / "report.html")


@pytest.fixture
def page(loaded_page):
    """The one loaded page, on a laptop and with empty searches."""
    set_layout(loaded_page, "laptop")
    for field in loaded_page.locator("input").all():
        field.fill("")
    return loaded_page


def list_drawn_samples(result):
    dataset = result.state.cohort
    return [dataset.samples[i] for i in np.argsort(dataset.y, kind="stable")]


def read_names(table):
    return table.locator("tbody td:first-child").all_inner_texts()


def read_axis(dialog, positions):
    """Convert x `positions` in the gene's figure to values. Also return the axis's resolution."""
    labels = dialog.locator(".tick text")
    ticks = [float(text.replace("−", "-")) for text in labels.all_text_contents()]
    return np.interp(positions, read_x(labels), ticks, right=np.nan), np.ptp(ticks) / 220


def read_x(locator):
    return locator.evaluate_all("elements => elements.map(e => +e.getAttribute('x'))")


def open_gene(page, gene):
    page.locator("#gene-table input").fill(gene)
    page.locator("#gene-table button.gene").first.click()
    assert page.locator("dialog .title text").text_content() == gene
    return page.locator("dialog")


def test_names_stay_text(page):
    assert page.locator("img, b, i, u").count() == 0
    assert all(name in page.locator("h1").inner_text() for name in CLASSES)
    assert page.locator("#figure-principal_components .legend text").all_text_contents() == CLASSES


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_section_fits_layout(page, layout):
    assert_layout_fits(page, layout)
    for section in ("usefulness", "subgroups", "signatures", "learning_curve"):
        assert page.locator(f"#{section} figure svg").is_visible()
    assert read_names(page.locator("#gene-set-table"))[0] == "<b>set"
    page.evaluate("scrollTo(0, 0)")
    box = page.locator(".key-figure").bounding_box()
    assert box["y"] + box["height"] < page.viewport_size["height"]


def test_print_has_all_rows_or_states_the_cut(page):
    set_layout(page, "print")
    assert len(read_names(page.locator("#sample-table"))) == 36
    assert "rows" not in page.locator("#sample-table .in-print").inner_text()
    note = page.locator("#gene-table .in-print").inner_text()
    assert "40 of the 120 rows." in note and note.endswith("p_value.")


def test_phone_has_contents_tooltips_and_fixed_first_column(page, result):
    set_layout(page, "phone")
    page.get_by_role("button", name="Contents").tap()
    page.locator("#contents").get_by_text("All samples").click()
    assert abs(page.locator("#samples h2").bounding_box()["y"]) < 60

    cell = page.locator("#sample-table tbody td").first
    left = cell.bounding_box()["x"]
    assert page.locator("#sample-table .scroll").evaluate("e => (e.scrollLeft = 150, e.scrollLeft)")
    assert cell.bounding_box()["x"] == left

    page.touchscreen.tap(*get_center(page.locator("#figure-scores .points use").last))
    tooltip = page.locator("#figure-scores .tip").inner_text()
    assert tooltip.startswith(f"{list_drawn_samples(result)[-1]}\n")


def test_hover_shows_tooltip(page, result):
    samples = list_drawn_samples(result)
    for name in ("principal_components", "scores", "technical"):
        figure = page.locator(f"#figure-{name}")
        for sample in (SCRIPT, "s7"):
            page.mouse.move(*get_center(figure.locator(".points use").nth(samples.index(sample))))
            label = CLASSES[SAMPLES.index(sample) % 3]
            assert figure.locator(".tip").inner_text() == f"{sample}\nclass: {label}"
        page.mouse.move(0, 0)
        assert figure.locator(".tip").is_hidden()


def test_map_recolors_by_column(page, result):
    def get_fill_colors():
        return page.locator("#map .points use").evaluate_all("e => e.map(m => m.style.fill)")

    samples, by_class = list_drawn_samples(result), get_fill_colors()
    page.select_option("#colour-by", label="<i>ward")
    north, south = ("rgb({}, {}, {})".format(*bytes.fromhex(c[1:])) for c in CLASS_COLORS[:2])
    assert get_fill_colors() == 2 * [north if SAMPLES.index(s) < 18 else south for s in samples]
    assert page.locator("#colour-key > span").all_inner_texts() == ["<u>north", "south"]

    page.select_option("#colour-by", label="age")
    key = page.locator("#colour-key > span").all_inner_texts()
    assert key[0].startswith("21 to ") and key[-2].endswith(" to 55") and key[-1] == "missing"
    page.select_option("#colour-by", index=0)
    assert get_fill_colors() == by_class and not page.locator("#colour-key").inner_text()


def test_search_takes_one_term_or_a_list(page):
    table = page.locator("#gene-table")
    table.locator("input").fill(" G11 ")
    names = read_names(table)
    assert names[0] == "g11" and sorted(names[1:]) == [f"g{j}" for j in range(110, 120)]
    table.locator("input").fill("g11, G5;absent g100")
    assert sorted(read_names(table)) == ["g100", "g11", "g5"]
    assert table.locator("output").inner_text().endswith("Not found: absent.")
    table.locator("input").fill('@cmd "x"')
    assert read_names(table) == ['@cmd "x"']
    table.locator("input").fill("(.*")
    assert table.locator("output").inner_text() == "Nothing matches."


def test_gene_dialog_shows_values(page, result):
    dataset = result.state.cohort
    for gene in GENES[:3]:
        dialog = open_gene(page, gene)
        values = compute_log_values(dataset)[:, dataset.genes.index(gene)]
        shown, step = read_axis(dialog, read_x(dialog.locator(".points use")))
        np.testing.assert_allclose(shown, values[np.argsort(dataset.y, kind="stable")], atol=step)
        medians = [np.nanmedian(values[dataset.y == k]) for k in range(3)]
        shown, _ = read_axis(dialog, read_x(dialog.locator(".medians use")))
        np.testing.assert_allclose(shown, medians, atol=step)
        svg = download_file(page, dialog.get_by_text("Save as SVG"))[1]
        assert gene in ElementTree.fromstring(svg).itertext()
        dialog.get_by_text("Close").click()


def test_last_gene_opens_as_box_plot(page, result):
    dataset, gene = result.state.cohort, result.genes.gene.iloc[-1]
    dialog = open_gene(page, gene)
    values = compute_log_values(dataset)[:, dataset.genes.index(gene)]
    script = "boxes => boxes.map(box => box.getBBox()).map(b => [b.x + .01, b.x + b.width - .01])"
    ranges, step = read_axis(dialog, dialog.locator(".box").evaluate_all(script))
    expected = [np.quantile(values[dataset.y == k], [0, 1]) for k in range(3)]
    np.testing.assert_allclose(ranges, expected, atol=step)
    assert dialog.locator(".points:visible").count() == 0
    page.mouse.click(5, 5)
    assert dialog.is_hidden()


def test_every_figure_saves_as_svg(page):
    for figure in page.locator("section figure:visible").all():
        name, svg = download_file(page, figure.get_by_text("Save as SVG"))
        assert f"figure-{name}" == f"{figure.get_attribute('id')}.svg"
        assert ElementTree.fromstring(svg).tag == "{http://www.w3.org/2000/svg}svg"


def test_methods_text_is_copied(page):
    page.get_by_text("Copy the text").click()
    assert page.locator("#paper output").inner_text() == "Copied."
    copied = page.evaluate("getSelection().toString()")
    assert copied.startswith("Data. We ") and "References" in copied and "TRIPOD" not in copied


def test_downloaded_tables_match_files(page, output_directory):
    buttons = {
        name: f"[data-table={name}-data]" for name in ("summary", "subgroups", "predictions")
    }
    for name, button in (buttons | {"genes": "#gene-table .save"}).items():
        saved = parse_tsv(download_file(page, page.locator(button))[1])
        written = parse_tsv((output_directory / f"{name}.tsv").read_text("utf-8"))
        assert len(saved[0]) > 6
        for actual, expected in zip(saved, written, strict=True):
            for column, cell in actual.items():
                if cell != expected[column]:
                    assert float(cell) == pytest.approx(float(expected[column]), 1e-3)
    page.locator("#sample-table input").fill("-2+")
    name, text = download_file(page, page.locator("#sample-table .save"))
    assert name == "samples.tsv" and [row["sample"] for row in parse_tsv(text)] == ["'-2+3"]


def test_sorting_and_paging(page, result):
    table, effects = page.locator("#gene-table"), result.genes.set_index("gene").effect_size
    table.get_by_role("button", name="effect_size").click()
    assert effects[read_names(table)].tolist() == pytest.approx(sorted(effects)[:-13:-1], 1e-3)
    table.get_by_role("button", name="effect_size").click()
    table.get_by_text("Next").click()
    assert effects[read_names(table)].tolist() == pytest.approx(sorted(effects)[12:24], 1e-3)
    assert table.locator("output").inner_text() == "13–24 of 120"

    table = page.locator("#sample-table")
    table.get_by_role("button", name="sample").click()
    assert read_names(table)[2:] == SAMPLES[2:12]  # s10 comes after s9


def test_page_works_in_notebook_frame(visit, result, output_directory, tmp_path):
    file = tmp_path / "notebook.html"
    file.write_text(f"<meta charset=utf-8>{result._repr_html_()}", "utf-8")
    frame = visit(file).frames[-1]
    frame.locator("a.term").first.click()
    assert frame.url == "about:srcdoc#term-balanced-error"
    assert frame.locator("#gene-table tbody tr").count() == 12
