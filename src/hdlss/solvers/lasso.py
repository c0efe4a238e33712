"""Paths of risk(b + Xβ) + l1 ‖β‖₁ + (l2/2) ‖β‖² over all genes.

Newton's method runs on a working set, in double precision. One product with the whole matrix then
checks several values of l1 and several problems at once. It finds the genes that violate the
optimality conditions, and gives each solution's duality gap.
"""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hdlss.errors import ConvergenceWarning
from hdlss.solvers.elastic import solve_dual
from hdlss.solvers.losses import DWDLoss
from hdlss.solvers.orthant import SparseProblem, minimise_orthantwise
from hdlss.solvers.products import combine_rows
from hdlss.solvers.risk import BinaryRisk, SparseRisk
from hdlss.solvers.space import Space
from hdlss.utils.arrays import Floats, Ints

MAX_GAP = 1e-8
_ROUGH_TOLERANCE = 0.1  # for a solution that only serves as a warm start
_MIN_L1_RATIO = 0.3  # between consecutive values of l1
_BATCH_SIZE, _BATCH_L1_RATIO = 16, 0.7  # so many values, within this ratio, share a working set
_MIN_DUAL_L2 = 0.02  # relative to the genes' variance; below it, the dual solver is slow
_PRODUCT_ERROR = 1e-3  # bounds the relative error of a single-precision product with the matrix


@dataclass(frozen=True)
class SparseSolution:
    genes: Ints
    coef: Floats  # of those genes
    intercept: float  # for centred genes
    decisions: Floats
    gap: float = 0.0  # relative
    # All genes whose absolute gradient is about l1: the active ones and their duplicates.
    tied: Ints = field(default_factory=lambda: np.empty(0, int))


def compute_max_l1(space: Space, risks: Sequence[SparseRisk]) -> float:
    """Compute the smallest l1 that selects no gene for any of `risks`; 0 if none ever does."""
    starts = zip(*_compute_null_gradients(space, risks), strict=True)
    return max(_compute_max_gradient(space, *start) for start in starts)


def solve_paths(
    space: Space, problems: Sequence[SparseProblem], l1s: Sequence[float], gap: float = MAX_GAP
) -> list[list[SparseSolution]]:
    """Solve each of `problems` at each of `l1s`, in that order, to a relative duality `gap`."""
    risks = [problem.risk for problem in problems]
    starts = zip(problems, *_compute_null_gradients(space, risks), strict=True)
    solvers = [_PathSolver(space, *start, l1s, gap) for start in starts]
    while unfinished := [solver for solver in solvers if solver.queue]:
        residuals = [solver.solve_batch() for solver in unfinished]
        ends = np.cumsum([len(rows) for rows in residuals])[:-1]
        tables = np.split(_compute_gradient_magnitudes(space, np.concatenate(residuals)), ends)
        for solver, table in zip(unfinished, tables, strict=True):
            solver.check_batch(table)
    return [[solver.solutions[l1] for l1 in l1s] for solver in solvers]


class _PathSolver:
    """Solves one problem at decreasing l1, by alternating `solve_batch` and `check_batch`."""

    def __init__(
        self,
        space: Space,
        problem: SparseProblem,
        residuals: Floats,
        gradients: Floats,
        l1s: Sequence[float],
        gap: float,
    ) -> None:
        self.space, self.problem, self.gradients = space, problem, gradients
        self.gap, self.tolerance = gap, gap / 10  # the second is for the optimality conditions
        constant = problem.risk.fit_constant()
        self.last = SparseSolution(np.empty(0, int), np.empty(0), constant[0], constant)
        max_l1 = _compute_max_gradient(space, residuals, gradients)
        self.solutions = {l1: self.last for l1 in l1s if l1 >= max_l1 * (1 - 1e-10)}
        self.requested = set(l1s) - set(self.solutions)
        self.queue = _insert_intermediate_penalties(max_l1, sorted(self.requested, reverse=True))
        self.unchecked: dict[float, SparseSolution] = {}  # optimal on the working set
        self.retained = self.last.genes

    def solve_batch(self) -> Floats:
        """Solve the next values of l1 on a working set; return a row of residuals for each."""
        problem, unchecked = self.problem, self.unchecked
        has_dual_start = not unchecked and self._start_from_dual()
        min_l1 = _BATCH_L1_RATIO * self.queue[0]
        self.batch = [l1 for l1 in self.queue[:_BATCH_SIZE] if l1 >= min_l1]
        # The dual start has the right genes. Otherwise they may treble, or double on a retry.
        growth = 0 if has_dual_start and len(self.batch) == 1 else 1 if len(self.retained) else 2
        known = [self.last, *unchecked.values()]
        self.working = _select_working_set(self.gradients, self.retained, known, growth)
        genes = self.space.take_centred_genes(self.working)
        for l1 in self.batch:
            tolerance = self.tolerance if l1 in self.requested else _ROUGH_TOLERANCE
            start = unchecked.get(l1, self.last)
            self.last = _solve_working_set(problem, genes, self.working, l1, start, tolerance)
            unchecked[l1] = self.last
        duals = [problem.risk.evaluate_feasible_dual(unchecked[l1].decisions) for l1 in self.batch]
        self.dual_values, self.residuals = map(np.array, zip(*duals, strict=True))
        self.working_gradients = np.abs(self.residuals @ genes.T)  # exact under any offset
        return self.residuals

    def _start_from_dual(self) -> bool:
        """Warm-start from the dual if that applies and far more genes than samples would enter."""
        risk, l2, space = self.problem.risk, self.problem.l2, self.space
        if not (l2 > 0 and isinstance(risk, BinaryRisk) and risk.loss == DWDLoss()):
            return False
        l1 = next(l1 for l1 in self.queue if l1 in self.requested)
        violating = np.flatnonzero(self.gradients > l1)
        if len(violating) < len(self.last.genes) + 4 * len(space.X):
            return False
        if l2 < _MIN_DUAL_L2 * np.square(space.take_centred_genes(violating[:20])).mean():
            return False
        duals = risk.compute_feasible_duals(self.last.decisions)
        coef, intercept, self.gradients = solve_dual(risk, space, l1, l2, duals)
        genes = self.retained = coef.nonzero()[0]
        self.last = replace(self.last, genes=genes, coef=coef[genes], intercept=intercept)
        self.queue = self.queue[self.queue.index(l1) :]
        return True

    def check_batch(self, table: Floats) -> None:
        """Accept the solutions that no gene violates; `table` has their absolute gradients."""
        table[:, self.working] = 0
        is_violated = np.zeros(len(table), bool)
        for i, (l1, gradients) in enumerate(zip(self.batch, table, strict=True)):
            is_requested = l1 in self.requested
            if is_requested and abs(gradients.max() - l1) < l1 * _PRODUCT_ERROR:
                near = np.flatnonzero(gradients > l1 * (1 - _PRODUCT_ERROR))
                gradients[near] = np.abs(self.space.take_centred_genes(near) @ self.residuals[i])
            is_violated[i] = is_requested and gradients.max() > l1 * (1 + self.tolerance)
            gradients[self.working] = self.working_gradients[i]
            if is_violated[i]:
                continue
            self.queue.remove(l1)
            solution = _centre_intercept(self.problem.risk, self.unchecked.pop(l1))
            if is_requested:
                self.solutions[l1] = self._certify(l1, solution, self.dual_values[i], gradients)
        self.gradients = table[is_violated].max(axis=0) if is_violated.any() else table[-1]
        # The set only grows until the first value is solved, so the loop terminates.
        self.retained = self.working if is_violated[0] else self.working[:0]

    def _certify(
        self, l1: float, solution: SparseSolution, dual_value: float, gradients: Floats
    ) -> SparseSolution:
        """Return `solution` with its duality gap, from a dual point's value and `gradients`."""
        problem = self.problem
        upper = problem.risk.compute_expansion(solution.decisions).value
        upper += problem.compute_penalty(l1, solution.coef)
        # The dual is concave and non-negative at zero, so scaling the point at most scales it.
        lower = dual_value * l1 / max(l1, float(gradients.max()))
        if l2 := problem.compute_l2(l1):
            excess = gradients[gradients > l1] - l1
            lower = max(lower, dual_value - float(excess @ excess) / (2 * l2))
        gap = float(abs(upper - lower) / upper)
        if not gap <= self.gap:
            warnings.warn(
                f"the sparse fit at l1 = {l1:g} stopped at a relative duality gap of {gap:.1e}, "
                f"above {self.gap:.0e}; standardise the features or penalise more",
                ConvergenceWarning,
                stacklevel=2,
            )
        tied = np.flatnonzero(gradients > l1 * (1 - _PRODUCT_ERROR - self.gap))
        return replace(solution, gap=gap, tied=tied)


def _compute_null_gradients(space: Space, risks: Sequence[SparseRisk]) -> tuple[Floats, Floats]:
    """Compute the residuals and absolute gradients of the intercept-only model of each risk."""
    residuals = np.array([-risk.compute_expansion(risk.fit_constant()).gradient for risk in risks])
    return residuals, _compute_gradient_magnitudes(space, residuals)


def _compute_max_gradient(space: Space, residuals: Floats, gradients: Floats) -> float:
    """Recompute the largest of `gradients` in double precision; 0 if it is rounding error."""
    near = np.flatnonzero(gradients >= gradients.max() * (1 - _PRODUCT_ERROR))[:100]
    exact = np.abs(space.take_centred_genes(near) @ (residuals - residuals.mean()))
    rounding = 1e-14 * np.abs(residuals) @ np.abs(space.X[:, near[exact.argmax()]])
    return float(exact.max()) if exact.max() > rounding else 0.0


def _compute_gradient_magnitudes(space: Space, residuals: Floats) -> Floats:
    """Compute the risk's absolute gradient in each centred gene, for each row of `residuals`."""
    gradients = combine_rows(residuals - residuals.mean(axis=-1, keepdims=True), space.X)
    return np.abs(gradients, out=gradients)


def _insert_intermediate_penalties(max_l1: float, l1s: list[float]) -> list[float]:
    """Fill in the decreasing `l1s` so that no step from `max_l1` on is below `_MIN_L1_RATIO`."""
    queue, previous = [], max_l1
    for l1 in l1s:
        count = int(np.ceil(np.log(l1 / previous) / np.log(_MIN_L1_RATIO)))
        queue += [previous * (l1 / previous) ** (k / count) for k in range(1, count)] + [l1]
        previous = l1
    return queue


def _select_working_set(
    gradients: Floats, retained: Ints, solutions: list[SparseSolution], growth: int
) -> Ints:
    """Select the genes `retained` or active in `solutions`, and those with large `gradients`."""
    order = -gradients
    order[np.concatenate([retained, *(solution.genes for solution in solutions)])] = -np.inf
    count = np.count_nonzero(order == -np.inf) + 100
    count += growth * max(len(solution.genes) for solution in solutions)
    if count >= len(gradients):
        return np.arange(len(gradients))
    return np.sort(order.argpartition(count)[:count])


def _solve_working_set(
    problem: SparseProblem,
    genes: Floats,
    working: Ints,
    l1: float,
    start: SparseSolution,
    tolerance: float,
) -> SparseSolution:
    """Solve at `l1` from `start`, on the columns `working`, whose centred values are `genes`."""
    coef: Floats = np.zeros(len(working))
    coef[working.searchsorted(start.genes)] = start.coef
    coef, intercept, decisions = minimise_orthantwise(
        problem, genes, l1, coef, start.intercept, tolerance
    )
    return SparseSolution(working[coef != 0], coef[coef != 0], intercept, decisions)


def _centre_intercept(risk: SparseRisk, solution: SparseSolution) -> SparseSolution:
    """Centre the intercept of `solution` if a margin loss is linear there, so it is not unique."""
    if not isinstance(risk, BinaryRisk):
        return solution
    decisions = solution.decisions
    shift = -float(decisions[risk.signs > 0].max() + decisions[risk.signs < 0].min()) / 2
    _, gradient, curvature = risk.compute_expansion(decisions + shift)
    if np.asarray(curvature).any() or abs(gradient.sum()) > 1e-12:
        return solution
    return replace(solution, intercept=solution.intercept + shift, decisions=decisions + shift)
