"""What DWD costs beyond its Gram matrix

Fits are at the C of Marron's rule, so they include the search for its λ. `DWD()` tunes its own λ,
and is set against the textbook path of 50 values.
"""

from collections.abc import Iterator

from benchmarks.data import GENES, Problem, iter_dwd_problems, simulate_gaussian
from benchmarks.suites.fit import get_coefficients
from benchmarks.suites.path import measure_path
from benchmarks.table import Row, build_cost_row
from benchmarks.timing import Result, measure_call
from hdlss import DWD, diproperm


def iter_rows() -> Iterator[Row]:
    for problem in iter_dwd_problems():
        yield from _iter_cost_rows(problem)
    problem = simulate_gaussian(219, GENES)
    test = measure_call(
        lambda: diproperm(problem.X, problem.y, n_permutations=1000, random_state=0)
    )
    yield build_cost_row(
        f"DiProPerm, 1,000 permutations, {problem}",
        test,
        "One fit",
        _measure_fit(problem),
        maximum=60,
    )


def _iter_cost_rows(problem: Problem) -> Iterator[Row]:
    X, fit, path = problem.X, _measure_fit(problem), measure_path(problem)
    if X.shape[1] == GENES:
        gram = measure_call(lambda: X @ X.T)
        yield build_cost_row(f"Fit, {problem}", fit, "`X @ X.T`", gram, maximum=1.5)
        yield build_cost_row(f"Path, {problem}", path, "`X @ X.T`", gram, maximum=2.5)
    balanced = measure_call(lambda: DWD(C="marron", **problem.kernel).fit(X, problem.y))
    yield build_cost_row(f"`balance=True`, {problem}", balanced, "Textbook fit", fit, maximum=1.5)
    default = measure_call(lambda: DWD(**problem.kernel).fit(X, problem.y))
    yield build_cost_row(f"`DWD()`, {problem}", default, "A path", path, maximum=1)


def _measure_fit(problem: Problem) -> Result:
    return measure_call(
        lambda: DWD(C="marron", balance=False, **problem.kernel).fit(problem.X, problem.y),
        lambda model: problem.compute_dwd_gap(model.lam_, *get_coefficients(model)),
    )
