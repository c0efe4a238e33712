"""The text of the page of an analysis, and its figure files."""

import re
from dataclasses import replace

import numpy as np
import pytest
from analysis_support import build_raw_dataset, run_analysis, simulate_counts, simulate_log_values
from matplotlib.figure import Figure
from report_support import assert_valid_page, decode_page, decode_payload, extract_text

from hdlss.analysis.files import FIGURES, FILES, list_result_files
from hdlss.analysis.tables import build_tables
from hdlss.errors import InputError
from hdlss.report.analysis.page import AnalysisReport
from hdlss.report.prediction.page import PredictionReport
from hdlss.utils.text_format import format_percent

Y = np.arange(40) % 2


def render_page(result, **source):
    page = AnalysisReport(result.state, result.verdict, build_tables(result.state), source).html
    assert_valid_page(page)
    return page


def test_page_matches_tables():
    result = run_analysis(build_raw_dataset(simulate_log_values(Y, shift=0.9), Y), repeats=3)
    page, table = render_page(result, matrix="/home/me/m.csv"), result.predictions
    first = extract_text(page, "verdict")
    assert f"{format_percent(result.summary.balanced_error[0])} balanced error" in first
    assert f"On average {40 - table.missed.sum():.0f} of the 40 samples" in first
    assert "m.csv" in page and "/home/me" not in page

    assert "--panel" in extract_text(page, "genes") and "hdlss predict" in extract_text(
        page, "model"
    )


def test_list_table_and_plot_agree_on_misclassified_samples():
    result = run_analysis(build_raw_dataset(simulate_log_values(Y, shift=0.9), Y), repeats=3)
    page, table = render_page(result), result.predictions
    is_wrong = table.predicted.isin(["A", "B"]) & (table.predicted != table.label)
    assert 0 < is_wrong.sum() < (table.missed > 0).sum()
    listed = re.findall(r"(s\d{3}) \w \w \d of 3", extract_text(page, "errors"))
    assert sorted(listed) == table["sample"][is_wrong].tolist()
    (circled,) = (line for line in result.plot_scores().axes[0].lines if line.get_mfc() == "none")
    expected = np.log(table.p_B / table.p_A)[is_wrong]
    np.testing.assert_allclose(circled.get_xdata(), expected, rtol=1e-6)


def test_page_holds_only_used_or_requested_columns():
    sheet = {
        "patient_name": [f"Surname{i}x" for i in range(40)],
        "date_of_birth": [f"19{40 + i}-03-{1 + i % 28:02}" for i in range(40)],
        "ward": [f"Ward{i // 2 % 3}x" for i in range(40)],
    }
    subjects = [f"MRN77{i % 20:04}" for i in range(40)]
    data = replace(build_raw_dataset(simulate_log_values(Y), Y, group=subjects), sheet=sheet)
    page = decode_page(render_page(run_analysis(data)))
    assert not [cell for cells in [*sheet.values(), subjects] for cell in cells if cell in page]
    for option in ("report_columns", "covariates"):
        page = decode_page(render_page(run_analysis(data, **{option: ["ward"]})))
        assert "Ward2x" in page and "Surname1x" not in page


def test_batches_get_a_table_by_class():
    batches = np.repeat(["x", "y"], [15, 25])
    page = render_page(run_analysis(build_raw_dataset(simulate_log_values(Y), Y, batch=batches)))
    assert "A B x 8 7 y 12 13" in extract_text(page, "confounding")
    assert re.search(r"x 15 [\d.]+%", extract_text(page, "subgroups"))


def test_both_pages_give_the_figure_on_a_new_batch_if_it_is_worse():
    y, batches = np.arange(60) % 2, np.arange(60) // 20
    values = simulate_log_values(y, shift=0) + 3 * y[:, None] * (
        np.arange(120) // 4 == batches[:, None]
    )
    data = build_raw_dataset(values, y, batch=batches)
    result = run_analysis(data)
    interval, basis = result.verdict.key_figure
    assert basis == "a new batch" and interval.value > result.summary.balanced_error[0]
    error = format_percent(interval.value)
    assert f"{error} balanced error on a new batch" in extract_text(render_page(result), "verdict")
    prediction = result.model.classify(values[:1], data.genes, ["new"])
    report = PredictionReport(prediction, prediction.build_columns(), None, [], {"model": "m"})
    (page,) = report.render_sample_pages()
    assert f"new batch, the expected balanced error is {error}" in page


def test_marker_tables_show_direction():
    y = np.arange(45) % 3
    values = simulate_log_values(y, shift=3)
    classes = re.split(
        r"[ABC] \d+ of \d+ features",
        extract_text(render_page(run_analysis(build_raw_dataset(values, y))), "genes"),
    )
    for k, text in enumerate(classes[1:]):
        assert all(f"g{j:05} ▲ " in text for j in range(4 * k, 4 * k + 4))
    assert len(classes) == 4


def test_page_warns_without_signal():
    entries = {"sparse_dwd": {"grid": [2], "units": "relative"}}  # a model without genes
    page = render_page(run_analysis(build_raw_dataset(simulate_log_values(Y, shift=0), Y), entries))
    assert "Do not use the model" in extract_text(page, "verdict")
    assert "Do not interpret" in extract_text(page, "genes")
    assert "hdlss predict" not in extract_text(page)


def test_methods_text_has_warnings_and_references():
    split = np.where(np.arange(40) < 10, "test", "train")
    values = simulate_counts(Y, genes=200)
    values[0] = values[20] + 1
    data = build_raw_dataset(values, Y, batch=Y ^ (np.arange(40) > 36), split=split)
    data.columns["label"][39] = ""
    result = run_analysis(data, {"svm": {}})
    page = render_page(result)
    paragraph, references = extract_text(page, "paper").split(" References ")
    assert len(result.verdict.warnings) > 1
    assert all(r.text in extract_text(page, "verdict") for r in result.verdict.warnings)
    assert result.verdict.headline in paragraph
    for words in ("excluded 1 sample without an outcome", "9 test samples", "pseudocount"):
        assert words in paragraph
    assert not re.search(r"--|`|\bgenes?\b", paragraph)
    sentences = paragraph.split(". ")
    assert len(sentences) == len(set(sentences))
    cited = set(re.findall(r"([A-Z]\w+)(?: and \w+| et al\.)? (\d{4})[;)]", paragraph))
    assert cited == set(
        re.findall(r"(?:^|\d\S*\.? )([A-Z]\w+) [A-Z]+[^()]*\((\d{4})\)", references)
    )
    assert ("Cortes", "1995") in cited and "DWD" not in paragraph


def test_tripod_items_are_listed_once_by_what_the_run_covers():
    def list_items(**options):
        text = extract_text(
            render_page(run_analysis(build_raw_dataset(simulate_log_values(Y), Y), **options)),
            "paper",
        )
        parts = re.split(r"Covered by the text|Begun by the text|Left to you:", text)[1:]
        return [re.findall(r"\b(\d+[a-g]?) \(", part) for part in parts]

    covered, partial, remaining = list_items()
    assert len({*covered, *partial, *remaining}) == len(covered + partial + remaining) == 52
    assert {"7", "12c", "13", "23a"} <= set(covered) and {"10", "17", "23b"} <= set(remaining)
    assert "10" in list_items(learning_curve=True)[1]


def test_each_figure_is_a_method_of_the_result():
    result = run_analysis(build_raw_dataset(simulate_log_values(Y), Y))
    assert all(hasattr(result, f"plot_{name}") for name in FIGURES)
    figure = result.plot_roc()
    assert isinstance(figure, Figure) and figure is not result.plot_roc()
    assert f"AUC {result.summary.auc[0]:.3f}" in figure._repr_svg_()
    with pytest.raises(InputError, match="kaplan_meier"):
        result.plot_kaplan_meier()


def test_a_class_without_test_samples_is_named():
    y = np.arange(48) % 3
    split = np.where((np.arange(48) < 9) & (y < 2), "test", "train")
    page = render_page(run_analysis(build_raw_dataset(simulate_log_values(y), y, split=split)))
    assert "They include no C." in extract_text(page, "verdict")
    assert "included no C" in extract_text(page, "paper")


def test_panel_section():
    result = run_analysis(build_raw_dataset(simulate_counts(Y, genes=200), Y), panel=3)
    page = render_page(result)
    section = extract_text(page, "panel")
    assert "The panel has 3 features" in section and all(g in section for g in result.panel.gene)
    assert "forward selection" in extract_text(page, "paper") and 'id="figure-panel_curve"' in page


def test_covariate_and_threshold_sections():
    data = replace(
        build_raw_dataset(simulate_log_values(Y, shift=1), Y),
        sheet={"age": list(map(str, range(40)))},
    )
    result = run_analysis(data, covariates=["age"], positive="A", sensitivity=0.9, prevalence=0.1)
    page, errors = render_page(result), result.summary.set_index("method").balanced_error
    assert f"Covariates alone {format_percent(errors['covariates_only'])}" in extract_text(
        page, "covariates"
    )
    assert f"Both {format_percent(errors['best'])}" in extract_text(page, "covariates")
    found = (result.predictions.query("label == 'A'").repeat1_at_threshold == "A").sum()
    section = extract_text(page, "threshold")
    assert (
        f"Sensitivity {format_percent(found / 20)}" in section
        and f"A {found} {20 - found} " in extract_text(page, "errors")
    )
    assert "Positive predictive value" in section and "Log odds of A" in page
    assert "Tibshirani RJ, Efron B (2002)" in extract_text(page, "paper")


def test_cohort_section():
    y, sites = np.arange(60) % 2, np.repeat(["east", "north", "west"], 20)
    result = run_analysis(
        build_raw_dataset(simulate_log_values(y, genes=300, shift=1), y), cohorts=sites, align="dwd"
    )
    page = render_page(result)
    for row in result.table("cohorts").itertuples():
        assert f"{row.cohort} 20 10 10 {format_percent(row.balanced_error)}" in extract_text(
            page, "cohorts"
        )
    paper = extract_text(page, "paper")
    assert "leaving out each of the 3 cohorts" in paper and "Benito M" in paper


def test_save_writes_figures_and_keeps_user_files(tmp_path):
    result, figures = (
        run_analysis(build_raw_dataset(simulate_log_values(Y), Y)),
        tmp_path / "figures",
    )
    result.save(tmp_path)
    shown = re.findall(r'<figure id="figure-(\w+)"', (tmp_path / FILES["page"]).read_text("utf-8"))
    saved = {path.name: path.read_bytes() for path in figures.iterdir()}
    assert set(saved) == {f"{name}.{kind}" for name in shown for kind in ("pdf", "svg")}
    declared = list_result_files(result.state.options, result.state.cohort.columns).values()
    assert {f"figures/{name}" for name in saved} == {f for f in declared if "figures/" in f}
    for name in shown:
        assert b"/FontFile2" in saved[f"{name}.pdf"] and b"/Type3" not in saved[f"{name}.pdf"]
        assert b"</text>" in saved[f"{name}.svg"]

    (figures / "mine.pdf").write_text("mine")
    result.save(tmp_path)
    assert {path.name for path in tmp_path.glob("earlier/*/figures/*")} == set(saved)
    assert {p.name: p.read_bytes() for p in figures.iterdir()} == saved | {"mine.pdf": b"mine"}


@pytest.mark.slow
def test_large_page_stays_under_5_mb():
    y = np.arange(500) % 5
    data = build_raw_dataset(simulate_log_values(y, genes=20_000), y)
    page = render_page(run_analysis(data, {"diagonal_lda": {}}, permutations=19, folds=3))
    assert len(page.encode()) < 5_000_000
    table, values, quantiles = (
        decode_payload(re.search(f'id="{name}">([^<]*)', page)[1])
        for name in ("gene-table-data", "gene-values", "gene-quantiles")
    )
    assert sorted(table["columns"][0]) == data.genes and len(values["genes"]) > 1000
    assert len(quantiles["starts"]) == len(data.genes)
