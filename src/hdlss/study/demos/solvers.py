"""The three solvers of DWD on the same problems, stopped at one accuracy after another."""

import warnings
from time import process_time
from typing import Any

import numpy as np
import pandas as pd

from hdlss.errors import ConvergenceWarning
from hdlss.methods import dwd
from hdlss.methods.contract import Training
from hdlss.methods.shared.functions import FunctionSpace
from hdlss.study.simulations import simulate
from hdlss.utils.arrays import Floats, Ints
from hdlss.utils.seeds import derive_rng

SOLVERS = ("newton", "socp", "mm")
SHAPES = ((136, 912), (570, 30))  # about those of the review's real data
PENALTIES = (1, 0.001)  # relative: near Marron's default, and the weakest of DWD's default grid
TOLERANCES = (1e-1, 1e-2, 1e-4, 1e-6, 1e-8, 1e-10)
TIMING_REPEATS = 3


def run(seed: int) -> dict[str, pd.DataFrame]:
    """Return the table `runs`: a row per problem, solver and tolerance."""
    rows = []
    for n, d in SHAPES:
        X, y = simulate("gaussian", derive_rng(seed, "solvers", n, d), n // 2, d)
        unit = dwd.unit(Training.from_arrays(X, y))
        rows += [
            {"samples": n, "dimension": d, "penalty": penalty, "solver": solver}
            | _time_solver(X, y, penalty * unit, solver, tolerance)
            for penalty in PENALTIES
            for solver in SOLVERS
            for tolerance in TOLERANCES
        ]
    return {"runs": pd.DataFrame(rows)}


def _time_solver(X: Floats, y: Ints, lam: float, solver: str, tolerance: float) -> dict[str, Any]:
    """Fit DWD with `solver`. The minimum of several timings excludes imports."""
    seconds = []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the gap that is reached is the result
        for _ in range(TIMING_REPEATS):
            start = process_time()
            problem = dwd.DWDProblem(
                FunctionSpace(Training.from_arrays(X, y)), 1.0, False, solver, tolerance
            )
            fits = problem.solve_path([lam])
            (rule,), (solution,) = fits.build_rules(), fits.solutions
            seconds.append(process_time() - start)
    decisions = np.diff(rule.scores(X)).ravel()
    result = {"steps": solution.steps, "gap": solution.gap, "decisions": decisions}
    return result | {"tolerance": tolerance, "seconds": min(seconds)}
