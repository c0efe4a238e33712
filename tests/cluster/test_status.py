"""The profiles' status and cancel commands, against mocks of Slurm's."""

import os
import subprocess

import pytest
from snakemake.profiles import ProfileConfigFileParser
from support import ROOT

PROFILES = ROOT / "profiles"
UNKNOWN_JOB = "echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1"
NO_ACCOUNTING = "echo 'Slurm accounting storage is disabled' >&2; exit 1"


@pytest.fixture
def mock_slurm(tmp_path, monkeypatch):
    """Return a function that defines commands by their shell code, and returns their call log."""
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".snakemake").mkdir()

    def define_commands(**commands):
        for name, code in commands.items():
            (tmp_path / name).write_text(f'#!/bin/sh\necho {name} "$@" >>{tmp_path}/calls\n{code}')
            (tmp_path / name).chmod(0o755)
        return tmp_path / "calls"

    return define_commands


def run_script(script, *jobs):
    return subprocess.check_output([PROFILES / "cluster-generic" / script, *jobs], text=True)


@pytest.mark.parametrize(
    ("squeue", "sacct", "status"),
    [
        ("echo PENDING Resources", NO_ACCOUNTING, "running"),
        ("echo 'CLUSTER: west'; echo COMPLETED", NO_ACCOUNTING, "success"),
        ("echo 'CLUSTER: west'; echo TIMEOUT", NO_ACCOUNTING, "failed"),
        ("echo 'Unable to contact slurm controller' >&2; exit 1", NO_ACCOUNTING, "running"),
        (UNKNOWN_JOB, "echo COMPLETED", "success"),
        (UNKNOWN_JOB, "echo 'CANCELLED by 1000'", "failed"),
        (UNKNOWN_JOB, NO_ACCOUNTING, "failed"),
        ("true", "true", "failed"),
    ],
)
def test_status_is_success_only_for_a_completed_job(mock_slurm, squeue, sacct, status):
    calls = mock_slurm(squeue=squeue, sacct=sacct)
    assert run_script("status.sh", "123;west") == f"{status}\n"
    assert all(" --jobs=123 --clusters=west " in line for line in calls.read_text().splitlines())


def test_status_of_a_plain_id_names_no_cluster(mock_slurm):
    calls = mock_slurm(squeue="echo RUNNING")
    assert run_script("status.sh", "123") == "running\n"
    assert " --jobs=123 --states" in calls.read_text()


def test_cancel_addresses_each_jobs_cluster(mock_slurm):
    calls = mock_slurm(scancel="")
    run_script("cancel.sh", "1;west", "2", "3;east", "4;west")
    expected = {"scancel --clusters=west 1 4", "scancel 2", "scancel --clusters=east 3"}
    assert set(calls.read_text().splitlines()) == expected


def test_status_fails_once_slurm_has_been_unreachable_for_too_long(mock_slurm, tmp_path):
    mock_slurm(squeue="echo 'Unable to contact slurm controller' >&2; exit 1")
    assert run_script("status.sh", "123") == "running\n"
    os.utime(tmp_path / ".snakemake" / "outage-123", (0, 0))
    assert run_script("status.sh", "123") == "failed\n"


def test_status_cancels_a_job_that_can_never_start(mock_slurm):
    calls = mock_slurm(squeue="echo PENDING PartitionTimeLimit", scancel="")
    assert run_script("status.sh", "123") == "failed\n"
    assert "scancel 123" in calls.read_text()


def parse_slurm_profile(mock_slurm, sacct, min_job_age):
    mock_slurm(sacct=sacct, scontrol=f"echo 'MinJobAge               = {min_job_age} sec'")
    with (PROFILES / "slurm" / "config.yaml").open() as file:
        return ProfileConfigFileParser().parse(file)


@pytest.mark.parametrize(
    ("sacct", "min_job_age", "expected"),
    [("true", 0, "sacct"), ("true", 300, "sacct"), (NO_ACCOUNTING, 300, "squeue")],
)
def test_slurm_profile_prefers_sacct(mock_slurm, sacct, min_job_age, expected):
    assert parse_slurm_profile(mock_slurm, sacct, min_job_age)["slurm-status-command"] == expected


@pytest.mark.parametrize("min_job_age", [0, 180])
def test_slurm_profile_exits_where_the_plugin_would_wait_forever(mock_slurm, min_job_age):
    with pytest.raises(SystemExit, match="use profiles/cluster-generic"):
        parse_slurm_profile(mock_slurm, NO_ACCOUNTING, min_job_age)
