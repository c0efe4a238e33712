"""Faults end in a message that names the cause, and cost no finished work."""

import random
import shutil
import subprocess
import time

import pytest
from workflow_support import Study, wait_until

pytestmark = pytest.mark.slow

FAULTY_CLASSIFIER = """
import time
from pathlib import Path
from sklearn.neighbors import NearestCentroid

class Faulty(NearestCentroid):
    def fit(self, X, y):
        Path("fitting").touch()
        while Path("block").exists():
            time.sleep(0.05)
        if Path("fail").exists():
            raise RuntimeError("injected failure")
        return super().fit(X, y)
"""


def make_study(directory, **extra_methods):
    methods = {"dwd": {"grid": [0.1, 1, 10]}, "svm": {"grid": [0.1, 1]}, "mdp": {}}
    experiments = {
        "tumours": {"data": "srbct", "classes": ["EWS", "RMS"], "methods": methods},
        "simulated": {
            "simulation": "gaussian",
            "replicates": 3,
            "methods": {**methods, **extra_methods},
        },
    }
    study = Study(directory, run=list(experiments), experiments=experiments)
    (directory / "faulty.py").write_text(FAULTY_CLASSIFIER)
    return study


@pytest.fixture(scope="module")
def reference_run(tmp_path_factory):
    study, start_time = make_study(tmp_path_factory.mktemp("undisturbed")), time.monotonic()
    study.run()
    return study, time.monotonic() - start_time


def test_tables_do_not_depend_on_core_count(reference_run, tmp_path):
    for cores in (1, 8):
        study = make_study(tmp_path / str(cores))
        study.run(cores=cores)
        assert study.read_tables() == reference_run[0].read_tables()


def test_tables_survive_twenty_kills(reference_run, tmp_path):
    reference, seconds = reference_run
    rng, kill_count, attempt = random.Random(0), 0, 0
    while kill_count < 20:
        study = make_study(tmp_path / str(attempt := attempt + 1))
        for _ in range(min(4, 20 - kill_count)):
            with study.start() as process:
                try:
                    assert process.wait(rng.uniform(0.1, 0.6) * seconds) == 0
                    break
                except subprocess.TimeoutExpired:
                    kill_count += 1
        study.run()
        assert study.read_tables() == reference.read_tables()
        assert study.get_path("report.html").read_text().rstrip().endswith("</html>")


def test_failing_method_is_named_and_rerun_alone(tmp_path):
    study = make_study(tmp_path, faulty={"classifier": "faulty.Faulty"})
    (tmp_path / "fail").touch()
    failed = study.run(check=False)
    assert failed.status != 0
    line = next(line for line in failed.output.splitlines() if line.startswith("hdlss:"))
    assert "injected failure" in line
    with open(line.split("(log: ")[1].rstrip(")")) as log:  # noqa: PTH123
        assert "Traceback" in log.read()

    (tmp_path / "fail").unlink()
    assert study.run().evaluated_methods == ["faulty"]
    assert "faulty" in set(study.read_table()["method"])


def test_concurrent_run_is_refused(tmp_path):
    study = make_study(tmp_path, faulty={"classifier": "faulty.Faulty"})
    (tmp_path / "block").touch()
    with study.start() as first:
        wait_until((tmp_path / "fitting").exists, first)
        second = study.run(check=False)
        (tmp_path / "block").unlink()
        assert first.wait(300) == 0
    assert second.status != 0
    assert "another run holds the lock" in second.output
    assert not study.run().jobs


@pytest.fixture
def small_disk(tmp_path):
    """Yield a directory on a tmpfs of its own, and a function that changes its mount options."""
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=100m", "tmpfs", disk]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield disk, lambda mode: subprocess.run(["mount", "-o", f"remount,{mode}", disk], check=True)
    subprocess.run(["umount", disk], check=True)


@pytest.mark.parametrize(
    ("free_bytes", "cause"),
    [(0, "No space left on device"), (120_000, "No space left"), (None, "Read-only file system")],
    ids=["full", "filling up", "read-only"],
)
def test_unwritable_disk_is_named_and_keeps_finished_work(
    reference_run, small_disk, free_bytes, cause
):
    disk, remount = small_disk
    study = make_study(disk)
    grid = study.config["experiments"]["tumours"]["methods"]["dwd"]["grid"]
    last = grid.pop()
    study.run()
    grid.append(last)
    command = study.build_command()
    remount("ro" if free_bytes is None else f"size={shutil.disk_usage(disk).used + free_bytes}")
    failed = subprocess.run(command, cwd=disk, capture_output=True, text=True)
    assert failed.returncode != 0
    assert any(line.startswith("hdlss:") and cause in line for line in failed.stderr.splitlines())

    remount("rw,size=100m")
    assert study.run().jobs["evaluate"] <= 2, "the last value, in each experiment"
    assert study.read_tables() == reference_run[0].read_tables()
