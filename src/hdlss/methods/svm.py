"""The support vector machine: min ‖h‖²/2 + cost Σ w_i max(0, 1 - y_i f(x_i)).

An infinite cost is the hard margin. The value None stands for a cost of 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Annotated, Any

import numpy as np

from hdlss.errors import InputError
from hdlss.methods.contract import Model, Training
from hdlss.methods.shared.functions import FunctionSpace, KernelRule, check_positive
from hdlss.methods.shared.margin import MarginProblem
from hdlss.methods.shared.two_class import Sides, build_dichotomies, list_one_vs_rest
from hdlss.solvers.basis import compute_total_variance
from hdlss.solvers.hinge import find_best_intercept
from hdlss.storage.archive import Stored
from hdlss.utils.arrays import Floats

PARAMETER = "cost"
INNER_PRODUCTS = True
GRID = (0.1, 0.3, 1.0, 3.0, 10.0, 100.0, 1000.0)

_SCHEMES = ("one-against-all", "one-against-one")


@dataclass(frozen=True)
class LinearPairs(Stored, kind="linear_pairs"):
    """A row for each pair of classes (0, 1), (0, 2), ..., pointing at the second."""

    coef: Annotated[Floats, "pairs genes"]
    intercept: Annotated[Floats, "pairs"]

    def scores(self, X: Floats) -> Floats:
        return _count_votes(X @ self.coef.T + self.intercept)


@dataclass(frozen=True)
class KernelPairs(KernelRule, kind="kernel_pairs"):
    """As `LinearPairs`, in a kernel's space."""

    def scores(self, X: Floats) -> Floats:
        return _count_votes(super().scores(X))


def unit(
    training: Training, *, multiclass: str = "", balance: bool = False, **kernel: Any
) -> float:
    """Approximate the cost at which the margin becomes hard, for independent genes."""
    return 1 / compute_total_variance(FunctionSpace(training, **kernel).basis, training.weights)


def fit(
    training: Training,
    values: Sequence[float | None],
    *,
    kernel: str = "linear",
    gamma: float | None = None,
    degree: int = 3,
    coef0: float = 1.0,
    multiclass: str = "one-against-all",
    balance: bool = False,
) -> list[Model]:
    """Fit a rule for each cost in `values`; `multiclass` applies to over two classes."""
    if multiclass not in _SCHEMES:
        raise InputError(f"multiclass is {multiclass!r}; give {' or '.join(_SCHEMES)}")
    costs = [1.0 if v is None else v if v == np.inf else check_positive("cost", v) for v in values]
    functions = FunctionSpace(training, kernel, gamma, degree, coef0)
    is_pairwise = multiclass == "one-against-one" and training.n_classes > 2
    sides = (
        _list_class_pairs(training.n_classes)
        if is_pairwise
        else list_one_vs_rest(training.n_classes)
    )

    problems = (
        MarginProblem(functions.basis, dichotomy)
        for dichotomy in build_dichotomies(training, sides, balance)
    )
    solved = [_fit_machines(problem, costs, kernel == "linear") for problem in problems]
    thetas, intercepts = (np.stack(part, axis=-1) for part in zip(*solved, strict=True))
    coefs = functions.basis.export(thetas.reshape(len(thetas), -1)).T
    coefs = coefs.reshape(len(costs), len(sides), -1)
    rules = [functions.build_rule(*each) for each in zip(coefs, intercepts, strict=True)]
    if not is_pairwise:
        return list(rules)
    return [(LinearPairs if kernel == "linear" else KernelPairs)(**vars(rule)) for rule in rules]


def _fit_machines(
    problem: MarginProblem, costs: list[float], is_linear: bool
) -> tuple[Floats, Floats]:
    """Solve `problem` at each of `costs`; return a column of θ and an intercept for each."""
    dichotomy = problem.dichotomy
    thetas, duals = (None if is_linear else _solve_with_libsvm(problem, costs)) or _solve_exactly(
        problem, costs
    )
    scores = problem.basis.evaluate(thetas)[dichotomy.rows].T
    intercepts = np.array(
        [find_best_intercept(row, dichotomy.signs, dichotomy.weights) for row in scores]
    )
    if dichotomy.samples is not None:
        offsets = {}  # all the costs at which the margin is hard give one machine
        for i, (cost_duals, f) in enumerate(zip(duals, scores + intercepts[:, None], strict=True)):
            if cost_duals.tobytes() not in offsets:
                offsets[cost_duals.tobytes()] = problem.compute_balancing_offset(cost_duals, f, f)
            intercepts[i] += offsets[cost_duals.tobytes()]
    return thetas, intercepts


def _solve_exactly(problem: MarginProblem, costs: list[float]) -> tuple[Floats, Floats]:
    """Solve `problem` at each of `costs` with the hinge solver; return θ and the duals."""
    fits = [
        fit for fit in problem.hinge.solve_path(problem.dichotomy.weights, costs) if fit is not None
    ]
    if len(fits) < len(costs):
        raise InputError(
            "the classes overlap, so no hard margin separates them; give a finite cost"
        )
    thetas = problem.convert_to_theta(np.column_stack([fit.coef for fit in fits]))
    return thetas, np.array([fit.duals for fit in fits])


def _solve_with_libsvm(problem: MarginProblem, costs: list[float]) -> tuple[Floats, Floats] | None:
    """Solve with libsvm; return None at a hard margin, or where it reaches its iteration limit."""
    from sklearn.svm import SVC

    class QuietSVC(SVC):  # warning filters are not thread-safe
        def _warn_from_fit_status(self) -> None:
            """Skip the convergence warning: the caller falls back on `fit_status_`."""

    if np.inf in costs:
        return None
    dichotomy = problem.dichotomy
    gram = problem.compute_gram()
    signed_duals = np.zeros((len(costs), len(gram)))
    for row, cost in zip(signed_duals, costs, strict=True):
        machine = QuietSVC(C=cost, kernel="precomputed", tol=1e-8, max_iter=200 * len(gram))
        machine.fit(gram, dichotomy.signs, dichotomy.weights)
        if machine.fit_status_:
            return None
        row[machine.support_] = machine.dual_coef_[0]
    return problem.combine_samples(signed_duals.T), np.abs(signed_duals)


def _list_class_pairs(n_classes: int) -> list[Sides]:
    """List all pairs of `n_classes` classes as one-against-one problems."""
    return [([j], [k]) for j, k in combinations(range(n_classes), 2)]


def _count_votes(decisions: Floats) -> Floats:
    """Count pairwise wins in `decisions`; their sum breaks ties, with less than half a vote."""
    n_classes = int(np.sqrt(2 * decisions.shape[1])) + 1
    first, second = np.eye(n_classes)[np.array(np.triu_indices(n_classes, 1))]
    margin_sum = decisions @ (second - first)
    return np.sign(decisions) @ (second - first) / 2 + margin_sum / (3 * (1 + np.abs(margin_sum)))
