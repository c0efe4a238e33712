"""`hdlss study` and `hdlss rerun`."""

import pandas as pd
import pytest
from workflow_support import snapshot_files

from hdlss.cli import main
from hdlss.jobs.locking import acquire_lock
from hdlss.storage.run_directory import create_run_directory, write_config

SMALL_CONFIG = {
    "offline": True,
    "run": ["small"],
    "experiments": {
        "small": {"simulation": "gaussian", "replicates": 2, "methods": {"mean_difference": {}}}
    },
}


def run_study(directory, *options):
    return main(["study", "--out", str(directory), "--offline", *options])


def test_foreign_directory_is_refused_unchanged(tmp_path, capsys):
    (tmp_path / "thesis.txt").write_text("years of work")
    assert run_study(tmp_path) == 2
    assert "did not make it" in capsys.readouterr().err
    assert main(["rerun", str(tmp_path)]) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_unknown_experiment_creates_no_directory(tmp_path, capsys):
    assert run_study(tmp_path / "out", "--only", "gausian") == 2
    assert "did you mean 'gaussian'" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_dry_run_creates_no_directory(tmp_path, capsys):
    assert run_study(tmp_path / "out", "--only", "gaussian", "--", "-n") == 0
    assert "rule evaluate" in capsys.readouterr().out
    assert not (tmp_path / "out").exists()


def test_locked_directory_keeps_its_config(tmp_path, capsys):
    create_run_directory(tmp_path)
    with acquire_lock(tmp_path):
        assert run_study(tmp_path) == 2
    assert "another run holds the lock" in capsys.readouterr().err
    assert not (tmp_path / "config.yaml").exists()


@pytest.mark.parametrize(("profile", "expected"), [("cores: 3", 3), ("jobs: 4", 4), ("{}", 7)])
def test_cores_default_to_all_unless_a_profile_sets_them(tmp_path, monkeypatch, profile, expected):
    (tmp_path / "config.yaml").write_text(profile)
    monkeypatch.setenv("SNAKEMAKE_PROFILE", str(tmp_path))
    monkeypatch.setattr("os.process_cpu_count", lambda: 7)
    calls = []
    monkeypatch.setattr("snakemake.cli.args_to_api", lambda args, _: calls.append(args) or True)
    assert run_study(tmp_path / "out", "--only", "ridge") == 0
    assert (calls[0].cores or calls[0].jobs) == expected


@pytest.mark.slow
def test_rerun_follows_the_config_and_loses_no_edit(tmp_path, capfd):
    create_run_directory(directory := tmp_path / "a {b} $(c) d")
    write_config(directory, SMALL_CONFIG)
    assert main(["rerun", str(directory)]) == 0
    errors = directory / "results" / "errors.tsv"
    assert set(pd.read_csv(errors, sep="\t")["method"]) == {"mean_difference"}
    capfd.readouterr()
    assert main(["rerun", str(directory)]) == 0
    assert "Nothing to be done" in capfd.readouterr().err

    before = snapshot_files(directory)
    assert run_study(directory, "--only", "gaussian", "--", "-n") == 0
    assert snapshot_files(directory) == before

    errors.write_text("edited")
    (directory / "results" / "figures" / "mine.svg").write_text("drawn by hand")
    assert main(["rerun", str(directory), "--", "--forcerun", "aggregate"]) == 0
    assert errors.read_text() != "edited"
    archived = [path for path in directory.glob("results/earlier/**/*") if path.is_file()]
    assert sorted(path.read_text() for path in archived) == ["drawn by hand", "edited"]
