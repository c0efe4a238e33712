"""Both profiles on a real Slurm with two nodes, which `make test-cluster` starts."""

import os
import subprocess
from pathlib import Path

import pytest
from support import ROOT
from workflow_support import Study, wait_until, write_analysis_files

from hdlss.cli import main

pytestmark = pytest.mark.cluster

ANALYSIS_TABLES = ["summary.tsv", "predictions.tsv", "genes.tsv"]
TABLES = ["errors.tsv", "splits.tsv", *(f"own/{name}" for name in ANALYSIS_TABLES)]
FEW_JOBS = "--set-scatter", "splits=2", "--seconds-between-status-checks", "1"
BLOCKING_CLASSIFIER = """
import os, time
from pathlib import Path
from sklearn.neighbors import NearestCentroid
from threadpoolctl import threadpool_info

class Blocking(NearestCentroid):
    def fit(self, X, y):
        assert {pool["num_threads"] for pool in threadpool_info()} == {1}
        Path(f"started-{os.environ.get('SLURM_JOB_ID')}").touch()
        while Path("block").exists():
            time.sleep(0.1)
        return super().fit(X, y)
"""


def make_study(directory):
    simulation = {"simulation": "gaussian", "replicates": 2, "dimensions": [10]}
    blocking = {"jobs": "per-method", "methods": {"blocking": {"classifier": "blocking.Blocking"}}}
    experiments = {
        "values": simulation | {"methods": {"dwd": {"grid": [0.1, 1]}}},
        "blocked": simulation | blocking,
        "own": {"data": write_analysis_files(directory), "repeats": 1},
    }
    (directory / "blocking.py").write_text(BLOCKING_CLASSIFIER)
    return Study(directory, run=list(experiments), experiments=experiments)


def list_slurm_jobs(directory):
    """Return by id the state, CPUs, memory, time limit and node of the jobs from `directory`."""
    command = ["squeue", "--noheader", "--states=all", "--format=%Z|%i|%T|%C|%m|%l|%N"]
    rows = [line.split("|") for line in subprocess.check_output(command, text=True).splitlines()]
    return {row[1]: row[2:] for row in rows if row[0] == str(directory)}


def wait_for_blocked_job(directory, number, process):
    """Return the id of the job that is the `number`th to reach the blocking classifier."""

    def list_ids():
        return sorted((path.name.split("-")[1] for path in directory.glob("started-*")), key=int)

    wait_until(lambda: len(list_ids()) >= number, process)
    return list_ids()[number - 1]


@pytest.fixture(scope="module")
def local_tables(tmp_path_factory):
    study = make_study(tmp_path_factory.mktemp("local"))
    study.run()
    return study.read_tables(TABLES)


@pytest.mark.parametrize("profile", ["slurm", "cluster-generic"])
def test_tables_equal_local_after_cancelled_job_and_killed_run(local_tables, tmp_path, profile):
    study, options = make_study(tmp_path), ("--profile", ROOT / "profiles" / profile, *FEW_JOBS)
    (tmp_path / "block").touch()
    try:
        with study.start(*options, cores=None) as killed:
            cancelled = wait_for_blocked_job(tmp_path, 1, killed)
            subprocess.run(["scancel", cancelled], check=True)
            orphan = wait_for_blocked_job(tmp_path, 2, killed)
        with study.start(*options, cores=None) as restarted:
            wait_for_blocked_job(tmp_path, 3, restarted)
            assert list_slurm_jobs(tmp_path)[orphan][0] == "RUNNING"
            (tmp_path / "block").unlink()
            assert restarted.wait(600) == 0, (tmp_path / "output.txt").read_text()
    finally:
        (tmp_path / "block").unlink(missing_ok=True)

    assert study.read_tables(TABLES) == local_tables
    jobs = list_slurm_jobs(tmp_path)
    assert {job[1] for job in jobs.values()} == {"1"}
    assert {job[4] for job in jobs.values()} >= {"node1", "node2"}
    assert jobs[cancelled][:4] == ["CANCELLED", "1", "1000M", "10:00"]
    assert jobs[orphan][:4] == ["COMPLETED", "1", "2000M", "20:00"]


def test_run_command_needs_its_matrix_only_on_the_submit_host(tmp_path, monkeypatch):
    monkeypatch.chdir(hidden := Path(os.environ["SUBMIT_HOST_DIRECTORY"]))
    write_analysis_files(hidden)
    command = ["run", "data.csv", "--samples", "labels.csv", "--label", "Class", "--out"]
    assert main([*command, str(tmp_path / "local")]) == 0
    monkeypatch.setenv("SNAKEMAKE_PROFILE", str(ROOT / "profiles" / "cluster-generic"))
    assert main([*command, str(tmp_path / "cluster"), "--", *FEW_JOBS]) == 0
    assert {job[1] for job in list_slurm_jobs(tmp_path / "cluster").values()} == {"1"}
    for name in ANALYSIS_TABLES:
        assert (tmp_path / "cluster" / name).read_text() == (tmp_path / "local" / name).read_text()
