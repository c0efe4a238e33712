"""`hdlss run`, from the files to the report."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import yaml
from analysis_support import build_raw_dataset, simulate_counts, simulate_log_values, write_inputs
from numpy.testing import assert_allclose
from support import SRBCT, public_data
from workflow_support import Study

from hdlss import analyze, load_model
from hdlss.analysis.files import FILES
from hdlss.cli import main
from hdlss.data.ingestion import read_verified_dataset
from hdlss.errors import InputError

Y = np.arange(24) % 2
SPECIAL_NAMES = ["<script>", "a/b", "$(touch x) {y}", "=1+1"]


def run_command(inputs, out, *options):
    return main(["run", *map(str, inputs), "--out", str(out), "--cores", "1", *options])


def read_table(path):
    return pd.read_csv(path, sep="\t", index_col=0)


def count_errors(capsys, model, *inputs):
    """Return how many samples `hdlss predict` misclassifies, and the sample count."""
    capsys.readouterr()
    assert main(["predict", str(model), *map(str, inputs)]) == 0
    predicted = read_table(io.StringIO(capsys.readouterr().out))
    return int((predicted.predicted != predicted.label).sum()), len(predicted)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, ["--label", "lable"], "no label column 'lable'"),
        ({}, ["--group", "patient"], "no group column 'patient'"),
        ({}, ["--methods", "dwd,forest"], "no method 'forest'"),
        ({}, ["--sensitivity", "90"], "hdlss: --sensitivity: 90 is not a share above 0"),
        ({}, ["--classes", "A"], "two classes at least"),
        ({}, ["--classes", "A,Z"], "no sample has the class 'Z'"),
        ({}, ["--samples", "nowhere.csv"], "no file 'nowhere.csv'"),
        ({"label": ["A"] * 24}, [], "all samples have the class 'A'"),
        ({"label": ["A"] * 21 + ["B"] * 3}, [], "class 'B' is too small"),
        ({"pen": ["1", "2"] * 12}, ["--group", "pen"], "class 'A' is too small"),
        ({"Mouse ID": list("abcd") * 6}, [], "Took the column 'Mouse ID' for the"),
        ({"part": ["train", "maybe"] * 12}, ["--split", "part"], "only train and test"),
        ({"part": ["train"] * 24}, ["--split", "part"], "needs both parts"),
    ],
)
def test_bad_input_gives_one_line_and_no_directory(tmp_path, capsys, columns, options, message):
    cohort = build_raw_dataset(simulate_log_values(Y), Y)
    inputs = write_inputs(replace(cohort, columns=cohort.columns | columns), tmp_path)
    assert run_command(inputs, tmp_path / "out", *options) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert not (tmp_path / "out").exists()


def test_too_small_class_error_names_the_duplicates(tmp_path, capsys):
    assert (
        run_command(
            write_inputs(build_raw_dataset(simulate_log_values(Y)[Y], Y), tmp_path),
            tmp_path / "out",
        )
        == 2
    )
    assert "Found identical samples" in capsys.readouterr().err


@pytest.mark.parametrize(
    "limit", ["analysis.setup.MAX_SAMPLES", "tasks.classification.MAX_CLASSES"]
)
def test_size_limit_is_checked_before_any_job(tmp_path, capsys, monkeypatch, limit):
    monkeypatch.setattr(f"hdlss.{limit}", 1)
    assert (
        run_command(
            write_inputs(build_raw_dataset(simulate_log_values(Y), Y), tmp_path), tmp_path / "out"
        )
        == 2
    )
    assert "an analysis takes up to 1;" in capsys.readouterr().err


def test_foreign_output_path_is_refused_unchanged(tmp_path, capsys):
    inputs = write_inputs(build_raw_dataset(simulate_log_values(Y), Y), tmp_path)
    (tmp_path / "report.html").write_text("years of work")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for out in (tmp_path, tmp_path / "report.html"):
        assert run_command(inputs, out) == 2
        assert "hdlss did not make it" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_run_with_special_characters_groups_and_batches(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    y = np.arange(80) // 2 % 5
    cohort = build_raw_dataset(simulate_counts(y, shift=3), y, [*SPECIAL_NAMES, "other"])
    cohort.columns.update({"{the} $(id)": list(map(str, np.arange(80) // 2))})
    cohort.columns.update({"a lab's": ["north"] * 40 + ["south"] * 40})
    inputs, out = write_inputs(cohort, tmp_path / "in {a} $(b)"), tmp_path / "out {c} $(touch x)"
    design = "--label", "label", "--group", "{the} $(id)", "--batch", "a lab's"
    classes = "--classes", ",".join(SPECIAL_NAMES).upper()
    assert run_command(inputs, out, *design, *classes, "--methods", "diagonal_lda") == 0
    output = " ".join(capsys.readouterr().out.split())
    assert output.startswith("The classes can be told apart.")
    assert "with whole batches left out" in output and "respecting the groups" in output
    assert all((out / name).stat().st_size for name in FILES.values())
    assert load_model(out).classes == sorted(SPECIAL_NAMES)
    assert "<script>" not in (out / "report.html").read_text("utf-8")
    assert len(read_table(out / "predictions.tsv")) == 64
    assert not list(tmp_path.rglob("x"))


@pytest.mark.slow
def test_config_with_job_per_value_and_reordered_files_matches_command(tmp_path):
    cohort = build_raw_dataset(simulate_log_values(Y, shift=0.9), Y)
    assert (
        run_command(write_inputs(cohort, tmp_path), tmp_path / "a", "--methods", "dwd,sparse_dwd")
        == 0
    )
    config = yaml.safe_load((tmp_path / "a" / "config.yaml").read_text())
    reversed_cohort = replace(
        cohort,
        values=cohort.values[::-1, ::-1],
        samples=cohort.samples[::-1],
        genes=cohort.genes[::-1],
        columns={"label": cohort.columns["label"][::-1]},
    )
    write_inputs(reversed_cohort, tmp_path / "b")
    experiment = config["experiments"]["analysis"]
    experiment |= {
        "jobs": "per-parameter",
        "data": {"matrix": "matrix.csv", "samples": "sheet.csv"},
    }
    del experiment["folder"]
    study = Study(tmp_path / "b", **config)
    assert study.run(cores=1).jobs["evaluate"] == 7 + 8
    for name in ("summary.tsv", "predictions.tsv", "genes.tsv"):
        expected, actual = (
            read_table(tmp_path / "a" / name),
            read_table(study.get_path("analysis") / name),
        )
        pd.testing.assert_frame_equal(expected, actual, atol=1e-4)


@pytest.mark.slow
def test_srbct_test_samples_are_classified(tmp_path):
    inputs = SRBCT / "data.csv.gz", "--samples", SRBCT / "labels.csv", "--label", "Class"
    assert run_command(inputs, tmp_path, "--split", "split") == 0
    model, test = load_model(tmp_path), pd.read_csv(inputs[2], index_col=0).query("split == 'test'")
    new = pd.read_csv(inputs[0], index_col=0).loc[test.index]
    prediction = model.classify(new)
    wrong = (prediction.predicted != test.Class).sum()  # a sample without a call counts too
    print(f"SRBCT: {wrong} of {len(test)}, {model}")
    assert model.origin["samples"] == 63 and len(test) == 20
    assert wrong <= 2
    summary = read_table(tmp_path / "summary.tsv")
    assert len(summary) == 5
    # The report is of the saved model. One test sample is a near copy of a training sample.
    reported = read_table(tmp_path / "predictions.tsv")
    assert set(test.index) - set(reported.index) == {"sample_78"}
    called = reported.query("status == 'ok'")
    assert_allclose(summary.error["best"], (called.predicted != called.label).mean(), atol=1e-6)
    probabilities = prediction.to_frame().loc[called.index].filter(regex="^p_")
    assert_allclose(probabilities, called.filter(regex="^p_"), atol=1e-4)


@pytest.mark.slow
def test_golubs_test_samples_are_classified(tmp_path, capsys):
    golub = public_data("golub")
    sheet = pd.read_csv(golub / "labels.csv", index_col=0)
    for part in ("train", "test"):
        sheet[sheet.split == part].to_csv(tmp_path / f"{part}.csv")
    matrix = pd.read_csv(golub / "data.csv.gz", index_col=0)
    matrix.loc[sheet.split == "test"].to_csv(tmp_path / "new.csv")
    assert (
        run_command([golub / "data.csv.gz", "--samples", tmp_path / "train.csv"], tmp_path / "a")
        == 0
    )
    found = count_errors(
        capsys, tmp_path / "a", tmp_path / "new.csv", "--samples", tmp_path / "test.csv"
    )
    print(f"Golub: {found}")
    assert found[0] <= 5 and found[1] == 34


@pytest.mark.slow
def test_golubs_gct_pair_goes_through_run_and_predict(tmp_path, capsys):
    def list_input_files(part):
        stem = public_data("formats", "gct_cls") / f"all_aml_{part}"
        return stem.with_suffix(".gct"), "--samples", stem.with_suffix(".cls")

    assert run_command(list_input_files("train"), tmp_path) == 0
    found = count_errors(capsys, tmp_path, *list_input_files("test"))
    print(f"Golub's GCT: {found}")
    assert found[0] <= 5 and found[1] == 35


@pytest.mark.parametrize("label", ["NR_AUDPS_BV_group", "change_in_branches"])
def test_salmon_sheet_groups_are_inferred(label):
    salmon = public_data("formats", "salmon")
    read = {"matrix": salmon / "salmon.merged.gene_counts.tsv", "samples": salmon / "Metadata.csv"}
    data = read_verified_dataset(read | {"label": label}, {})
    assert data.columns["group"] == [sample[3:] for sample in data.samples]
    assert "'genotype' for the groups" in " ".join(data.notes)
    assert (
        "group" not in read_verified_dataset(read | {"label": label, "group": "none"}, {}).columns
    )


def test_several_labels_read_the_matrix_once_and_match_analyze(tmp_path, capsys, monkeypatch):
    y = np.arange(32) % 2
    cohort = build_raw_dataset(simulate_log_values(y, shift=3), y)
    cohort.sheet["../data"] = ["", *["early", "early", "late", "late"] * 8][:32]
    inputs, labels = write_inputs(cohort, tmp_path), ["--label", "label", "--label", "../data"]
    calls = []
    monkeypatch.setattr(
        "hdlss.jobs.preparation.read_verified_dataset",
        lambda *arguments: calls.append(arguments) or read_verified_dataset(*arguments),
    )
    assert run_command(inputs, tmp_path / "out", *labels) == 0
    assert len(calls) == 1 and "rule ingest" not in (tmp_path / "out/snakemake.log").read_text()
    assert capsys.readouterr().out.count("Report: ") == 2
    assert load_model(tmp_path / "out" / "data_2").classes == ["early", "late"]
    with pytest.raises(InputError, match=r"such as .*data_2"):
        load_model(tmp_path / "out")

    sheet = pd.read_csv(inputs[2], index_col=0)
    results = analyze(pd.DataFrame(cohort.values, cohort.samples, cohort.genes), sheet, cores=1)
    for result, directory in zip(results.values(), ["label", "data_2"], strict=True):
        written = read_table(tmp_path / "out" / directory / "predictions.tsv")
        assert_allclose(written.filter(like="p_"), result.predictions.filter(like="p_"), atol=1e-5)
    assert len(written) == 31


@pytest.mark.parametrize("flag", ["--group", "--covariates", "--methods", "--genes", "--ignore"])
def test_repeated_option_is_an_error(tmp_path, capsys, flag):
    with pytest.raises(SystemExit):
        run_command(["matrix.csv"], tmp_path, flag, "patient", flag, "site")
    assert f"{flag} is given more than once" in capsys.readouterr().err


def test_help_groups_the_options_by_purpose(capsys):
    with pytest.raises(SystemExit):
        main(["run", "--help"])
    sections = {part.split(":")[0]: part for part in capsys.readouterr().out.split("\n\n")}
    assert "--group" in sections["study design"] and "--panel" in sections["the model"]
    assert sections["options"].count("--") == 1, "only --help is in no section"
