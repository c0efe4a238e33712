"""The pages of survival and regression: of the analysis, of a prediction and of one sample."""

import re

import numpy as np
import pandas as pd
import pytest
from outcome_support import simulate_outcome
from report_support import (
    LAYOUTS,
    assert_layout_fits,
    assert_valid_page,
    extract_text,
    parse_tsv,
)
from scipy.stats import CensoredData, ecdf

from hdlss import analyze
from hdlss.analysis.files import list_result_files
from hdlss.cli import main


def simulate_cohort(task, sample_count, seed):
    """Return a matrix, a sheet, and the sheet's column for each role of `task`."""
    X, y = simulate_outcome(task, sample_count, 60, seed)
    ids = [f"p{seed}_{i:03}" for i in range(sample_count)]
    matrix = pd.DataFrame(X + np.linspace(4, 12, 60), ids).add_prefix("g")
    sheet = pd.DataFrame({"age": np.random.default_rng(seed).normal(60, 9, sample_count)}, ids)
    if task == "regression":
        return matrix, sheet.assign(dose=y), {"response": "dose"}
    sheet = sheet.assign(months=y["time"], dead=y["event"].astype(int))
    return matrix, sheet, {"time": "months", "event": "dead"}


@pytest.fixture(scope="module")
def analyses(tmp_path_factory):
    """The result and the directory of each task."""
    by_task = {}
    for task in ("survival", "regression"):
        matrix, sheet, roles = simulate_cohort(task, 90, seed=0)
        result = analyze(matrix, samples=sheet, **roles, repeats=1, cores=1, permutations=99)
        result.save(directory := tmp_path_factory.mktemp(task))
        by_task[task] = result, directory
    return by_task


def predict(analyses, task, directory, *options, has_outcomes=True):
    matrix, sheet, roles = simulate_cohort(task, 40, seed=1)
    matrix.T.to_csv(directory / "new.csv", index_label="gene")
    sheet.to_csv(directory / "sheet.csv", index_label="sample")
    command = ["predict", analyses[task][1], directory / "new.csv", *options]
    command += ["--report", directory / "page.html", "--sample-reports", directory / "samples"]
    if has_outcomes:
        command += ["--samples", directory / "sheet.csv", *(f"--{r}={c}" for r, c in roles.items())]
    assert main(list(map(str, command))) == 0
    pages = [(directory / f).read_text("utf-8") for f in ("page.html", "samples/p1_003.html")]
    for page in pages:
        assert_valid_page(page)
    return pages


@pytest.mark.parametrize(("task", "metric"), [("survival", "c_index"), ("regression", "r2")])
def test_page_has_declared_figures_and_no_words_of_classification(analyses, task, metric):
    result, directory = analyses[task]
    assert_valid_page(page := (directory / "report.html").read_text("utf-8"))
    assert f"{result.summary[metric][0]:.3f}" in extract_text(page, "verdict")
    text = extract_text(page).split(" Glossary ")[1].split(" References ")[0]
    assert not re.findall(r"\b(?:class|classes|classifier\w*|labels?|AUC)\b", text)
    files = list_result_files(result.state.options, result.state.cohort.columns).values()
    shown = re.findall(r'<figure id="figure-(\w+)"', page)
    assert {f"figures/{name}.pdf" for name in shown} <= set(files)
    assert all((directory / file).is_file() for file in files)


def test_kaplan_meier_figure_matches_scipy(analyses):
    result = analyses["survival"][0]
    curve_ax, table_ax = result.plot_kaplan_meier().axes
    counts = iter(int(text.get_text()) for text in table_ax.texts)
    names = [label.get_text() for label in table_ax.get_yticklabels()]
    assert sorted(names) == sorted(set(result.predictions.risk_group)) and len(names) > 1
    for name, line in zip(names, curve_ax.lines[::2], strict=True):
        group = result.predictions[result.predictions.risk_group == name]
        reference = ecdf(CensoredData.right_censored(group.time, group.event == 0)).sf
        time, survival = line.get_data()
        np.testing.assert_allclose(survival[1:], reference.evaluate(time[1:]))
        assert all(next(counts) == (group.time >= tick).sum() for tick in curve_ax.get_xticks())


def test_survival_page_states_hazard_ratios(analyses):
    result, directory = analyses["survival"]
    text = extract_text((directory / "report.html").read_text("utf-8"), "risk_groups")
    shown = float(re.search(r"Risk score, per SD ([\d.]+)", text)[1])
    assert shown == pytest.approx(result.table("hazard_ratios").hazard_ratio[0], rel=5e-3)
    assert "Proportional hazards" in text and "Brier score" in text


def test_regression_figures_plot_predictions(analyses):
    result = analyses["regression"][0]
    table = result.predictions.sort_values("predicted")
    for figure, column in (
        (result.plot_scores(), "response"),
        (result.plot_residuals(), "residual"),
    ):
        points = np.vstack([line.get_xydata() for line in figure.axes[0].lines[1:]])
        np.testing.assert_allclose(points[points[:, 0].argsort()], table[["predicted", column]])


def test_prediction_pages_match_table(analyses, tmp_path, capsys):
    page, sample_page = predict(analyses, "survival", tmp_path)
    row = parse_tsv(capsys.readouterr().out)[3]
    assert "External validation" in page and "Number at risk" in page
    text = extract_text(sample_page)
    assert f"p1_003 is in the {row['risk_group']} risk group" in text and "C-index" in text
    times = [name.removeprefix("survival_") for name in row if name.startswith("survival_")]
    assert times and all(f"time {t} {float(row[f'survival_{t}']):.0%}" in text for t in times)

    page, sample_page = predict(analyses, "regression", tmp_path)
    rows = pd.DataFrame(parse_tsv(capsys.readouterr().out)).query("status == 'ok'")
    y, low, high = (rows[c].astype(float) for c in ("response", "low_predicted", "high_predicted"))
    assert f"hold {y.between(low, high).sum()} of the {len(y)} " in extract_text(page, "summary")
    shown = re.search(r"interval is ([\d.]+) to ([\d.]+)\.", extract_text(sample_page)).groups()
    assert list(map(float, shown)) == pytest.approx([low[3], high[3]], rel=5e-3)


@pytest.mark.parametrize("task", ["survival", "regression"])
@pytest.mark.parametrize("has_outcomes", [False, True])
def test_adapted_pages_give_no_absolute_values(analyses, task, has_outcomes, tmp_path):
    _, page = predict(analyses, task, tmp_path, "--adapt", "cohort", has_outcomes=has_outcomes)
    text = extract_text(page)
    assert "has a relative" in text and "Adapted Yes" in text
    assert not re.search("risk group|prediction interval|By time", text)


@pytest.mark.slow
@pytest.mark.parametrize("task", ["survival", "regression"])
def test_pages_fit_every_layout(analyses, task, visit, tmp_path):
    predict(analyses, task, tmp_path)
    for file in (analyses[task][1] / "report.html", tmp_path / "page.html"):
        page = visit(file)
        for layout in LAYOUTS:
            assert_layout_fits(page, layout)
