"""The study

Snakemake runs on two cores in a new directory, with a simulated archive of UCI's size for the
RNA-Seq data: first the ingest, then the review's five experiments, then the rest of the default
study. Each figure includes the steps before it. R's packages fit the review's grids at their
default tolerances on one replicate of each simulation and one fold of each data set, and that CPU
time is scaled up. They are spared the files, MDP, the unscaled SVM, the inner folds and the
report.
"""

import hashlib
import math
import tarfile
import zipfile
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import yaml
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import StratifiedKFold
from snakemake.utils import update_config

from benchmarks.data import GENES, Problem, simulate_expression, write_uci_files
from benchmarks.processes import Usage, measure_command
from benchmarks.r import RPeer
from benchmarks.table import Row, build_limit_row, build_speedup_row, build_usage_row
from benchmarks.timing import Result, UnavailableError
from hdlss.jobs.plan import Plan
from hdlss.study.simulations import simulate
from hdlss.study.sources import UCI_FILES

ROOT = Path(__file__).parents[2]
PUBLISHED = yaml.safe_load((ROOT / "config" / "config.yaml").read_text())
REVIEW = ["gaussian", "outliers", "spheres", "breast_cancer", "rnaseq"]
DIMENSIONS, REPLICATES = (10, 40, 100, 400, 1600), 100
PACKAGES = {
    "dwd": "kerndwd",
    "svm": "e1071",
    "lasso_logistic": "glmnet",
    "adaboost": "fastAdaboost",
}
# Extrapolated once, on another machine, from 3 replicates, 2 folds and 1 fold.
RECORDED = Result(1700, note="absent, so a figure recorded on another machine")


def iter_rows() -> Iterator[Row]:
    tumours = simulate_expression(classes=5)
    with TemporaryDirectory() as name:
        directory = Path(name)
        config = {
            "offline": True,
            "downloads": {"rnaseq": {"sha256": _write_archive(tumours, directory)}},
        }
        update_config(merged := deepcopy(PUBLISHED), config | {"run": ["rnaseq"]})
        [experiment] = Plan(merged, ROOT, ROOT / "workflow").requested
        ingest = _run_snakemake(
            directory, config, "--", f"data/parquet/{experiment.dataset.keyed_name}"
        )
        size = (directory / "simulated" / "data.csv").stat().st_size / 1e6
        yield build_usage_row(
            f"Ingest of {tumours} ({size:.0f} MB)", ingest, seconds=15, gigabytes=1.5
        )

        review = _run_snakemake(directory, config | {"run": REVIEW})
        errors = pd.read_csv(directory / "results" / "errors.tsv", sep="\t")
        ours = Result(
            ingest.cpu + review.cpu, accuracy=errors.error[errors.method.isin(PACKAGES)].mean()
        )
        rest = _run_snakemake(directory, config)
        again = _run_snakemake(directory, config)
        pancancer = yaml.safe_load((ROOT / "config" / "pancancer.yaml").read_text())
        everything = _run_snakemake(directory, config | pancancer)
    yield build_limit_row(
        "The whole default study, wall time", ingest.wall + review.wall + rest.wall, maximum=300
    )
    yield build_limit_row("Running it again, wall time", again.wall, maximum=5)
    yield build_usage_row("`config/pancancer.yaml`", everything)
    work, peers = "The review's five experiments, CPU time", ", ".join(PACKAGES.values())
    yield build_speedup_row(work, ours, peers, _measure_r_peers(tumours), target=5, errors=True)


def _write_archive(tumours: Problem, directory: Path) -> dict[str, str]:
    """Write a tar.gz inside a zip at the path of UCI's download, and return its members' hashes."""
    files = write_uci_files(tumours, directory / "simulated")
    outer, inner = UCI_FILES["rnaseq"]
    with tarfile.open(directory / inner, "w:gz", compresslevel=1) as archive:
        archive.add(directory / "simulated", inner.removesuffix(".tar.gz"))
    (directory / "data").mkdir()
    with zipfile.ZipFile(directory / "data" / outer, "w") as archive:
        archive.write(directory / inner, inner)
    return {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


def _run_snakemake(directory: Path, config: dict[str, Any], *options: str) -> Usage:
    (path := directory / "benchmark.yaml").write_text(yaml.safe_dump(config))
    path_arguments = (
        "--snakefile",
        ROOT / "Snakefile",
        "--directory",
        directory,
        "--configfile",
        path,
    )
    return measure_command("snakemake", *path_arguments, "--cores", 2, *options)


def _measure_r_peers(tumours: Problem) -> Result:
    experiments = PUBLISHED["experiments"]
    seconds, errors = 0.0, []
    for name, split_count, split in _iter_splits(experiments, tumours):
        for method, package in PACKAGES.items():
            entry = experiments[name]["methods"][method]
            grid = np.array(entry["grid"], float) ** (
                -1 if entry.get("units") == "reciprocal" else 1
            )
            settings = {"grid": grid, "standardize": entry.get("standardize", False)}
            peer = RPeer(f"{package}_split", math.inf, **split, **settings)
            peer.request["cpu_clock"] = True
            try:
                elapsed, output = peer.run()(1)
            except UnavailableError as error:
                return RECORDED if str(error) == "absent" else Result(None, note=str(error))
            seconds += split_count * elapsed
            errors += output["errors"].ravel().tolist()
    return Result(seconds, accuracy=np.mean(errors), note="scaled up")


def _iter_splits(experiments: dict[str, Any], tumours: Problem) -> Iterator[tuple[str, int, dict]]:
    """Yield one split of each kind, with the number of such splits in the experiment."""
    rng, keys = np.random.default_rng(0), ("x", "y", "new_x", "new_y")
    for name in REVIEW[:3]:
        for d in DIMENSIONS:
            parts = *simulate(name, rng, 25, d), *simulate(name, rng, 100, d)
            yield name, REPLICATES, dict(zip(keys, parts, strict=True))
    draw = experiments["rnaseq"]["draw"]
    samples = rng.choice(np.flatnonzero(tumours.y < 2), draw["samples"], replace=False)
    drawn = tumours.X[np.ix_(samples, rng.choice(GENES, draw["genes"], replace=False))]
    data = {
        "breast_cancer": load_breast_cancer(return_X_y=True),
        "rnaseq": (drawn, tumours.y[samples]),
    }
    for name, (X, y) in data.items():
        folds = experiments[name]["folds"]
        train, test = next(StratifiedKFold(folds, shuffle=True, random_state=0).split(X, y))
        yield name, folds, dict(zip(keys, (X[train], y[train], X[test], y[test]), strict=True))
