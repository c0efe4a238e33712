"""A whole analysis in Python

`hdlss.analyze` with its defaults on simulated read counts, up to the tables and the verdict. R's
`cv.glmnet` (elastic net, four inner folds) runs on the logged counts of one of the 15 outer folds,
and that time is scaled up. It is spared the permutation test, the checks and the final model.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.data import GENES, Problem, simulate_counts
from benchmarks.r import RPeer
from benchmarks.settings import SETTINGS
from benchmarks.table import Row, build_cost_row, build_speedup_row
from benchmarks.timing import Result, measure_call, measure_peer
from hdlss import analyze

OUTER_FOLDS = 15


def iter_rows() -> Iterator[Row]:
    problem = simulate_counts([78, 141], GENES)
    _measure_analysis(simulate_counts([10, 10], 100))  # loads the libraries
    X, plain = problem.X.astype(float), _measure_analysis(problem)
    work, ours = f"`analyze`, {problem}", Result(plain.seconds)
    yield build_cost_row(work, ours, "`X @ X.T`", measure_call(lambda: X @ X.T), maximum=160)
    yield build_speedup_row(
        work, plain, "`cv.glmnet` in the same folds", _measure_glmnet(problem), 7, errors=True
    )

    order, rng = np.arange(len(problem.y)), np.random.default_rng(0)
    sheet = pd.DataFrame({"age": rng.normal(60, 9, len(order)), "stage": order % 4})
    latent = problem.y + rng.normal(0, 0.5, len(order))
    features: dict[str, tuple[dict[str, Any], float]] = {
        "`panel='auto'`": ({"panel": "auto"}, 2),
        "Covariates": ({"covariates": ["age", "stage"], "samples": sheet}, 2),
        "A threshold": ({"positive": "1", "sensitivity": 0.9}, 2),
        "Three batches": ({"batches": order % 3}, 1.5),
        "A learning curve": ({"learning_curve": True}, 2.5),
        "Regression": ({"y": None, "response": latent}, 1.5),
        "Survival": ({"y": None, "time": np.exp(-latent), "event": order % 3 > 0}, 1.5),
        "Three cohorts": ({"cohorts": order % 3}, 2),
    }
    for name, (settings, maximum) in features.items():
        yield build_cost_row(
            name,
            Result(_measure_analysis(problem, **settings).seconds),
            "A plain run",
            ours,
            maximum,
        )

    base = Result(_measure_analysis(simulate_counts([50, 50], 5000), repeats=1).seconds)
    larger = {
        "genes": ([50, 50], 50_000),
        "samples": ([500, 500], 5000),
        "classes": ([5] * 20, 5000),
    }
    for dimension, shape in larger.items():
        scaled = Result(_measure_analysis(simulate_counts(*shape), repeats=1).seconds)
        yield build_cost_row(
            f"Ten times the {dimension}", scaled, "100 x 5,000, one repeat", base, maximum=10
        )


def _measure_analysis(problem: Problem, **settings: Any) -> Result:
    X = problem.X.astype(float)

    def call() -> float:
        result = analyze(X, cores=SETTINGS.threads, progress=False, **{"y": problem.y} | settings)
        str(result.verdict)
        return result.summary[result.state.cohort.task.primary_metric][0]

    return measure_call(call, float)


def _measure_glmnet(problem: Problem) -> Result:
    logs = np.log2(1 + 1e6 * problem.X / problem.X.sum(axis=1, keepdims=True))
    test_mask, y = problem.fold == 1, problem.y

    def compute_error(output: dict[str, np.ndarray]) -> float:
        wrong = output["calls"].ravel() != y[test_mask]
        return float(np.mean([wrong[y[test_mask] == k].mean() for k in (0, 1)]))

    arguments = {"x": logs[~test_mask], "y": y[~test_mask], "fold": problem.fold[~test_mask] - 1}
    fold = measure_peer(
        RPeer("glmnet_nested", 120, new_x=logs[test_mask], **arguments).run(), compute_error
    )
    if fold.seconds is None:
        return fold
    return replace(fold, seconds=OUTER_FOLDS * fold.seconds, note="scaled up")
