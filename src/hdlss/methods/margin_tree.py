"""The margin tree (Tibshirani and Hastie 2007): a maximum-margin hyperplane at each junction."""

import heapq
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from numbers import Real
from typing import Annotated

import numpy as np

from hdlss.errors import InputError
from hdlss.methods.contract import Training
from hdlss.methods.shared.margin import MarginProblem
from hdlss.methods.shared.two_class import build_dichotomies
from hdlss.solvers.basis import build_linear_basis, compute_total_variance
from hdlss.solvers.hinge import Hyperplane
from hdlss.solvers.products import combine_rows
from hdlss.solvers.space import Space
from hdlss.storage.archive import Stored
from hdlss.utils.arrays import Floats, Ints

PARAMETER = None
INNER_PRODUCTS = False  # selecting genes depends on the axes

_LINKAGES = ("complete", "single", "greedy")
_MAX_GREEDY_CLASSES = 16
_SOFT_COST = 100.0  # over the samples' mean squared distance from their centre

Group = tuple[int, ...]
Division = tuple[Group, Group]  # the left group holds the lowest class
Distance = Callable[[Group, Group], float]


class OverlapWarning(UserWarning):
    """No hyperplane separates the classes at a junction of a margin tree."""


@dataclass(frozen=True)
class Junctions(Stored, kind="junctions"):
    """A row per junction, each before those below it. A positive decision goes right."""

    sides: Annotated[Ints, "junctions classes"]  # -1 for left, 1 for right, 0 if it is not here
    margins: Annotated[Floats, "junctions"]  # the width between the sides; 0 if they overlap
    coef: Annotated[Floats, "junctions genes"]
    intercept: Annotated[Floats, "junctions"]

    def scores(self, X: Floats) -> Floats:
        """Score each class by the minimum decision on its path, positive for exactly one."""
        decisions = (X @ self.coef.T + self.intercept) / 2
        path_minima = [(decisions * sides)[:, sides != 0].min(axis=1) for sides in self.sides.T]
        return np.column_stack(path_minima)


def fit(
    training: Training,
    values: Sequence[None],
    *,
    linkage: str = "complete",
    share: float = 1.0,
    balance: bool = False,
) -> list[Junctions]:
    """Fit the tree by `linkage`; each junction keeps `share` of its margin."""
    n_classes = training.n_classes
    if linkage not in _LINKAGES:
        raise InputError(f"linkage is {linkage!r}; give one of {', '.join(_LINKAGES)}")
    if not (isinstance(share, Real) and 0 < share <= 1):
        raise InputError(f"share is {share!r}; give a number above 0 and at most 1")
    if linkage == "greedy" and n_classes > _MAX_GREEDY_CLASSES:
        raise InputError(
            f"greedy linkage takes at most {_MAX_GREEDY_CLASSES} classes, not {n_classes}; "
            "use complete linkage"
        )
    basis = build_linear_basis(training.space)
    soft_cost = _SOFT_COST / compute_total_variance(basis, training.weights)

    @cache
    def compute_distance(left: Group, right: Group) -> float:
        """Compute the margin, or the negative soft-margin objective if the groups overlap."""
        problem = MarginProblem(basis, *build_dichotomies(training, [(left, right)], balance=False))
        plane, margin = _fit_widest_margin(problem, soft_cost)
        return margin or -plane.objective

    classes = tuple(range(n_classes))
    if linkage == "greedy" or n_classes == 2:
        splits = _split_classes(classes, compute_distance)
    else:
        splits = _cluster_classes(classes, compute_distance, max if linkage == "complete" else min)

    sides = np.zeros((len(splits), n_classes), int)
    rules = []
    for row, (left, right), dichotomy in zip(
        sides, splits, build_dichotomies(training, splits, balance), strict=True
    ):
        row[list(left)], row[list(right)] = -1, 1
        rules.append(
            _fit_junction(training.space, MarginProblem(basis, dichotomy), soft_cost, share)
        )
    model = Junctions(sides, *map(np.array, zip(*rules, strict=True)))
    if not model.margins.all():
        message = (
            f"the classes overlap at {(model.margins == 0).sum()} of the margin tree's "
            f"{len(splits)} junctions, which have a soft margin and keep every gene"
        )
        warnings.warn(message, OverlapWarning, stacklevel=2)
    return [model for _ in values]


def _fit_widest_margin(problem: MarginProblem, soft_cost: float) -> tuple[Hyperplane, float]:
    """Return the hard-margin hyperplane and its margin, or else that at `soft_cost` and 0."""
    (plane,) = problem.hinge.solve_path(problem.dichotomy.weights, [np.inf])
    if plane is not None:
        return plane, float(2 / np.linalg.norm(plane.coef))
    (plane,) = problem.hinge.solve_path(problem.dichotomy.weights, [soft_cost])
    assert plane is not None
    return plane, 0.0


def _cluster_classes(
    classes: Group, distance: Distance, link: Callable[..., float]
) -> list[Division]:
    """Cluster `classes` by `distance` and `link`; return the splits from the root."""

    def compute_linkage(split: Division) -> float:
        return link(distance((min(j, k),), (max(j, k),)) for j in split[0] for k in split[1])

    groups: list[Group] = [(k,) for k in classes]
    splits: list[Division] = []
    while len(groups) > 1:
        left, right = min(combinations(groups, 2), key=compute_linkage)
        groups = sorted({*groups, tuple(sorted(left + right))} - {left, right})
        splits.append((left, right))
    return splits[::-1]


def _split_classes(classes: Group, distance: Distance) -> list[Division]:
    """Split at the widest margin, then split each side.

    A class that joins a side can only narrow the margin. So the search always extends the widest
    partial split, and the first that is complete is the best.
    """
    if len(classes) < 3:
        return [(classes[:1], classes[1:])] if len(classes) == 2 else []
    heap: list[tuple[float, Group, Group]] = [(-np.inf, classes[:1], ())]
    while True:
        _, left, right = heapq.heappop(heap)
        unassigned = classes[len(left) + len(right) :]
        if not unassigned:
            return [
                (left, right),
                *_split_classes(left, distance),
                *_split_classes(right, distance),
            ]
        for split in ((*left, unassigned[0]), right), (left, (*right, unassigned[0])):
            if split[1] or unassigned[1:]:
                heapq.heappush(heap, (-distance(*split) if split[1] else -np.inf, *split))


def _fit_junction(
    space: Space, problem: MarginProblem, soft_cost: float, share: float
) -> tuple[float, Floats, float]:
    """Fit one junction; return its margin, coefficients and intercept."""
    dichotomy = problem.dichotomy
    plane, margin = _fit_widest_margin(problem, soft_cost)
    coef = problem.basis.export(problem.convert_to_theta(plane.coef[:, None]))[:, 0]
    decisions = full_decisions = problem.hinge.points @ plane.coef + plane.intercept
    optimism = 1.0
    if share < 1 and margin:
        genes = space.X[dichotomy.rows].astype(float, copy=False)
        genes -= genes.mean(axis=0)
        threshold = _find_coefficient_threshold(genes, dichotomy.signs, coef, share * margin)
        optimism = _estimate_retained_optimism(genes, coef, threshold)
        coef = np.where(np.abs(coef) >= threshold, coef, 0)
        scores = genes @ coef
        low, high = scores[dichotomy.signs < 0].max(), scores[dichotomy.signs > 0].min()
        scale = 2 / (high - low)  # back to margins of 1
        coef, decisions, optimism = (
            scale * coef,
            scale * (scores - (low + high) / 2),
            scale * optimism,
        )
        margin = float(2 / np.linalg.norm(coef))
    centre = combine_rows(
        np.bincount(dichotomy.rows, minlength=len(space.X)) / len(dichotomy.rows), space.X
    )
    intercept = decisions.mean() - coef @ centre
    if dichotomy.samples is not None:
        intercept += problem.compute_balancing_offset(
            plane.duals, full_decisions, decisions, optimism
        )
    return margin, coef, float(intercept)


def _find_coefficient_threshold(
    genes: Floats, signs: Floats, coef: Floats, min_margin: float
) -> float:
    """Find the threshold on |`coef`| that keeps the fewest genes, with ties, at `min_margin`."""
    order = np.argsort(-np.abs(coef))[: np.count_nonzero(coef)]
    sizes = np.abs(coef[order])
    is_last_equal = np.append(sizes[1:] < sizes[:-1] * (1 - 1e-9), True)
    widths = min_margin * np.sqrt(np.cumsum(sizes**2))
    scores = np.zeros((len(genes), 1))
    for start in range(0, len(order), 512):
        block = slice(start, start + 512)
        scores = scores[:, -1:] + np.cumsum(genes[:, order[block]] * coef[order[block]], axis=1)
        gaps = scores[signs > 0].min(axis=0) - scores[signs < 0].max(axis=0)
        is_sufficient = (gaps >= widths[block]) & is_last_equal[block]
        if is_sufficient.any():
            return float(sizes[block][is_sufficient.argmax()])
    return 0.0


def _estimate_retained_optimism(genes: Floats, coef: Floats, threshold: float) -> float:
    """Estimate the fraction of a sample's self-influence left after thresholding `coef`.

    It acts through the retained genes, and by moving others across `threshold`: those within a
    quarter of it jump by the whole of it, a slope of 2.
    """
    slopes = (np.abs(coef) >= threshold) + 2.0 * (np.abs(np.abs(coef) - threshold) < threshold / 4)
    variances = np.einsum("ij,ij->j", genes, genes)
    return float(slopes @ variances / variances.sum())
