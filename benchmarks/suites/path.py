"""A DWD path, and cross-validation over it

Fifty values of λ from 1e3 down to 1e-3, and five folds. kerndwd's default tolerance is shown too,
though it stops far from the optimum. Its cross-validation returns no coefficients, so it runs at
the tolerance that its path needed; ours also refits at the best λ. A call of kerndwd gets at
least 150 times our time.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.data import Problem, iter_dwd_problems
from benchmarks.objectives import compute_relative_gap
from benchmarks.r import RPeer
from benchmarks.settings import SETTINGS
from benchmarks.suites.fit import get_coefficients
from benchmarks.table import Row, build_mean_speedup_row, build_speedup_row
from benchmarks.timing import Result, measure_at_accuracy, measure_call, measure_peer
from hdlss import DWDCV, dwd_path

LAMS = np.geomspace(1e3, 1e-3, 50)


def iter_rows() -> Iterator[Row]:
    paths, validations, cv_rows, defaults = [], [], [], []
    for problem in iter_dwd_problems():
        ours, theirs, by_default = _compare_paths(problem)
        paths.append((ours, theirs))
        yield build_speedup_row(f"Path, {problem}", ours, "kerndwd", theirs, target=2)
        defaults.append(
            build_speedup_row(f"Path, {problem}", ours, "kerndwd, default", by_default, None)
        )
        ours, theirs = _compare_cross_validation(problem, theirs)
        validations.append((ours, theirs))
        cv_rows.append(build_speedup_row(f"CV, {problem}", ours, "kerndwd", theirs, target=2))
    yield build_mean_speedup_row("Path", "kerndwd", paths, target=100)
    yield from cv_rows
    yield build_mean_speedup_row("CV", "kerndwd", validations, target=100)
    yield from defaults


def measure_path(problem: Problem) -> Result:
    return measure_call(
        lambda: dwd_path(problem.X, problem.y, LAMS, **problem.kernel),
        lambda path: problem.compute_dwd_gap(LAMS, path.coef, path.intercept),
    )


def _compare_paths(problem: Problem) -> tuple[Result, Result, Result]:
    ours = measure_path(problem)
    optimum = problem.compute_dwd_objective(LAMS, ours.output.coef, ours.output.intercept)
    peer = RPeer(
        "kerndwd_path",
        _compute_timeout(ours),
        x=problem.X,
        y=problem.y,
        lambdas=LAMS,
        gamma=problem.gamma,
    )

    def compute_gap(fits: dict[str, np.ndarray]) -> float:
        return compute_relative_gap(problem.compute_dwd_objective(LAMS, **fits), optimum)

    tightened = measure_at_accuracy(lambda eps: peer.run(eps=eps), compute_gap, start=5)
    return ours, tightened, measure_peer(peer.run(eps=1e-5), compute_gap)


def _compare_cross_validation(problem: Problem, their_path: Result) -> tuple[Result, Result]:
    X, y = problem.X, problem.y
    ours = measure_call(
        lambda: DWDCV(lams=LAMS, balance=False, cv=problem.cv, **problem.kernel).fit(X, y),
        lambda model: problem.compute_dwd_gap(model.lam_, *get_coefficients(model)),
    )
    if their_path.seconds is None:
        return ours, their_path
    peer = RPeer(
        "kerndwd_cv",
        _compute_timeout(ours),
        x=X,
        y=y,
        lambdas=LAMS,
        gamma=problem.gamma,
        fold=problem.fold,
    )
    theirs = measure_peer(peer.run(eps=their_path.output))
    return ours, replace(theirs, is_lower_bound=theirs.is_lower_bound or their_path.is_lower_bound)


def _compute_timeout(ours: Result) -> float:
    return max(SETTINGS.timeout, 150 * ours.seconds)
