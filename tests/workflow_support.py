"""Running the real workflow in a temporary directory."""

import hashlib
import io
import os
import re
import shutil
import signal
import subprocess
import sys
import tarfile
import time
import zipfile
from collections import Counter
from contextlib import contextmanager, suppress

import numpy as np
import pandas as pd
import yaml
from support import ROOT

TABLES = ["errors.tsv", "nested.tsv", "splits.tsv"]
UCI_DIRECTORY = "TCGA-PANCAN-HiSeq-801x20531"
TIMEOUT_SECONDS = 900


class Run:
    """A finished run: `output` is what the terminal showed, and `log` is Snakemake's log."""

    def __init__(self, process, log):
        self.status, self.output, self.log = process.returncode, process.stdout, log
        finished = re.findall(r"^Finished jobid: \d+ \(Rule: (\w+)\)", log, re.MULTILINE)
        self.jobs = Counter(rule for rule in finished if rule not in ("all", "study"))
        self.evaluated_methods = sorted(set(re.findall(r"output: .*/scores/([^/]+)/", log)))


class Study:
    """A working directory, and a config on top of the published one. It is offline by default."""

    def __init__(self, directory, checkout=ROOT, **config):
        directory.mkdir(parents=True, exist_ok=True)
        self.directory, self.checkout = directory, checkout
        self.config = {"offline": True, **config}

    def build_command(self, *options, cores=2):
        (self.directory / "study.yaml").write_text(yaml.safe_dump(self.config, sort_keys=False))
        return [
            *(sys.executable, "-m", "snakemake", "--snakefile", self.checkout / "Snakefile"),
            *("--configfile", "study.yaml", *(["--cores", str(cores)] if cores else []), *options),
        ]

    def run(self, *options, cores=2, check=True):
        return run_snakemake(self.build_command(*options, cores=cores), self.directory, check)

    @contextmanager
    def start(self, *options, cores=2):
        """Yield the running process, and kill it with its local jobs at the end of the block."""
        with (self.directory / "output.txt").open("w") as output:
            process = subprocess.Popen(
                self.build_command(*options, cores=cores),
                cwd=self.directory,
                start_new_session=True,
                stdout=output,
                stderr=output,
            )
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()

    def get_path(self, name):
        return self.directory / "results" / name

    def read_table(self, name="errors.tsv"):
        return pd.read_csv(self.get_path(name), sep="\t")

    def read_tables(self, names=TABLES):
        return {name: self.get_path(name).read_text() for name in names}


def run_snakemake(command, directory, check=True):
    earlier_logs = set(directory.glob(".snakemake/log/*.log"))
    process = subprocess.run(
        command,
        cwd=directory,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    assert not check or process.returncode == 0, process.stdout[-6000:]
    logs = sorted(set(directory.glob(".snakemake/log/*.log")) - earlier_logs)
    return Run(process, logs[0].read_text() if logs else process.stdout)


def wait_until(condition, process=None):
    """Return the first true value of `condition`. Fail if `process` ends before that."""
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "timeout"
        assert process is None or process.poll() is None, "the process has ended"
        time.sleep(0.1)
    return value


def snapshot_files(directory):
    """Return the content and mtime of each file, apart from Snakemake's own."""
    files = (path for path in directory.rglob("*") if path.is_file())
    return {
        path: (path.read_bytes(), path.stat().st_mtime_ns)
        for path in files
        if ".snakemake" not in path.parts
    }


def copy_checkout(directory):
    """Copy the code, so that a test may change it."""
    for name in ("src", "workflow", "config", "envs", "profiles"):
        shutil.copytree(ROOT / name, directory / name)
    shutil.copy(ROOT / "Snakefile", directory)
    return directory


def pack_like_uci(files):
    """Return a tar.gz of `files`, a zip of that, and the hash of each of `files` by name."""
    tar, zipped = io.BytesIO(), io.BytesIO()
    with tarfile.open(fileobj=tar, mode="w:gz", compresslevel=1) as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(f"{UCI_DIRECTORY}/{name}")
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr(f"{UCI_DIRECTORY}.tar.gz", tar.getvalue())
    hashes = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    return tar.getvalue(), zipped.getvalue(), hashes


def simulate_uci_files(seed=0, samples=36, genes=60, classes=("COAD", "LUAD", "BRCA")):
    """Return the bytes of a random matrix with a signal and of its labels, in UCI's layout."""
    y = np.arange(samples) % len(classes)
    values = np.random.default_rng(seed).normal(8, 1, (samples, genes))
    values[:, :5] += 1.5 * y[:, None]
    ids = [f"sample_{i}" for i in range(samples)]
    matrix = pd.DataFrame(values, ids, [f"gene_{j}" for j in range(genes)])
    labels = pd.DataFrame({"Class": np.array(classes)[y]}, ids)
    return {"data.csv": matrix.to_csv().encode(), "labels.csv": labels.to_csv().encode()}


def write_analysis_files(directory, seed=0):
    """Write a matrix and its sheet, and return the `data` of a config that names them."""
    for name, content in simulate_uci_files(seed, classes=("COAD", "LUAD")).items():
        (directory / name).write_bytes(content)
    return {"matrix": "data.csv", "samples": "labels.csv", "label": "Class"}
