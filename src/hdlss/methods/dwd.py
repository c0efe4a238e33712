"""Distance Weighted Discrimination: min Σ w_i V_q(y_i f(x_i)) / Σ w_i + lam ‖h‖².

The value None stands for Marron's rule, C = 100 / d^(q + 1) in the C form, where d is the median
distance between samples of different classes. The value "auto" is the lam whose approximate
leave-one-out scores have the least cross-entropy.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np

from hdlss.errors import InputError
from hdlss.methods.contract import Training
from hdlss.methods.shared.balance import compute_balanced_weights
from hdlss.methods.shared.functions import FunctionSpace, Rule, check_positive
from hdlss.methods.shared.ridge import PathFits, warn_if_unconverged
from hdlss.solvers import mm, path, socp
from hdlss.solvers.basis import Basis
from hdlss.solvers.losses import DWDLoss
from hdlss.solvers.marron import compute_default_radius, convert_cost_to_radius
from hdlss.solvers.multiclass import PairwiseDWDRisk
from hdlss.solvers.newton import Solution
from hdlss.solvers.risk import BinaryRisk, Risk

PARAMETER = "lam"
INNER_PRODUCTS = True
GRID = (10.0, 3.0, 1.0, 0.3, 0.1, 0.01, 0.001)
# Wider, as features in their own units can need a far smaller penalty than standardised genes.
WIDE_GRID = (10.0, 1.0, 0.1, 0.01, 1e-3, 1e-4, 1e-5)

_SOLVERS: dict[str, Any] = {"newton": path, "mm": mm, "socp": socp}


@dataclass(frozen=True)
class Cost:
    """A value of C, accepted wherever a lambda is."""

    C: float


Value = float | Cost | Literal["auto"] | None


def unit(
    training: Training,
    *,
    q: float = 1.0,
    kernel: str = "linear",
    gamma: float | None = None,
    degree: int = 3,
    coef0: float = 1.0,
    **_: Any,
) -> float:
    """Approximate the lambda of Marron's rule, which is the mean of -V'(u) u / (2 ‖h‖²)."""
    return _compute_unit(
        FunctionSpace(training, kernel, gamma, degree, coef0), check_positive("q", q)
    )


def fit(
    training: Training,
    values: Sequence[Value],
    *,
    q: float = 1.0,
    kernel: str = "linear",
    gamma: float | None = None,
    degree: int = 3,
    coef0: float = 1.0,
    balance: bool = False,
    solver: str = "newton",
    tol: float = path.DEFAULT_TOLERANCE,
) -> list[Rule]:
    """Fit a rule for each of `values`: a lambda, a `Cost`, "auto", or None for Marron's rule."""
    functions = FunctionSpace(training, kernel, gamma, degree, coef0)
    problem = DWDProblem(functions, q, balance, solver, tol)
    lams = [value for value in values if isinstance(value, Real)]
    path_rules = iter(problem.solve_path(lams).build_rules() if lams else [])
    rules = []
    for value in values:
        if isinstance(value, Real):
            rules.append(next(path_rules))
        else:
            fits, index = problem.solve_value(value)
            rules += fits.build_rules([index])
    return rules


class DWDProblem:
    """DWD on one training set. The solver aims at a relative duality gap of `tol`."""

    def __init__(
        self,
        functions: FunctionSpace,
        q: float,
        balance: bool,
        solver: str = "newton",
        tol: float = path.DEFAULT_TOLERANCE,
    ) -> None:
        training = functions.training
        if not isinstance(solver, str) or solver not in _SOLVERS:
            raise InputError(f"solver is {solver!r}; give one of {', '.join(_SOLVERS)}")
        if solver != "newton" and training.n_classes > 2:
            raise InputError(f"the solver '{solver}' takes two classes; for more, use 'newton'")
        self.functions, self.balance, self.solver = functions, balance, solver
        self.q, self.tol = check_positive("q", q), check_positive("tol", tol)
        weights = compute_balanced_weights(training) if balance else training.weights
        self.risk: Risk
        if training.n_classes == 2:
            self.risk = BinaryRisk(DWDLoss(self.q), training.signs, weights)
        else:
            self.risk = PairwiseDWDRisk(DWDLoss(self.q), training.y, weights)

    def solve_path(self, lams: Sequence[Any]) -> PathFits:
        """Solve at each of `lams`."""
        lams = [check_positive("lam", lam) for lam in lams]
        solve = _SOLVERS[self.solver].solve_path
        return self._build_fits(*solve(self.functions.basis, self.risk, lams, self.tol))

    def solve_value(self, value: Value) -> tuple[PathFits, int]:
        """Solve at `value`; return the fits and the index of the requested one."""
        if isinstance(value, str) and value == "auto":
            return self._tune_lam()
        if not isinstance(value, Cost | None):
            return self.solve_path([value]), 0
        solve, bound = (
            _SOLVERS[self.solver].solve_in_ball,
            compute_radius(self.functions, value, self.q),
        )
        return self._build_fits(*solve(self.functions.basis, self.risk, bound, self.tol)), 0

    def _tune_lam(self) -> tuple[PathFits, int]:
        """Solve on `WIDE_GRID`; return the fits and the index of least leave-one-out loss."""
        lams = (_compute_unit(self.functions, self.q) * np.array(WIDE_GRID)).tolist()
        basis, solutions = path.solve_path(self.functions.basis, self.risk, lams, self.tol)
        fits = PathFits(self.functions, basis, self.risk, solutions, self.balance)
        best = fits.select_best_index()
        if self.solver != "newton":
            return self.solve_path([lams[best]]), 0
        self._check_convergence([solutions[best]])
        return fits, best

    def _build_fits(self, basis: Basis, solutions: list[Solution]) -> PathFits:
        self._check_convergence(solutions)
        return PathFits(self.functions, basis, self.risk, solutions, self.balance)

    def _check_convergence(self, solutions: list[Solution]) -> None:
        """Warn if any of `solutions` has a duality gap above the solver's tolerance."""
        warn_if_unconverged(solutions, max(self.tol, _SOLVERS[self.solver].MAX_GAP), self.solver)


def _compute_unit(functions: FunctionSpace, q: float) -> float:
    """Compute 1 / (8 r²), where r is the radius of Marron's rule."""
    return 1 / (8 * compute_radius(functions, None, q) ** 2)


def compute_radius(functions: FunctionSpace, cost: Cost | None, q: float) -> float:
    """Compute the bound on ‖h‖ for `cost`, or for Marron's rule if `cost` is None."""
    if cost is None:
        return compute_default_radius(
            functions.basis, functions.training.y, functions.training.weights, q
        )
    return convert_cost_to_radius(check_positive("C", cost.C), q)
