"""The division of the work changes neither results nor keys."""

import pytest
from workflow_support import Study, write_analysis_files

pytestmark = pytest.mark.slow
TABLES = [f"own/{name}.tsv" for name in ("summary", "predictions", "genes")]


def make_analysis(directory):
    study = Study(directory, run=["own"], study_report=False)
    study.config["experiments"] = {"own": {"data": write_analysis_files(directory), "folds": 3}}
    return study


def test_analysis_scatters_over_the_cores_with_identical_tables(tmp_path):
    serial, parallel = make_analysis(tmp_path / "serial"), make_analysis(tmp_path / "parallel")
    assert serial.run(cores=1).jobs["evaluate_together"] == 1
    assert parallel.run(cores=5).jobs["evaluate_together"] == 5
    assert parallel.read_tables(TABLES) == serial.read_tables(TABLES)
    assert not parallel.run(cores=2).jobs

    next(parallel.directory.glob("results/work/*/together/*/2-of-5.npz")).unlink()
    assert parallel.run(cores=2).jobs["evaluate_together"] == 1
    assert parallel.read_tables(TABLES) == serial.read_tables(TABLES)


def test_threads_change_neither_results_nor_keys(tmp_path):
    def make_study(name, **entry):
        methods = {"adaboost": {"grid": [1, 3], **entry}}
        experiment = {"data": "srbct", "folds": 3, "jobs": "per-method", "methods": methods}
        return Study(tmp_path / name, run=["trees"], experiments={"trees": experiment})

    serial, parallel = make_study("serial", threads=1), make_study("parallel", threads=2)
    serial.run("results/errors.tsv")
    assert "threads: 2" in parallel.run("results/errors.tsv").log
    assert parallel.read_tables() == serial.read_tables()
    assert not make_study("parallel").run("results/errors.tsv").jobs
