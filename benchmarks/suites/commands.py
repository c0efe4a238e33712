"""The commands

`hdlss run` compares SVM, ridge logistic regression and shrunken centroids on simulated expression
data, from the CSV file to the report. scikit-learn runs the same nested protocol and grids with
`Pipeline` and `GridSearchCV` on one of the 15 outer folds, and that time is scaled up. It is spared
the file, the permutation test, the final model and the report.
"""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from joblib import parallel_config
from sklearn.feature_selection import VarianceThreshold
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.data import GENES, Problem, simulate_expression, write_uci_files
from benchmarks.processes import measure_command
from benchmarks.settings import SETTINGS
from benchmarks.table import Row, build_limit_row, build_speedup_row
from benchmarks.timing import MAX_BATCHES, Result, measure_call
from hdlss import ShrunkenCentroids
from hdlss.methods import ridge_logistic, shrunken_centroids, svm

METHODS = "svm,ridge_logistic,shrunken_centroids"
OUTER_FOLDS = 15  # three repeats of five


def iter_rows() -> Iterator[Row]:
    yield build_limit_row("`hdlss --help`", _measure_fastest("--help"), maximum=0.3)
    problem = simulate_expression(classes=2)
    with TemporaryDirectory() as name:
        output_directory, single_sample = Path(name, "out"), Path(name, "one.csv")
        matrix, labels = write_uci_files(problem, Path(name, "simulated"))
        inputs = matrix, "--samples", labels, "--label", "Class", "--methods", METHODS
        run = measure_command(
            "hdlss", "run", *inputs, "--out", output_directory, "--cores", SETTINGS.threads
        )
        summary = pd.read_csv(output_directory / "summary.tsv", sep="\t", index_col="method")
        single_sample.write_text("".join(matrix.read_text().splitlines(keepends=True)[:2]))
        yield build_limit_row(
            "`hdlss predict`, one sample",
            _measure_fastest("predict", output_directory, single_sample),
            maximum=1,
        )
    ours = Result(run.seconds, accuracy=summary.balanced_error["best"])
    yield build_speedup_row(
        f"`hdlss run`, {problem}", ours, "scikit-learn", _measure_sklearn(problem), 20, errors=True
    )


def _measure_fastest(*arguments: object) -> float:
    return min(measure_command("hdlss", *arguments).seconds for _ in range(MAX_BATCHES))


def _measure_sklearn(problem: Problem) -> Result:
    """Time one outer fold. The grids' unit is the total variance, which is the gene count."""
    test_mask = problem.fold == 1
    X, y, inner = (
        problem.X[~test_mask],
        problem.y[~test_mask],
        PredefinedSplit(problem.fold[~test_mask]),
    )
    preparation = [("filter", VarianceThreshold()), ("scale", StandardScaler())]
    unit = ShrunkenCentroids(balance=False).fit(Pipeline(preparation).fit_transform(X), y).grid_[0]
    thresholds = unit * np.divide(shrunken_centroids.GRID, shrunken_centroids.GRID[0])
    grids = [
        {
            "method": [SVC(kernel="linear", class_weight="balanced")],
            "method__C": np.divide(svm.GRID, GENES),
        },
        {
            "method": [LogisticRegression(class_weight="balanced")],
            "method__C": 1 / (len(y) * GENES * np.array(ridge_logistic.GRID)),
        },
        {
            "method": [NearestCentroid()],
            "method__shrink_threshold": [threshold or None for threshold in thresholds],
        },
    ]
    search = GridSearchCV(
        Pipeline([*preparation, ("method", None)]),
        grids,
        scoring="balanced_accuracy",
        cv=inner,
        n_jobs=SETTINGS.threads,
        error_score="raise",
    )
    # Each worker keeps to one thread, and starts before the clock, as it would once for 15 folds.
    with warnings.catch_warnings(action="ignore"), parallel_config("loky", inner_max_num_threads=1):
        search.fit(X[:, :50], y)
        fold = measure_call(
            lambda: 1 - search.fit(X, y).score(problem.X[test_mask], problem.y[test_mask]), float
        )
    return replace(fold, seconds=OUTER_FOLDS * fold.seconds, note="scaled up")
