"""One DWD fit

The textbook fit at the C of Marron's rule. Both we and kerndwd are given the λ that matches it. The
PyPI packages have no tolerance to set, and are tried on two shapes.
"""

from collections.abc import Iterator
from functools import partial
from importlib import import_module

import numpy as np

from benchmarks.data import Problem, iter_dwd_problems
from benchmarks.objectives import compute_relative_gap
from benchmarks.r import RPeer
from benchmarks.table import Row, build_mean_speedup_row, build_speedup_row
from benchmarks.timing import (
    Result,
    measure_at_accuracy,
    measure_call,
    measure_peer,
    wrap_python_peer,
)
from hdlss import DWD


def iter_rows() -> Iterator[Row]:
    pairs, others = [], []
    for problem in iter_dwd_problems():
        default = DWD(C="marron", balance=False, **problem.kernel).fit(problem.X, problem.y)
        pairs.append(pair := _compare_with_kerndwd(problem, default.lam_))
        yield build_speedup_row(f"Fit, {problem}", pair[0], "kerndwd", pair[1], target=3)
        if len(problem.X) in (136, 219):
            others += _compare_with_pypi(problem, default, pair[0])
    yield build_mean_speedup_row("Fit", "kerndwd", pairs, target=4)
    yield from others


def get_coefficients(model: DWD) -> tuple[np.ndarray, np.ndarray]:
    return model.coef_ if model.kernel == "linear" else model.dual_coef_, model.intercept_


def _compare_with_kerndwd(problem: Problem, lam: float) -> tuple[Result, Result]:
    X, y = problem.X, problem.y
    ours = measure_call(
        lambda: DWD(lam=lam, balance=False, **problem.kernel).fit(X, y),
        lambda model: problem.compute_dwd_gap(lam, *get_coefficients(model)),
    )
    optimum = problem.compute_dwd_objective(lam, *get_coefficients(ours.output))
    peer = RPeer("kerndwd_path", x=X, y=y, lambdas=lam, gamma=problem.gamma)
    return ours, measure_at_accuracy(
        lambda eps: peer.run(eps=eps),
        lambda fit: compute_relative_gap(problem.compute_dwd_objective(lam, **fit), optimum),
        start=5,
    )


def _compare_with_pypi(problem: Problem, default: DWD, ours: Result) -> Iterator[Row]:
    """Time the PyPI solvers. They solve the C form, whose unit direction is rescaled to the λ
    form.
    """
    X, y, lam, length = problem.X, problem.y, default.lam_, np.linalg.norm(default.coef_)
    optimum = problem.compute_dwd_objective(lam, *get_coefficients(default))

    def compute_gap(fit: tuple[np.ndarray, np.ndarray]) -> float:
        return compute_relative_gap(
            problem.compute_dwd_objective(lam, length * fit[0].reshape(1, -1), length * fit[1]),
            optimum,
        )

    def fit_socp(package):
        model = package.DWD(C=default.C_).fit(X, y)
        return model.coef_, model.intercept_

    def fit_admm(package):
        return package.genDWD(C=default.C_, probability=False).fit(X, y).weights

    for name, module, fit in ("dwd", "dwd.socp_dwd", fit_socp), ("gendwd", "gendwd", fit_admm):
        run = wrap_python_peer(lambda fit=fit, module=module: partial(fit, import_module(module)))
        yield build_speedup_row(
            f"Fit, {problem}", ours, name, measure_peer(run, compute_gap), target=None
        )
