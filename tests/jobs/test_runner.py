"""A job's outputs are atomic, also when two copies of it run."""

import gc
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from hdlss.errors import InputError
from hdlss.jobs.lifecycle import load_plan
from hdlss.jobs.runner import PLAN_VARIABLE, run_job


@pytest.fixture(autouse=True)
def isolate_process_state(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(gc, "freeze", lambda: None)
    monkeypatch.setattr(gc, "set_threshold", lambda _: None)


def start_job(**output):
    return run_job(SimpleNamespace(input={}, output=output, params={}, threads=1, log=["log"]))


def write_outputs(job):
    job.output["file"].write_text("result")
    job.output["directory"].mkdir()
    (job.output["directory"] / "part").write_text("result")


def test_two_copies_of_a_job_both_succeed():
    with start_job(file="a", directory="b") as first:
        write_outputs(first)
        with start_job(file="a", directory="b") as second:
            write_outputs(second)
    assert Path("a").read_text() == Path("b/part").read_text() == "result"
    assert sorted(map(str, Path().iterdir())) == ["a", "b", "log"]


def test_failed_job_leaves_no_output_and_names_its_cause():
    with pytest.raises(SystemExit, match="hdlss: KeyError: 'x'"), start_job(file="a") as job:
        job.output["file"].write_text("partial")
        raise KeyError("x")
    assert list(Path().iterdir()) == [Path("log")]
    assert "Traceback" in Path("log").read_text()


def test_marker_replaces_that_of_another_key_and_records_the_outputs():
    Path("rule.old").touch()
    with start_job(file="a", directory="b", marker="rule.new") as job:
        write_outputs(job)
    assert list(Path().glob("rule.*")) == [Path("rule.new")]
    assert json.loads(Path("rule.new").read_text())["sha256"].keys() == {"a", "b/part"}


def test_job_that_outlives_its_run_does_not_replace_newer_results(monkeypatch):
    monkeypatch.setenv(PLAN_VARIABLE, "deleted.plan")
    Path("a").write_text("newer")
    with pytest.raises(SystemExit, match="has ended"), start_job(file="a", marker="m.old") as job:
        job.output["file"].write_text("older")
    assert Path("a").read_text() == "newer"


def test_pending_job_of_a_superseded_run_stops_while_parsing(monkeypatch):
    monkeypatch.setenv(PLAN_VARIABLE, "deleted.plan")
    with pytest.raises(InputError, match="has ended"):
        load_plan({})
