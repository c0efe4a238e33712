"""The page of `hdlss predict --report`."""

import re
from dataclasses import replace
from datetime import date
from hashlib import sha256

import numpy as np
import pytest
from analysis_support import (
    build_raw_dataset,
    run_analysis,
    simulate_counts,
    simulate_log_values,
    write_inputs,
)
from report_support import (
    LAYOUTS,
    assert_layout_fits,
    assert_valid_page,
    download_file,
    extract_text,
    get_center,
    parse_tsv,
)
from support import ROOT

from hdlss import load_model
from hdlss.cli import main
from hdlss.model.decision import Decision
from hdlss.remarks import Remark
from hdlss.report.prediction.page import PredictionReport
from hdlss.solvers.calibration import softmax
from hdlss.utils.text_format import format_percent

Y, NAMES = np.arange(40) % 2, ["<b>A", "=B"]
SCRIPT = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def result():
    return run_analysis(build_raw_dataset(simulate_log_values(Y), Y, NAMES))


@pytest.fixture
def predict(result, tmp_path, capsys):
    """Of new samples, of which the first is mislabelled and the last is unlike any."""
    values = simulate_log_values(Y[:20], seed=1)
    values[-1] = values[-1, ::-1]
    new = build_raw_dataset(values, np.r_[1, Y[1:20]], NAMES)
    new = replace(new, samples=[SCRIPT, *new.samples[1:]])
    result.model.save(tmp_path / "model.npz")

    def run(*options, labelled=True, rows=range(20), report=tmp_path / "page.html"):
        matrix, *sheet = write_inputs(new.subset(rows, range(120)), tmp_path)
        sheet = [*sheet, "--label", "label"] if labelled else []
        model = str(tmp_path / "model.npz")
        if main(["predict", model, matrix, *sheet, "--report", str(report), *options]):
            return None
        assert_valid_page(page := report.read_text("utf-8"))
        assert "For research use only" in page and str(tmp_path) not in page
        return page, parse_tsv(capsys.readouterr().out)

    return run


def test_labels_give_external_validation(predict, result):
    page, table = predict()
    called = [row for row in table if row["status"] == "ok"]
    right = sum(row["predicted"] == row["label"] for row in called)
    summary = extract_text(page, "summary")
    assert right < len(called) < 20 and f"{right} of the {len(called)} scored samples" in summary
    assert f"own estimate is {format_percent(result.summary.balanced_error[0])}" in summary
    assert re.findall(r'<figure id="figure-(\w+)"', page) == ["roc", "calibration", "scores"]
    samples = extract_text(page, "samples")
    assert "s019 No call =B The sample is unlike the training samples." in samples
    assert re.search(
        rf"{re.escape(SCRIPT)} <b>A [> \d]+% =B ✗ \d+ (▲ g0000[0-3]|▼ g0000[4-7])", samples
    )


def test_percentile_ranks_within_predicted_class(predict, result):
    page, table = predict(labelled=False)
    reference = result.model.output.reference
    training = softmax(reference.scores)[reference.categories == 1, 1]
    rows = [row for row in table if row["predicted"] == "'=B"]
    assert len(rows) > 5 and "Accuracy on these samples" not in page
    for row in rows:
        shown = re.search(rf"{row['sample']} =B [> \d]+% (\d+)", extract_text(page, "samples"))[1]
        assert int(shown) == round(100 * (training < float(row["p_=B"])).mean())


def test_one_labelled_sample_gives_model_accuracy_and_no_rate(predict, result):
    page, _ = predict(rows=[1])
    low, high = (format_percent(result.summary[f"{x}_balanced_error"][0]) for x in ("low", "high"))
    assert f"(95% CI {low} to {high})" in extract_text(page, "summary")
    assert "External validation on" not in page and "key-figure" not in page.split("</style>")[1]


def test_sample_page_has_its_result_and_no_other_sample(predict, result, tmp_path):
    _, table = predict("--sample-reports", str(directory := tmp_path / "samples"))
    pages = {path.stem: path.read_text("utf-8") for path in directory.iterdir()}
    assert len(pages) == 20
    for name, page in pages.items():
        assert_valid_page(page)
        assert set(re.findall(r"\bs0\d\d\b", page)) <= {name} and "<script" not in page
    text, probability = extract_text(pages["s003"]), float(table[3]["p_=B"])
    checksum = sha256((tmp_path / "model.npz").read_bytes()).hexdigest()
    for expected in (
        "s003 is classified as =B.",
        "=B > 99%" if probability > 0.99 else f"=B {probability:.0%}",
        f"Balanced error {format_percent(result.summary.balanced_error[0])} (95% CI",
        "Trained on 40 samples",
        "Adapted No.",
        f"SHA-256 {checksum}",
        date.today().isoformat(),
    ):
        assert expected in text
    assert re.search(r"g0000[4-7] ▲ higher", text) and "Warning" not in text
    assert "--adapt sample" in pages["s019"]
    assert re.search(
        r"s019 got no call\..* is [\d.]+, where the limit", extract_text(pages["s019"])
    )


def test_sample_page_omits_warnings_that_name_others(result):
    ids = ["first", "second"]
    prediction = result.model.classify(simulate_log_values(Y[:2], seed=1), result.model.genes, ids)
    remarks = [Remark("copy", "'first' is a near copy.", True), Remark("scale", "Mind it.", True)]
    prediction = prediction.add_remarks(remarks)
    report = PredictionReport(prediction, prediction.build_columns(), None, [], {"model": "m"})
    first, second = map(extract_text, report.render_sample_pages())
    assert "near copy" in first and "Mind it." in second and "near copy" not in second


def test_sample_page_states_its_own_missing_genes(result):
    values = simulate_log_values(Y[:3], seed=1)
    values[0, 50], values[1, 50:52] = np.nan, np.nan
    prediction = result.model.classify(values, result.model.genes)
    report = PredictionReport(prediction, prediction.build_columns(), None, [], {"model": "m"})
    assert ["imputed" in page for page in report.render_sample_pages()] == [True, True, False]


def test_edited_report_is_not_replaced(predict, tmp_path, capsys):
    edited = predict(rows=[1])[0].replace("s001", "Ms X")
    (tmp_path / "page.html").write_text(edited, "utf-8")
    assert predict(rows=[3]) is None and "was edited" in capsys.readouterr().err
    assert (tmp_path / "page.html").read_text("utf-8") == edited


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        ([1], [], "s001 is classified as =B."),
        ([19], [], "s019 got no call."),
        ([1, 3, 5], [], "Some classes have no scored sample"),
        (range(19), ["--adapt", "cohort"], "Adapted Yes: to the cohort"),
    ],
)
def test_summary_text(predict, rows, options, words):
    assert words in extract_text(predict(*options, rows=rows, labelled=len(rows) > 1)[0])


def test_the_training_samples_are_no_external_validation(result, tmp_path):
    result.model.save(model := tmp_path / "model.npz")
    inputs = write_inputs(build_raw_dataset(simulate_log_values(Y), Y, NAMES), tmp_path)
    main(["predict", str(model), *inputs, "--label", "label", "--report", str(tmp_path / "p.html")])
    text = extract_text((tmp_path / "p.html").read_text("utf-8"))
    assert text.startswith("Predictions for") and "this is no external validation" in text
    assert text.count("(training sample)") == 40


def test_the_calls_follow_a_threshold(predict, result, tmp_path):
    replace(
        result.model, output=replace(result.model.output, decision=Decision(0, threshold=-50.0))
    ).save(tmp_path / "model.npz")
    page, table = predict()
    assert {row["predicted"] for row in table} == {"<b>A", ""}
    assert "50.0% balanced error" in extract_text(page, "summary")
    assert re.search(r"s001 <b>A (< 1|\d)% =B ✗", extract_text(page, "samples"))


@pytest.mark.parametrize("rule", ["linear", "trees"])
def test_a_model_of_format_1(tmp_path, rule):
    model, page = ROOT / f"tests/model/format1/{rule}.npz", tmp_path / "page.html"
    loaded = load_model(model)
    values = simulate_counts(Y[:3], genes=len(loaded.genes))
    new = replace(build_raw_dataset(values, Y[:3]), genes=loaded.genes)
    options = ["--scale", loaded.scale, "--report", str(page)]
    assert main(["predict", str(model), write_inputs(new, tmp_path)[0], *options]) == 0
    assert_valid_page(text := page.read_text("utf-8"))
    assert "All 3 samples got a prediction" in text and "Percentile" not in text


@pytest.mark.parametrize("name", ["matrix.csv", "report.html", ".", "absent/page.html"])
def test_report_overwrites_only_earlier_report(predict, tmp_path, capsys, name):
    predict(rows=[1], labelled=False)
    assert "s003" in predict(rows=[3], labelled=False)[0]
    (tmp_path / "report.html").write_text("<!DOCTYPE html>")
    assert predict(report=tmp_path / name) is None
    assert capsys.readouterr().err.count("\n") == 1
    assert (tmp_path / "report.html").read_text() == "<!DOCTYPE html>"


@pytest.mark.slow
def test_page_in_browser(predict, visit, tmp_path):
    def read_names():
        return page.locator(".calls .name").all_inner_texts()

    table = predict()[1]
    page = visit(tmp_path / "page.html")
    assert page.locator("img, b").count() == 0
    for layout in reversed(LAYOUTS):
        assert_layout_fits(page, layout)
        assert len(read_names()) == 20
    page.mouse.move(*get_center(page.locator("#figure-scores .points use").first))
    assert page.locator("#figure-scores .tip").inner_text() == SCRIPT
    saved = parse_tsv(download_file(page, page.get_by_text("Save the table"))[1])
    for column in ("sample", "predicted", "label", "status"):
        assert [row[column] for row in saved] == [row[column] for row in table]

    page.get_by_role("button", name="Sample").dblclick()
    assert read_names()[:2] == ["s019", "s018"]
    page.locator("input").fill("s003 S005")
    assert read_names() == ["s005", "s003"]

    page.locator("input").fill("</script>")
    page.get_by_role("link", name=SCRIPT).click()
    page.wait_for_selector(".result .headline")
    assert page.title() == f"Result for {SCRIPT}" and page.locator("img, b").count() == 0
    saved_page = download_file(page, page.get_by_text("Save this page"))[1]
    for layout in reversed(LAYOUTS):
        assert_layout_fits(page, layout)
        assert not re.search(r"s0\d\d", page.locator("body").inner_text() + saved_page)
    page.emulate_media(media="print")
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) == 1
    page.emulate_media(media="screen")
    page.get_by_text("All samples").click()
    page.wait_for_selector(".calls")
