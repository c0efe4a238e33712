"""A change reruns what depends on it, and nothing else."""

import os
import shutil
import time

import pytest
from workflow_support import (
    Study,
    copy_checkout,
    pack_like_uci,
    simulate_uci_files,
    write_analysis_files,
)

METHODS = {"dwd": {"grid": [1]}, "svm": {"grid": [1]}, "ridge_logistic": {"grid": [1]}, "mdp": {}}
SUMMARY = {"aggregate": 1, "figures": 1, "report": 1}
PREPARATION = dict.fromkeys(["filter_classes", "draw_sample", "make_folds", "prepare"], 1)
OWN_DATA = {"matrix": "data.csv", "samples": "labels.csv", "label": "Class"}


def make_study(root):
    entries = {name: dict(entry) for name, entry in METHODS.items()}
    return Study(
        root / "work",
        root / "code",
        run=["public"],
        downloads={"rnaseq": {"sha256": pack_like_uci(simulate_uci_files())[2]}},
        experiments={"public": {"data": "rnaseq", "classes": ["COAD", "LUAD"], "methods": entries}},
    )


@pytest.fixture(scope="module")
def finished_root(tmp_path_factory):
    root = tmp_path_factory.mktemp("finished")
    copy_checkout(root / "code")
    study = make_study(root)
    (study.directory / "data").mkdir()
    archive = pack_like_uci(simulate_uci_files())[0]
    (study.directory / "data" / "TCGA-PANCAN-HiSeq-801x20531.tar.gz").write_bytes(archive)
    assert study.run().jobs == {"download": 1, "ingest": 1, **PREPARATION, "evaluate": 4, **SUMMARY}
    return root


@pytest.fixture
def study(finished_root, tmp_path):
    """Copy a finished study and its code to another path, as a reinstall does."""
    shutil.copytree(finished_root, tmp_path / "copy")
    return make_study(tmp_path / "copy")


def append_to_module(study, module, text="\nCHANGED = 1\n"):
    with (study.checkout / "src" / "hdlss" / module).open("a") as file:
        file.write(text)


def get_methods(study):
    return study.config["experiments"]["public"]["methods"]


def test_cosmetic_changes_rerun_nothing(study):
    append_to_module(study, "solvers/losses.py", "\n# A comment.\n")
    dwd = study.checkout / "src" / "hdlss" / "methods" / "dwd.py"
    dwd.write_text(dwd.read_text().replace('"""', '"""Reworded. ', 1))
    public = study.config["experiments"]["public"]
    study.config["experiments"]["public"] = dict(reversed(public.items()))
    later = time.time() + 5
    for directory in (study.checkout, study.directory / "data" / "parquet"):
        for path in directory.rglob("*"):
            os.utime(path, (later, later))
    run = study.run(cores=3)
    assert not run.jobs
    assert "Nothing to be done" in run.output


def test_added_grid_value_runs_one_job(study):
    get_methods(study)["dwd"]["grid"] = [1, 2]
    assert study.run().jobs == {"evaluate": 1, **SUMMARY}
    assert study.read_table().query("method == 'dwd'")["parameter"].tolist() == [1, 2]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "dependent_methods"),
    [("methods/mdp.py", ["mdp"]), ("solvers/newton.py", ["dwd", "ridge_logistic"])],
)
def test_changed_code_reruns_the_methods_that_use_it(study, module, dependent_methods):
    append_to_module(study, module)
    run = study.run()
    assert run.jobs == {"evaluate": len(dependent_methods), **SUMMARY}
    assert run.evaluated_methods == dependent_methods


@pytest.mark.slow
@pytest.mark.parametrize("file", ["report/style.py", "report/templates/base.css"])
def test_report_code_reruns_figures_and_report(study, file):
    append_to_module(study, file, "\nCHANGED = 1\n" if file.endswith(".py") else "b { color: red }")
    jobs = study.run().jobs
    assert "report" in jobs
    assert set(jobs) <= {"figures", "report"}


@pytest.mark.slow
def test_seed_reruns_all_but_download_and_ingest(study):
    study.config["seed"] = 1
    assert study.run().jobs == {**PREPARATION, "evaluate": 4, **SUMMARY}


def run_own_files(study):
    own = {"data": dict(OWN_DATA), "analysis": False, "methods": {"mdp": {}}}
    study.config["run"].append("own")
    study.config["experiments"]["own"] = own
    for name, content in simulate_uci_files().items():
        (study.directory / name).write_bytes(content)
    study.run()
    return own


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["ingest", *PREPARATION])
def test_redone_job_hides_no_later_work(study, rule):
    """A killed run's last job is redone in the same way."""
    get_methods(study)["dwd"]["grid"] = [1, 2]
    assert study.run("--forcerun", rule).jobs == {rule: 1, "evaluate": 1, **SUMMARY}
    assert study.read_table().query("method == 'dwd'")["parameter"].tolist() == [1, 2]


@pytest.mark.slow
def test_moved_matrix_reruns_no_scoring(study):
    own = run_own_files(study)
    own["data"]["matrix"] = (
        (study.directory / "data.csv").rename(study.directory / "moved.csv").name
    )
    own["methods"]["svm"] = {"grid": [1]}
    assert study.run().jobs == {"evaluate": 1, **SUMMARY}
    assert set(study.read_table().query("experiment == 'own'")["method"]) == {"mdp", "svm"}


@pytest.mark.slow
def test_library_version_reruns_all_but_download(study):
    (distribution := study.checkout / "src" / "numpy-99.dist-info").mkdir()
    (distribution / "METADATA").write_text("Metadata-Version: 2.1\nName: numpy\nVersion: 99\n")
    assert study.run().jobs == {"ingest": 1, **PREPARATION, "evaluate": 4, **SUMMARY}


@pytest.mark.slow
def test_threshold_options_rerun_only_publishing(tmp_path):
    experiment = {"data": write_analysis_files(tmp_path), "repeats": 1, "folds": 3}
    study = Study(tmp_path, run=["own"], study_report=False, experiments={"own": experiment})
    study.run()
    experiment |= {"positive": "COAD", "sensitivity": 0.8, "prevalence": 0.1}
    assert study.run("results/own/verdict.txt").jobs == {"publish_own": 1}


@pytest.mark.slow
def test_table_named_as_the_target_is_never_stale(study):
    get_methods(study)["dwd"]["grid"] = [1, 2]
    assert study.run("results/errors.tsv").jobs == {"evaluate": 1, "aggregate": 1}


@pytest.mark.slow
def test_matrix_replaced_by_older_file_reruns_its_experiment(study):
    run_own_files(study)
    scores = study.get_path("scores.parquet").read_bytes()
    (study.directory / "data.csv").touch()
    assert not study.run().jobs

    (study.directory / "data.csv").write_bytes(simulate_uci_files(seed=1)["data.csv"])
    os.utime(study.directory / "data.csv", (1e9, 1e9))
    assert study.run().jobs == {"ingest": 1, **PREPARATION, "evaluate": 1, **SUMMARY}
    assert study.get_path("scores.parquet").read_bytes() != scores


@pytest.mark.slow
def test_removed_method_reruns_only_tables_and_report(study):
    assert "ridge logistic" in study.get_path("report.html").read_text().lower()
    get_methods(study)["ridge_logistic"] = False
    assert study.run().jobs == SUMMARY
    assert not any("ridge_logistic" in table for table in study.read_tables().values())
    assert "ridge logistic" not in study.get_path("report.html").read_text().lower()


@pytest.mark.slow
def test_results_stay_current_without_snakemake_metadata(study):
    before = study.read_tables()
    shutil.rmtree(study.directory / ".snakemake")
    get_methods(study)["svm"]["grid"] = [1e-6]
    assert study.run().jobs == {"evaluate": 1, **SUMMARY}
    assert study.read_tables() != before

    shutil.rmtree(study.directory / ".snakemake")
    get_methods(study)["svm"]["grid"] = [1]
    assert study.run().jobs == SUMMARY
    assert study.read_tables() == before
