"""Sparse DWD

A path has a hundred values of l1, from the smallest that selects no gene down to 1% of it, with
l2 = 0. A single fit is at the default l1, a tenth of that smallest, on the standardised public
cohort `gravier`.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks.cohorts import MISSING_DATA_ROW, read_cohort
from benchmarks.data import GENES, Problem, simulate_gaussian
from benchmarks.objectives import (
    compute_relative_gap,
    compute_sparse_dwd_bound,
    compute_sparse_dwd_objective,
)
from benchmarks.r import RPeer
from benchmarks.table import Row, build_speedup_row
from benchmarks.timing import measure_at_accuracy, measure_call, measure_peer
from hdlss import SparseDWD, sparse_dwd_path


def iter_rows() -> Iterator[Row]:
    yield from _compare_path(simulate_gaussian(136, 912), target=3)
    yield from _compare_path(simulate_gaussian(219, GENES), target=10)
    try:
        cohort = read_cohort("single", "gravier")
    except FileNotFoundError:
        yield Row(MISSING_DATA_ROW.strip("| "))
        return
    X = np.ascontiguousarray((cohort.X - cohort.X.mean()) / cohort.X.std())
    for l2 in 0.0, 1.0:
        yield _compare_fit(Problem(X, np.unique(cohort.y, return_inverse=True)[1]), l2)


def _compare_fit(problem: Problem, l2: float) -> Row:
    X, y, signs = problem.X, problem.y, problem.signs
    l1 = SparseDWD(balance=False).fit(X, y).l1_

    def compute_gap(model: SparseDWD) -> float:
        fit = X, signs, l1, model.coef_, model.intercept_, l2
        return compute_relative_gap(
            compute_sparse_dwd_objective(*fit), compute_sparse_dwd_bound(*fit)
        )

    ours = measure_call(lambda: SparseDWD(l1, l2, balance=False).fit(X, y), compute_gap)
    optimum = compute_sparse_dwd_objective(
        X, signs, l1, ours.output.coef_, ours.output.intercept_, l2
    )
    peer = RPeer("sdwd_path", x=X, y=y, lambdas=l1, l2=l2)
    theirs = measure_at_accuracy(
        lambda eps: peer.run(eps=eps),
        lambda fit: compute_relative_gap(
            compute_sparse_dwd_objective(X, signs, l1, **fit, l2=l2), optimum
        ),
        start=8,
    )
    return build_speedup_row(f"Sparse fit, l2 = {l2:g}, {problem}", ours, "sdwd", theirs, target=4)


def _compare_path(problem: Problem, target: float) -> Iterator[Row]:
    X, y, signs = problem.X, problem.y, problem.signs

    def compute_gap(path) -> float:
        fits = X, signs, path.l1s, path.coef, path.intercept
        return compute_relative_gap(
            compute_sparse_dwd_objective(*fits), compute_sparse_dwd_bound(*fits)
        )

    def compute_peer_gap(fits: dict[str, np.ndarray]) -> float:
        return compute_relative_gap(
            compute_sparse_dwd_objective(X, signs, path.l1s, **fits), optimum
        )

    ours = measure_call(lambda: sparse_dwd_path(X, y), compute_gap)
    path, work = ours.output, f"Sparse path, {problem}"
    optimum = compute_sparse_dwd_objective(X, signs, path.l1s, path.coef, path.intercept)
    peer = RPeer("sdwd_path", x=X, y=y, lambdas=path.l1s)
    yield build_speedup_row(
        work,
        ours,
        "sdwd",
        measure_at_accuracy(lambda eps: peer.run(eps=eps), compute_peer_gap, 8),
        target,
    )
    yield build_speedup_row(
        work, ours, "sdwd, default", measure_peer(peer.run(eps=1e-8), compute_peer_gap), None
    )
