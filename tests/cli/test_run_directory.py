"""Results belong to their directory's config, or are archived. None is lost."""

import io
import shutil
import signal
from pathlib import Path

import pandas as pd
import pytest
from workflow_support import snapshot_files

from hdlss import load_model
from hdlss.cli import main
from hdlss.errors import InputError
from hdlss.jobs import lifecycle
from hdlss.jobs.plan import Plan

FIXTURES = [Path(__file__).parent / name for name in ("format1", "format2")]
RESULT_FILES = "model.npz", "verdict.txt", "summary.tsv", "predictions.tsv", "genes.tsv"


def copy_and_rerun(fixture, parent):
    directory = shutil.copytree(fixture, parent / "copy") / "run"
    assert main(["rerun", str(directory), "--cores", "1"]) == 0
    return directory


@pytest.fixture(scope="module")
def finished_run(tmp_path_factory):
    return copy_and_rerun(FIXTURES[0], tmp_path_factory.mktemp("finished"))


@pytest.fixture
def directory(finished_run, tmp_path):
    return shutil.copytree(finished_run.parent, tmp_path / "copy") / "run"


def replace_text(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def build_run_command(directory, label="state"):
    inputs = directory.parent / "counts.csv", "--samples", directory.parent / "sheet.csv"
    return ["run", *map(str, inputs), "--label", label, "--out", str(directory)]


def raise_interrupt(*_, **__):
    raise KeyboardInterrupt


def assert_archived(directory, model):
    assert not (directory / "verdict.txt").exists()
    with pytest.raises(InputError, match="hdlss rerun"):
        load_model(directory)
    [kept] = [path for path in directory.glob("earlier/*/model.npz") if path.read_bytes() == model]
    assert "label: state" in kept.with_name("config.yaml").read_text()


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_released_directory_predicts_as_it_did(fixture, capsys):
    assert main(["predict", str(fixture / "run"), str(fixture / "new.csv")]) == 0
    expected = pd.read_csv(fixture / "predicted.tsv", sep="\t")
    predicted = pd.read_csv(io.StringIO(capsys.readouterr().out), sep="\t")
    pd.testing.assert_frame_equal(predicted[expected.columns], expected, check_exact=True)


@pytest.mark.slow
@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_released_directory_reruns_and_archives_its_results(fixture, tmp_path):
    directory = copy_and_rerun(fixture, tmp_path)
    [archive] = directory.glob("earlier/*")
    for name in RESULT_FILES:
        assert (archive / name).read_bytes() == (fixture / "run" / name).read_bytes()
        assert (directory / name).exists()
    assert load_model(directory).classes == ["ill", "well"]
    for old in [*fixture.glob("run/results/work/*"), *fixture.glob("run/data/parquet/*")]:
        assert not (directory / old.relative_to(fixture / "run")).exists()


def test_predict_warns_of_an_input_that_is_newer_than_the_model(directory, capsys):
    predict = ["predict", str(directory), str(FIXTURES[0] / "new.csv")]
    assert main(["rerun", str(directory)]) == 0  # which records the paths of the copied inputs
    assert main(predict) == 0
    assert "sheet.csv" not in capsys.readouterr().err
    replace_text(directory.parent / "sheet.csv", "s00,ill", "s00,well")
    assert main(predict) == 0
    assert "sheet.csv" in capsys.readouterr().err


@pytest.mark.parametrize(
    "function",
    ["hdlss.jobs.preparation.read_verified_dataset", "hdlss.cli._workflow._run_snakemake"],
)
def test_interrupted_run_on_corrected_labels_leaves_no_old_model(directory, monkeypatch, function):
    model = (directory / "model.npz").read_bytes()
    replace_text(directory.parent / "sheet.csv", "s00,ill,p0\ns01,ill", "s00,well,p0\ns01,well")
    monkeypatch.setattr(function, raise_interrupt)
    assert main(build_run_command(directory)) == 130
    assert_archived(directory, model)


def test_interrupt_before_planning_waits_for_the_archiving(directory, monkeypatch):
    model, lock_directory = (directory / "model.npz").read_bytes(), lifecycle.lock_directory
    replace_text(directory.parent / "sheet.csv", "s00,ill,p0\ns01,ill", "s00,well,p0\ns01,well")

    def interrupt_and_lock(path):
        signal.raise_signal(signal.SIGINT)
        lock_directory(path)

    monkeypatch.setattr(lifecycle, "lock_directory", interrupt_and_lock)
    assert main(build_run_command(directory)) == 130
    assert_archived(directory, model)


@pytest.mark.parametrize(
    "setting", ["folder: elsewhere", "analysis: false", "folder: .\n    folds: 1", "folder: ["]
)
def test_edited_config_invalidates_the_results(directory, monkeypatch, setting):
    model = (directory / "model.npz").read_bytes()
    replace_text(directory / "config.yaml", "folder: .", setting)
    with pytest.raises(InputError, match="has changed since the results"):
        load_model(directory)
    monkeypatch.setattr("hdlss.cli._workflow._run_snakemake", raise_interrupt)
    assert main(["rerun", str(directory)]) != 0
    assert_archived(directory, model)


def test_comment_or_mistyped_command_keeps_the_results(directory):
    replace_text(directory / "config.yaml", "folder: .", "folder: .  # here")
    assert main(build_run_command(directory, label="stat")) == 2
    assert load_model(directory).classes == ["ill", "well"]
    assert len(list(directory.glob("earlier/*"))) == 1


@pytest.mark.parametrize(
    "option", ["-np", "--list-rules", "--rulegraph", "--detailed-summary", "--lint"]
)
def test_read_only_option_changes_nothing(directory, option):
    replace_text(directory / "config.yaml", "folder: .", "folder: .\n    folds: 4")
    before = snapshot_files(directory)
    assert main(["rerun", str(directory), "--", option]) == 0
    assert main([*build_run_command(directory), "--", option]) == 0
    assert snapshot_files(directory) == before


def test_rerun_builds_the_plan_once(directory, monkeypatch):
    calls = []
    monkeypatch.setattr(lifecycle, "Plan", lambda *a, **k: calls.append(a) or Plan(*a, **k))
    assert main(["rerun", str(directory)]) == 0
    assert len(calls) == 1


def test_rerun_restores_a_deleted_figure_and_keeps_an_edited_table(directory):
    original = (directory / "genes.tsv").read_text()
    (directory / "genes.tsv").write_text(edited := original + "validated by qPCR\n")
    assert main(["rerun", str(directory)]) == 0
    assert (directory / "genes.tsv").read_text() == edited
    (directory / "figures" / "roc.pdf").unlink()
    assert main(["rerun", str(directory)]) == 0
    assert (directory / "figures" / "roc.pdf").exists()
    assert (directory / "genes.tsv").read_text() == original
    assert [path.read_text() for path in directory.glob("earlier/*/genes.tsv")].count(edited) == 1
